/* The k largest eigenpairs of the normalised graph, by implicitly restarted Lanczos with locking. */
#pragma once

#include "algos/spectral/basis.h"

typedef struct {
    hb_basis basis; /* its first k columns are the eigenvectors */
    double *values; /* falling, on the host */
    bool converged;
} hb_eigenpairs;

hb_status hb_lanczos(hb_exec *exec, const hb_graph *graph, const hb_components *components, int k,
                     int64_t most_restarts, uint64_t seed, hb_eigenpairs *pairs);
