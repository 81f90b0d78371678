/* The k largest eigenpairs of the normalised graph, by subspace iteration with Chebyshev filters. */
#pragma once

#include "algos/spectral/lanczos.h"

/* There must be fewer than k components. */
hb_status hb_chebyshev(hb_exec *exec, const hb_graph *graph, const hb_components *components, int k,
                       int64_t most_rounds, uint64_t seed, hb_eigenpairs *pairs);
