#pragma once

#include "algos/algorithm.h"

#include <inttypes.h>

/* Positions in the list of parameters. */
enum { HB_LDA_COMPONENTS, HB_LDA_RIDGE, HB_LDA_METHOD };

typedef enum { HB_LDA_HESSENBERG, HB_LDA_LIBRARY, HB_LDA_LOWRANK } hb_lda_method;

extern const hb_algorithm hb_lda;
extern const struct hb_outside hb_lda_outside;

/* Refuses a pivot of S_w's factorisation that is only rounding error, or so small against the column's
 * total scatter that the eigenvalues would overflow. `diagonal` is S_w's, with the ridge. */
static inline hb_status hb_lda_accept_pivot(int64_t column, double pivot, double diagonal, double total) {
    if (pivot > 1e-14 * diagonal && pivot > 1e-100 * total) {
        return HB_OK;
    }
    return HB_FAIL(HB_BAD_INPUT,
                   "the within-class scatter is singular: within the classes, feature %" PRId64
                   " is constant or depends on those before it; raise ridge",
                   column + 1);
}

hb_status hb_lda_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_lda_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict);
