/* What the variants and the textbook say of their answers. */
#pragma once

#include "algos/algorithm.h"

typedef struct {
    int64_t components;
    int64_t duplicates; /* rows at distance 0 from another */
    bool converged;
} hb_spectral_outcome;

/* Adds the metrics, and says in words what the user should know. */
void hb_spectral_report(const hb_problem *problem, hb_spectral_outcome outcome, hb_answer *answer);
