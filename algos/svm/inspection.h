/* What the parts of the SVM's check share. No kernel uses any of it. */
#pragma once

#include "algos/svm/svm.h"

enum { HB_SVM_RESIDUAL_ROWS = 1000 }; /* those on which the factor's residuals are worked out */

typedef struct {
    const hb_problem *whole;
    hb_svm_kernel kernel;
    int threads;
    int64_t machines, outputs, pivot_count;
    int64_t terms; /* the rows of beta */
    const int64_t *pivots;
    const double *beta, *bias, *duals, *decisions;
    const int32_t *labels;
    double *norms; /* squared, of the training rows if they are sparse */
    hb_arena *scratch;
} hb_svm_inspection;

/* values[j] = K(row of `rows`, training row indices[j]), by direct differences or products. NULL means rows
 * 0, 1, ... `wide` is scratch for one row, which starts as zeros. */
void hb_svm_inspect_row(const hb_svm_inspection *seen, const hb_matrix *rows, int64_t row,
                        const int64_t *indices, int64_t count, double *wide, double *values);

double hb_svm_inspect_dot(const double *a, const double *b, int64_t count);

/* Rebuilds the low-rank problem from the pivots, and judges the factor and the duality gap. */
hb_status hb_svm_inspect_training(const hb_svm_inspection *seen, const hb_answer *answer,
                                  hb_verdict *verdict);
