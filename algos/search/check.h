/* Verifies lists of neighbours by direct differences. Shares no code with the search. */
#pragma once

#include "algos/verdict.h"
#include "core/matrix.h"

typedef struct {
    const hb_matrix *queries, *references; /* whole */
    int64_t k;
    bool others;             /* a query's own index is left out */
    const int64_t *indices;  /* queries × k */
    const double *distances; /* squared */
    double ties;             /* as in hb_answer */
} hb_neighbour_lists;

/* Every list must be in order and hold true distances; for all queries, or a sample where that takes too
 * long, no nearer reference may be missing. Sets checked_rows, and as the error the share of true neighbours
 * missed. */
hb_status hb_check_neighbours(const hb_neighbour_lists *lists, uint64_t seed, int threads,
                              hb_verdict *verdict);
