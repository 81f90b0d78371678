/* The textbook's two halves. They are plain float64 loops, and share no arithmetic with the solver. */
#pragma once

#include "algos/svm/svm.h"

typedef struct {
    int64_t rows, rank, stride;
    double *g;        /* row-major */
    double *diagonal; /* of K */
} hb_textbook_factor;

/* For labels y of ±1, gives α, and w followed by b. */
hb_status hb_svm_textbook_solve(const hb_problem *whole, const hb_textbook_factor *factor, const double *y,
                                double *alpha, double *w, hb_svm_outcome *outcome);
