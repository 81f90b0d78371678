/* For the check: a sparse query's distances from many references, to within a margin, by an inverted index.
 */
#pragma once

#include "core/arena.h"
#include "core/matrix.h"

typedef struct {
    double margin;   /* as a share of |x|² + |y|². 0 where nothing is rounded */
    double *norms;   /* squared */
    int64_t *starts; /* of each column's values */
    struct hb_sieve_value *values;
} hb_sieve;

hb_status hb_sieve_open(hb_arena *arena, const hb_matrix *queries, const hb_matrix *references,
                        hb_sieve *sieve);

/* Gives each of `count` references from `first` on a lower bound on its distance. */
void hb_sieve_bound(const hb_sieve *sieve, hb_sparse_row query, int64_t first, int64_t count, double *bounds);

/* Whether that bound is the distance itself. */
static inline bool hb_sieve_is_exact(const hb_sieve *sieve, int64_t reference) {
    return sieve->margin == 0 || sieve->norms[reference] == 0;
}
