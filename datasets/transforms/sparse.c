#include "datasets/transforms/sparse.h"

#include "datasets/memory.h"

#include <inttypes.h>
#include <string.h>

int64_t hb_matrix_nonzeros(const hb_matrix *matrix) {
    if (hb_matrix_is_sparse(matrix)) {
        return matrix->offsets[matrix->rows] - matrix->offsets[0];
    }
    int64_t count = 0;
    for (int64_t i = 0; i < matrix->rows * matrix->cols; i++) {
        count += matrix->values[i] != 0;
    }
    return count;
}

static hb_status check_dense_size(int64_t rows, int64_t cols) {
    const double bytes = (double)rows * (double)cols * sizeof(float);
    if (hb_check_memory(bytes) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "as %" PRId64 " dense rows of %" PRId64 " columns, %s", rows, cols,
                       hb_error());
    }
    if (cols > HB_MAX_COLUMNS) {
        return HB_FAIL(HB_BAD_INPUT, "dense rows may have %d columns, and these have %" PRId64 " (%.3g GiB)",
                       HB_MAX_COLUMNS, cols, bytes * 0x1p-30);
    }
    return HB_OK;
}

/* Copies rows of either kind into `cols` columns, from column `shift` on. */
static hb_status copy_as_dense(hb_arena *arena, int64_t shift, int64_t cols, hb_matrix *matrix) {
    float *values;
    HB_TRY(check_dense_size(matrix->rows, cols));
    HB_TRY(HB_NEW(arena, values, matrix->rows * cols));
    for (int64_t row = 0; row < matrix->rows; row++) {
        float *target = values + row * cols + shift;
        if (!hb_matrix_is_sparse(matrix)) {
            memcpy(target, matrix->values + row * matrix->cols, matrix->cols * sizeof *values);
            continue;
        }
        for (int64_t i = matrix->offsets[row]; i < matrix->offsets[row + 1]; i++) {
            target[matrix->entries[i].column] = matrix->entries[i].value;
        }
    }
    const double *origin = matrix->origin;
    *matrix = hb_matrix_of(values, matrix->labels, matrix->rows, cols);
    matrix->origin = origin;
    return HB_OK;
}

static hb_status copy_as_sparse(hb_arena *arena, int64_t shift, hb_matrix *matrix) {
    int64_t *offsets, count = 0;
    hb_entry *entries;
    const int64_t nonzeros = hb_matrix_nonzeros(matrix);
    HB_TRY(hb_check_memory((double)nonzeros * sizeof *entries));
    HB_TRY(HB_NEW(arena, offsets, matrix->rows + 1));
    HB_TRY(HB_NEW(arena, entries, nonzeros));
    for (int64_t row = 0; row < matrix->rows; row++) {
        for (; hb_matrix_is_sparse(matrix) && count < matrix->offsets[row + 1]; count++) {
            entries[count] = matrix->entries[count];
            entries[count].column += (int32_t)shift;
        }
        for (int64_t col = 0; matrix->values && col < matrix->cols; col++) {
            const float value = matrix->values[row * matrix->cols + col];
            if (value != 0) {
                entries[count++] = (hb_entry){(int32_t)(col + shift), value};
            }
        }
        offsets[row + 1] = count;
    }
    matrix->values = NULL;
    matrix->offsets = offsets;
    matrix->entries = entries;
    return HB_OK;
}

hb_status hb_matrix_make_dense(hb_arena *arena, hb_matrix *matrix) {
    return hb_matrix_is_sparse(matrix) ? copy_as_dense(arena, 0, matrix->cols, matrix) : HB_OK;
}

hb_status hb_dataset_make_dense(hb_arena *arena, hb_dataset *dataset) {
    if (!hb_matrix_is_sparse(&dataset->train)) {
        return HB_OK;
    }
    HB_TRY(check_dense_size(dataset->train.rows + dataset->test.rows, dataset->train.cols));
    HB_TRY(hb_matrix_make_dense(arena, &dataset->train));
    HB_TRY(hb_matrix_make_dense(arena, &dataset->centres));
    return hb_matrix_make_dense(arena, &dataset->test);
}

/* 1 if the split lacks the index 0 that the other has. */
static int64_t shift_of(const hb_split *split, const hb_split *other) {
    return split->indices == HB_INDICES_FROM_1 && other->indices == HB_INDICES_FROM_0;
}

static hb_status conform(hb_arena *arena, bool sparse, int64_t shift, int64_t cols, hb_split *split) {
    hb_matrix matrix = hb_split_matrix(split);
    if (sparse != hb_matrix_is_sparse(&matrix) || shift || (!sparse && cols != split->cols)) {
        HB_TRY(sparse ? copy_as_sparse(arena, shift, &matrix) : copy_as_dense(arena, shift, cols, &matrix));
    }
    for (int64_t i = 0; i < split->origins.count; i++) {
        split->origins.columns[i].column += shift;
    }
    split->values = matrix.values;
    split->offsets = matrix.offsets;
    split->entries = matrix.entries;
    if (split->note && cols != split->cols) {
        HB_TRY(hb_arena_printf(arena, (char **)&split->note,
                               "%s; widened to the other file's %" PRId64 " columns%s", split->note, cols,
                               shift ? ", from index 0" : ""));
    }
    split->cols = cols;
    return HB_OK;
}

hb_status hb_splits_make_alike(hb_arena *arena, hb_split *train, hb_split *test) {
    const int64_t train_shift = shift_of(train, test), test_shift = shift_of(test, train);
    const int64_t cols = hb_max(train->cols + train_shift, test->cols + test_shift);
    if ((!train->indices && train->cols != cols) || (!test->indices && test->cols != cols)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the test rows have %" PRId64 " features, and the training rows %" PRId64, test->cols,
                       train->cols);
    }
    const hb_matrix rows = hb_split_matrix(train);
    const bool sparse = hb_matrix_is_sparse(&rows) ||
                        (cols > train->cols && hb_stays_sparse(hb_matrix_nonzeros(&rows), train->rows, cols));
    HB_TRY(conform(arena, sparse, train_shift, cols, train));
    return conform(arena, sparse, test_shift, cols, test);
}
