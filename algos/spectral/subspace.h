/* The textbook's eigensolver. */
#pragma once

#include "algos/spectral/plain_graph.h"

typedef struct {
    int64_t k, most_restarts;
    uint64_t seed;
    double *values;  /* k, falling */
    double *vectors; /* rows × k */
    bool converged;
} hb_plain_eigenpairs;

hb_status hb_subspace_iteration(const hb_plain_graph *graph, hb_plain_eigenpairs *pairs);
