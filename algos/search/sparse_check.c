#include "algos/search/sparse_check.h"
#include "algos/checking.h"
#include "variants/vectors.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { WIDTH = 4, VECTORS = HB_SIEVE_LANES / WIDTH };

typedef double vector
    __attribute__((vector_size(WIDTH * sizeof(double)), aligned(sizeof(double)), may_alias));

typedef struct {
    int64_t longest;
    bool rounded; /* unless all values are whole, and small enough for float64 to add their squares */
} census;

static void take_census(const hb_matrix *matrix, census *found) {
    for (int64_t r = 0; r < matrix->rows; r++) {
        const hb_sparse_row row = hb_matrix_row(matrix, r);
        found->longest = hb_max(found->longest, row.count);
        for (int64_t i = 0; i < row.count && !found->rounded; i++) {
            const float value = row.entries[i].value;
            found->rounded = truncf(value) != value || (double)value * value * (double)row.count > 0x1p50;
        }
    }
}

hb_status hb_sieves_open(hb_arena *arena, const hb_matrix *queries, const hb_matrix *references, int count,
                         hb_sieve **sieves) {
    census found = {0};
    take_census(queries, &found);
    const int64_t columns = hb_min(queries->cols, HB_SIEVE_LANES * found.longest);
    take_census(references, &found);
    HB_TRY(HB_NEW(arena, *sieves, count));
    for (hb_sieve *sieve = *sieves; sieve < *sieves + count; sieve++) {
        sieve->queries = queries;
        sieve->margin = found.rounded ? 8 * (double)(found.longest + 4) * DBL_EPSILON : 0;
        HB_TRY(HB_NEW(arena, sieve->places, queries->cols));
        HB_TRY(HB_NEW(arena, sieve->table, (1 + columns) * HB_SIEVE_LANES));
    }
    return HB_OK;
}

void hb_sieve_load(hb_sieve *sieve, const int64_t queries[HB_SIEVE_LANES]) {
    for (int lane = 0; lane < HB_SIEVE_LANES; lane++) {
        const hb_sparse_row old = hb_matrix_row(sieve->queries, sieve->loaded[lane]);
        for (int64_t i = 0; i < old.count; i++) {
            sieve->places[old.entries[i].column] = 0;
        }
    }
    memset(sieve->table, 0, (size_t)(1 + sieve->used) * HB_SIEVE_LANES * sizeof *sieve->table);
    sieve->used = 0;
    for (int lane = 0; lane < HB_SIEVE_LANES; lane++) {
        const hb_sparse_row row = hb_matrix_row(sieve->queries, queries[lane]);
        sieve->loaded[lane] = queries[lane];
        sieve->norms[lane] = hb_sparse_norm(row);
        for (int64_t i = 0; i < row.count; i++) {
            int32_t *place = &sieve->places[row.entries[i].column];
            *place = *place ? *place : (int32_t)++sieve->used;
            sieve->table[(int64_t)*place * HB_SIEVE_LANES + lane] = row.entries[i].value;
        }
    }
}

HB_VECTORISED uint32_t hb_sieve_within(const hb_sieve *sieve, hb_sparse_row reference,
                                       const double limits[HB_SIEVE_LANES], double exact[HB_SIEVE_LANES]) {
    vector products[VECTORS] = {0};
    double norm = 0;
    for (int64_t i = 0; i < reference.count; i++) {
        const double value = reference.entries[i].value;
        const vector *column =
            (const vector *)sieve->table + (int64_t)sieve->places[reference.entries[i].column] * VECTORS;
        norm += value * value;
#pragma GCC unroll 8
        for (int v = 0; v < VECTORS; v++) {
            products[v] += value * column[v];
        }
    }
    double sums[HB_SIEVE_LANES];
#pragma GCC unroll 8
    for (int v = 0; v < VECTORS; v++) {
        ((vector *)sums)[v] = products[v];
    }
    uint32_t within = 0;
    for (int lane = 0; lane < HB_SIEVE_LANES; lane++) {
        const double norms = sieve->norms[lane] + norm, distance = norms - 2 * sums[lane];
        within |= (uint32_t)(distance - sieve->margin * norms <= limits[lane]) << lane;
        exact[lane] = sieve->margin == 0 || norm == 0 ? distance : NAN;
    }
    return within;
}
