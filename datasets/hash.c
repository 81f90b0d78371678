#include "datasets/dataset.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hashes and .npy files are little-endian");

static uint64_t hash_matrix(const hb_matrix *matrix, uint64_t hash) {
    if (!matrix->rows) {
        return hash;
    }
    const int64_t shape[] = {matrix->rows, matrix->cols, matrix->labels != NULL};
    hash = XXH3_64bits_withSeed(shape, sizeof shape, hash);
    hash = XXH3_64bits_withSeed(matrix->values, matrix->rows * matrix->cols * sizeof(float), hash);
    return matrix->labels ? XXH3_64bits_withSeed(matrix->labels, matrix->rows * sizeof(int32_t), hash) : hash;
}

hb_data_hash hb_dataset_hash(const hb_dataset *dataset) {
    hb_data_hash hash;
    snprintf(hash.text, sizeof hash.text, "%016" PRIx64,
             hash_matrix(&dataset->test, hash_matrix(&dataset->train, 0)));
    return hash;
}
