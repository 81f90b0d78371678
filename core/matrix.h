/* A view of a dataset's rows: all of them, or one rank's shard. */
#pragma once

#include "core/base.h"

/* One non-zero of a sparse row. */
typedef struct {
    int32_t column;
    float value;
} hb_entry;

typedef struct {
    const float *values;   /* rows × cols, row-major, all finite. NULL where the rows are sparse */
    const int32_t *labels; /* an index into the classes for each row, or NULL where there are none */
    int64_t rows, cols;
    int64_t first; /* the global index of this view's row 0 */
    int64_t total; /* rows in the whole dataset */

    /* Sparse rows, else NULL: row r is entries[offsets[r]] to before entries[offsets[r + 1]], by rising
       column. A shard shares `entries` with the whole, so its offsets[0] need not be 0. */
    const int64_t *offsets;
    const hb_entry *entries;

    /* For each column, what was subtracted from the file's values so that float32 could tell them apart.
       NULL where nothing was. Training and test rows have the same origin. */
    const double *origin;
} hb_matrix;

static inline bool hb_matrix_is_sparse(const hb_matrix *matrix) {
    return matrix->offsets != NULL;
}

typedef struct {
    const hb_entry *entries;
    int64_t count;
} hb_sparse_row;

/* A row of a sparse view. */
HB_INLINE hb_sparse_row hb_matrix_row(const hb_matrix *matrix, int64_t row) {
    const hb_sparse_row found = {matrix->entries + matrix->offsets[row],
                                 matrix->offsets[row + 1] - matrix->offsets[row]};
    return found;
}

/* The columns that a copy of a row needs room for: none if it stays sparse. */
static inline int64_t hb_dense_cols(const hb_matrix *matrix) {
    return hb_matrix_is_sparse(matrix) ? 0 : matrix->cols;
}

static inline int64_t hb_stored_values(const hb_matrix *matrix) {
    return hb_matrix_is_sparse(matrix) ? matrix->offsets[matrix->rows] - matrix->offsets[0]
                                       : matrix->rows * matrix->cols;
}

/* A view of a whole dataset. */
static inline hb_matrix hb_matrix_of(const float *values, const int32_t *labels, int64_t rows, int64_t cols) {
    const hb_matrix matrix = {values, labels, rows, cols, 0, rows, NULL, NULL, NULL};
    return matrix;
}

/* Of `total` rows, a rank holds from hb_shard_start(rank) to before hb_shard_start(rank + 1). */
static inline int64_t hb_shard_start(int64_t total, int rank, int ranks) {
    return total / ranks * rank + hb_min(rank, total % ranks);
}

/* A rank's part of a whole dataset. It may have no rows. */
static inline hb_matrix hb_matrix_shard(hb_matrix whole, int rank, int ranks) {
    hb_matrix shard = whole;
    shard.first = hb_shard_start(whole.total, rank, ranks);
    shard.rows = hb_shard_start(whole.total, rank + 1, ranks) - shard.first;
    shard.values = whole.values ? whole.values + shard.first * whole.cols : NULL;
    shard.labels = whole.labels ? whole.labels + shard.first : NULL;
    shard.offsets = whole.offsets ? whole.offsets + shard.first : NULL;
    return shard;
}
