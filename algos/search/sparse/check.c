#include "algos/search/sparse/check.h"
#include "algos/checking.h"
#include "variants/vectors.h"

#include <float.h>
#include <math.h>

struct hb_sieve_value {
    uint32_t row;
    float value;
};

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

static void sort_by_column(const hb_matrix *references, hb_sieve *sieve) {
    for (int64_t i = references->offsets[0]; i < references->offsets[references->rows]; i++) {
        sieve->starts[references->entries[i].column]++;
    }
    for (int64_t column = 1; column <= references->cols; column++) {
        sieve->starts[column] += sieve->starts[column - 1];
    }
    for (int64_t r = references->rows - 1; r >= 0; r--) {
        const hb_sparse_row row = hb_matrix_row(references, r);
        sieve->norms[r] = hb_sparse_norm(row);
        for (const hb_entry *entry = row.entries; entry < row.entries + row.count; entry++) {
            sieve->values[--sieve->starts[entry->column]] =
                (struct hb_sieve_value){(uint32_t)r, entry->value};
        }
    }
}

hb_status hb_sieve_open(hb_arena *arena, const hb_matrix *queries, const hb_matrix *references,
                        hb_sieve *sieve) {
    if (references->rows > UINT32_MAX) {
        return HB_FAIL(HB_BAD_INPUT, "the check of neighbours takes at most %u sparse rows", UINT32_MAX);
    }
    census found = {0};
    take_census(queries, &found);
    take_census(references, &found);
    sieve->margin = found.rounded ? 8 * (double)(found.longest + 4) * DBL_EPSILON : 0;
    HB_TRY(HB_NEW(arena, sieve->norms, references->rows));
    HB_TRY(HB_NEW(arena, sieve->starts, references->cols + 1));
    HB_TRY(HB_NEW(arena, sieve->values, hb_stored_values(references)));
    sort_by_column(references, sieve);
    return HB_OK;
}

/* A column's first value in this row or a later one. */
static int64_t first_from(const hb_sieve *sieve, int32_t column, int64_t row) {
    int64_t low = sieve->starts[column], high = sieve->starts[column + 1];
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (sieve->values[middle].row < row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

HB_VECTORISED static void sieve_bound(const hb_sieve *sieve, hb_sparse_row query, int64_t first,
                                      int64_t count, double *bounds) {
    const double norm = hb_sparse_norm(query), kept = 1 - sieve->margin, *norms = sieve->norms + first;
#pragma omp simd
    for (int64_t r = 0; r < count; r++) {
        bounds[r] = (norm + norms[r]) * (norms[r] == 0 ? 1 : kept);
    }
    for (const hb_entry *entry = query.entries; entry < query.entries + query.count; entry++) {
        const double twice = 2 * (double)entry->value;
        const struct hb_sieve_value *own = sieve->values + first_from(sieve, entry->column, first),
                                    *end = sieve->values + sieve->starts[entry->column + 1];
        for (; own < end && own->row < first + count; own++) {
            bounds[own->row - first] -= twice * own->value;
        }
    }
}

void hb_sieve_bound(const hb_sieve *sieve, hb_sparse_row query, int64_t first, int64_t count,
                    double *bounds) {
    sieve_bound(sieve, query, first, count, bounds);
}
