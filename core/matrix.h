/* A view of a dataset's rows: all of them, or one rank's shard. */
#pragma once

#include "core/base.h"

typedef struct {
    const float *values;   /* rows × cols, row-major, all finite */
    const int32_t *labels; /* an index into the classes for each row, or NULL where there are none */
    int64_t rows, cols;
    int64_t first; /* the global index of this view's row 0 */
    int64_t total; /* rows in the whole dataset */
} hb_matrix;

/* A view of a whole dataset. */
static inline hb_matrix hb_matrix_of(const float *values, const int32_t *labels, int64_t rows, int64_t cols) {
    const hb_matrix matrix = {values, labels, rows, cols, 0, rows};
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
    return shard;
}
