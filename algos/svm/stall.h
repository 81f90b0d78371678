/* When the interior-point method needs more than HB_SVM_DAMPING, in the solver and the textbook alike.
 *
 * Copies of a row on the margin add up their W, until Newton's matrix rounds away the rest. Its factorisation
 * then fails, or its steps no longer bring yᵀα to 0. Each such stall multiplies the machine's damping. */
#pragma once

#include "algos/svm/svm.h"

#include <math.h>

#define HB_SVM_MORE_DAMPING 1e3
enum { HB_SVM_MOST_STALLS = 3 };

/* Whether yᵀα is beyond the tolerance, though the barrier's part of the gap is within it. */
static inline bool hb_svm_stalls(double products, double primal, double balance, double alphas) {
    return products <= HB_SVM_TOLERANCE * primal && fabs(balance) > HB_SVM_TOLERANCE * alphas;
}
