#include "datasets/dataset.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define XXH_STATIC_LINKING_ONLY /* for a state on the stack */
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hashes and .npy files are little-endian");

/* Hashing this many zeros takes a tenth of a second. */
enum { LARGEST_TWIN = 1 << 28 };

static uint64_t hash_as_dense(const hb_matrix *matrix, uint64_t hash) {
    enum { BLOCK = 4096 };
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset_withSeed(&state, hash);
    for (int64_t row = 0; row < matrix->rows; row++) {
        int64_t next = matrix->offsets[row];
        for (int64_t first = 0; first < matrix->cols; first += BLOCK) {
            float values[BLOCK];
            const size_t size = hb_min(BLOCK, matrix->cols - first) * sizeof *values;
            memset(values, 0, size);
            for (; next < matrix->offsets[row + 1] && matrix->entries[next].column < first + BLOCK; next++) {
                values[matrix->entries[next].column - first] = matrix->entries[next].value;
            }
            XXH3_64bits_update(&state, values, size);
        }
    }
    return XXH3_64bits_digest(&state);
}

static uint64_t hash_values(const hb_matrix *matrix, uint64_t hash) {
    if (!hb_matrix_is_sparse(matrix)) {
        return XXH3_64bits_withSeed(matrix->values, matrix->rows * matrix->cols * sizeof(float), hash);
    }
    if (matrix->rows <= LARGEST_TWIN / matrix->cols) {
        return hash_as_dense(matrix, hash);
    }
    hash = XXH3_64bits_withSeed(matrix->offsets, (matrix->rows + 1) * sizeof(int64_t), hash);
    return XXH3_64bits_withSeed(matrix->entries, matrix->offsets[matrix->rows] * sizeof(hb_entry), hash);
}

static uint64_t hash_matrix(const hb_matrix *matrix, uint64_t hash) {
    if (!matrix->rows) {
        return hash;
    }
    const int64_t shape[] = {matrix->rows, matrix->cols, matrix->labels != NULL};
    hash = hash_values(matrix, XXH3_64bits_withSeed(shape, sizeof shape, hash));
    return matrix->labels ? XXH3_64bits_withSeed(matrix->labels, matrix->rows * sizeof(int32_t), hash) : hash;
}

/* Not as the same rows would be if they were the test rows. */
static uint64_t hash_centres(const hb_dataset *dataset, uint64_t hash) {
    return dataset->centres.rows ? hash_matrix(&dataset->centres, ~hash) : hash;
}

hb_data_hash hb_dataset_hash(const hb_dataset *dataset) {
    const hb_matrix *train = &dataset->train;
    const uint64_t seed = train->origin ? XXH3_64bits(train->origin, train->cols * sizeof *train->origin) : 0;
    hb_data_hash hash;
    snprintf(hash.text, sizeof hash.text, "%016" PRIx64,
             hash_centres(dataset, hash_matrix(&dataset->test, hash_matrix(train, seed))));
    return hash;
}
