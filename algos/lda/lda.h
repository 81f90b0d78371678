#pragma once

#include "algos/algorithm.h"

/* Positions in the list of parameters. */
enum { HB_LDA_COMPONENTS, HB_LDA_RIDGE, HB_LDA_METHOD };

typedef enum { HB_LDA_HESSENBERG, HB_LDA_LIBRARY, HB_LDA_LOWRANK } hb_lda_method;

extern const hb_algorithm hb_lda;
extern const struct hb_outside hb_lda_outside;

/* Refuses a pivot of S_w's factorisation that is only rounding error, or so small against the column's
 * total scatter that the eigenvalues would overflow. `diagonal` is S_w's, with the ridge. */
hb_status hb_lda_accept_pivot(int64_t column, double pivot, double diagonal, double total);

hb_status hb_lda_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_lda_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict);
