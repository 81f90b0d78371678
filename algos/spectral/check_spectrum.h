/* The check's part that concerns eigenpairs. */
#pragma once

#include "algos/spectral/plain_graph.h"
#include "algos/verdict.h"

typedef struct {
    const hb_plain_graph *graph;
    int64_t k;
    const double *values, *vectors; /* rows × k */
} hb_claimed_spectrum;

/* The pairs must be orthonormal eigenpairs, in order, and the largest. The error is the largest residual. */
hb_status hb_check_spectrum(const hb_claimed_spectrum *claim, uint64_t seed, int threads,
                            hb_verdict *verdict);
