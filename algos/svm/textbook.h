/* The textbook's parts. They are plain float64 loops, and share no arithmetic with the solver. */
#pragma once

#include "algos/svm/svm.h"

typedef struct {
    int64_t rows, rank, stride;
    double *g;        /* row-major */
    double *diagonal; /* of K */
} hb_textbook_factor;

/* The rows that a machine trains on. */
typedef struct {
    const hb_textbook_factor *factor;
    double typical_diagonal;
    int64_t rows, *indices;
    double *y; /* ±1 */
} hb_textbook_machine;

/* Gives α, and w followed by b. */
hb_status hb_svm_textbook_solve(const hb_problem *whole, const hb_textbook_machine *machine, double *alpha,
                                double *w, hb_svm_outcome *outcome);

/* With the exact kernel: gives α, which starts as zeros, and b. */
hb_status hb_svm_textbook_smo(const hb_problem *whole, const hb_textbook_machine *machine, double *alpha,
                              double *bias, hb_svm_outcome *outcome);

/* K(row i of `a`, row j of `b`) */
double hb_svm_textbook_kernel(const hb_svm_kernel *kernel, const hb_matrix *a, int64_t i, const hb_matrix *b,
                              int64_t j);
