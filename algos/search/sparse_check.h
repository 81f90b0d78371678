/* For the check: the distances of a few sparse queries from one reference after another, to within margins.
 */
#pragma once

#include "core/arena.h"
#include "core/matrix.h"

enum { HB_SIEVE_LANES = 32 };

typedef struct {
    const hb_matrix *queries;
    double margin;   /* as a share of |x|² + |y|². 0 where nothing is rounded */
    int32_t *places; /* each column's row of the table, or 0 if no query has it */
    double *table;   /* the queries' values, a column to a row. Row 0 is zeros. */
    int64_t loaded[HB_SIEVE_LANES], used;
    double norms[HB_SIEVE_LANES];
} hb_sieve;

hb_status hb_sieves_open(hb_arena *arena, const hb_matrix *queries, const hb_matrix *references, int count,
                         hb_sieve **sieves);
void hb_sieve_load(hb_sieve *sieve, const int64_t queries[HB_SIEVE_LANES]);

/* Which lanes may have the reference within their limit. `exact` gets each one's distance, or NaN where it
 * has to be measured. */
uint32_t hb_sieve_within(const hb_sieve *sieve, hb_sparse_row reference, const double limits[HB_SIEVE_LANES],
                         double exact[HB_SIEVE_LANES]);
