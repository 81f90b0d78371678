#include "core/random.h"
#include "datasets/classes.h"
#include "datasets/memory.h"

#include <inttypes.h>
#include <string.h>

/* Marks the first `rows` places of a Fisher-Yates shuffle, which do not depend on how many follow. */
static hb_status choose(int64_t total, int64_t rows, uint64_t seed, bool *chosen) {
    HB_SCOPED_ARENA(scratch);
    int64_t *order;
    HB_TRY(HB_NEW(&scratch, order, total));
    for (int64_t row = 0; row < total; row++) {
        order[row] = row;
    }
    for (int64_t place = 0; place < rows && place < total; place++) {
        const hb_random random = hb_random_draw(seed, HB_RANDOM_SAMPLE, 0, place);
        const uint64_t bits = (uint64_t)random.words[0] << 32 | random.words[1];
        const int64_t pick = place + (int64_t)(bits % (uint64_t)(total - place));
        chosen[order[pick]] = true;
        order[pick] = order[place];
    }
    return HB_OK;
}

static hb_status gather_dense(hb_arena *arena, const hb_matrix *whole, const bool *chosen,
                              hb_matrix *sample) {
    float *values;
    HB_TRY(hb_check_memory((double)(sample->rows * whole->cols) * sizeof *values));
    HB_TRY(HB_NEW(arena, values, sample->rows * whole->cols));
    for (int64_t row = 0, next = 0; row < whole->rows; row++) {
        if (chosen[row]) {
            memcpy(values + next++ * whole->cols, whole->values + row * whole->cols,
                   whole->cols * sizeof *values);
        }
    }
    sample->values = values;
    return HB_OK;
}

static hb_status gather_sparse(hb_arena *arena, const hb_matrix *whole, const bool *chosen,
                               hb_matrix *sample) {
    int64_t *offsets, count = 0;
    hb_entry *entries;
    for (int64_t row = 0; row < whole->rows; row++) {
        count += chosen[row] ? whole->offsets[row + 1] - whole->offsets[row] : 0;
    }
    HB_TRY(hb_check_memory((double)count * sizeof *entries));
    HB_TRY(HB_NEW(arena, offsets, sample->rows + 1));
    HB_TRY(HB_NEW(arena, entries, count));
    for (int64_t row = 0, next = 0; row < whole->rows; row++) {
        if (chosen[row]) {
            const int64_t length = whole->offsets[row + 1] - whole->offsets[row];
            memcpy(entries + offsets[next], whole->entries + whole->offsets[row], length * sizeof *entries);
            offsets[next + 1] = offsets[next] + length;
            next++;
        }
    }
    sample->offsets = offsets;
    sample->entries = entries;
    return HB_OK;
}

static hb_status gather(hb_arena *arena, const hb_matrix *whole, uint64_t seed, hb_matrix *sample) {
    HB_SCOPED_ARENA(scratch);
    bool *chosen;
    HB_TRY(HB_NEW(&scratch, chosen, whole->rows));
    HB_TRY(choose(whole->rows, sample->rows, seed, chosen));
    int32_t *labels = NULL;
    HB_TRY(whole->labels ? HB_NEW(arena, labels, sample->rows) : HB_OK);
    sample->labels = labels;
    for (int64_t row = 0; labels && row < whole->rows; row++) {
        if (chosen[row]) {
            *labels++ = whole->labels[row];
        }
    }
    return (hb_matrix_is_sparse(whole) ? gather_sparse : gather_dense)(arena, whole, chosen, sample);
}

hb_status hb_dataset_sample_rows(hb_arena *arena, const hb_dataset *whole, int64_t rows, uint64_t seed,
                                 int64_t **numbers) {
    HB_SCOPED_ARENA(scratch);
    bool *chosen;
    HB_TRY(HB_NEW(&scratch, chosen, whole->train.rows));
    HB_TRY(HB_NEW(arena, *numbers, rows));
    HB_TRY(whole->shuffled ? HB_OK : choose(whole->train.rows, rows, seed, chosen));
    for (int64_t row = 0, count = 0; count < rows; row++) {
        if (whole->shuffled || chosen[row]) {
            (*numbers)[count++] = row;
        }
    }
    return HB_OK;
}

hb_status hb_dataset_sample(hb_arena *arena, const hb_dataset *whole, int64_t rows, uint64_t seed,
                            hb_dataset *sample) {
    if (rows < 1 || rows > whole->train.rows) {
        return HB_FAIL(HB_BAD_INPUT, "cannot take %" PRId64 " rows from %s, which has %" PRId64, rows,
                       whole->name, whole->train.rows);
    }
    hb_dataset result = *whole;
    if (rows < whole->train.rows) {
        result.train.rows = result.train.total = rows;
        HB_TRY(whole->shuffled ? HB_OK : gather(arena, &whole->train, seed, &result.train));
        HB_TRY(hb_classes_drop_empty(arena, &result));
    }
    *sample = result;
    return HB_OK;
}
