#include "datasets/formats/held.h"

#include "datasets/formats/origin.h"

#include <stdlib.h>

enum { HELD_VALUES = 1 << 20, FEWEST_ROWS = 16 };

/* The sample is sorted, so it is kept small. It is made of runs of successive rows, since time stamps are
   closest in those, and the runs are spread over all that is held. */
enum { SAMPLE_ROWS = 4096, SAMPLE_VALUES = 1 << 17, RUN_ROWS = 16 };

hb_status hb_held_start(hb_arena *arena, hb_held_rows *held) {
    *held = (hb_held_rows){0};
    HB_TRY(hb_buffer_new(arena, &held->values));
    HB_TRY(hb_buffer_new(arena, &held->indices));
    return hb_buffer_new(arena, &held->ends);
}

hb_status hb_held_add(hb_held_rows *held, hb_file_row row) {
    HB_TRY(hb_buffer_append(held->values, row.values, row.count * sizeof *row.values));
    HB_TRY(row.indices ? hb_buffer_append(held->indices, row.indices, row.count * sizeof *row.indices)
                       : HB_OK);
    held->rows++;
    return hb_buffer_append(held->ends, &(int64_t){(int64_t)(held->values->size / sizeof(double))},
                            sizeof(int64_t));
}

hb_file_row hb_held_row(const hb_held_rows *held, int64_t row) {
    const int64_t *ends = (const int64_t *)held->ends->bytes, first = row ? ends[row - 1] : 0;
    const int32_t *indices = (const int32_t *)held->indices->bytes;
    return (hb_file_row){(const double *)held->values->bytes + first, indices ? indices + first : NULL,
                         ends[row] - first};
}

bool hb_held_is_full(const hb_held_rows *held) {
    return held->rows >= HELD_VALUES ||
           (held->rows >= FEWEST_ROWS && held->values->size >= HELD_VALUES * sizeof(double));
}

typedef struct {
    int32_t index;
    double value;
} cell;

static int by_index(const void *left, const void *right) {
    return ((const cell *)left)->index - ((const cell *)right)->index;
}

/* Zeros are left out throughout, so that sparse and dense files are judged alike. Returns 0 if float32 holds
   every value exactly. */
static int64_t sample_size(const hb_held_rows *held) {
    const double *values = (const double *)held->values->bytes;
    int64_t nonzeros = 0, rounded = 0;
    for (size_t i = 0; i < held->values->size / sizeof *values; i++) {
        nonzeros += values[i] != 0;
        rounded += (float)values[i] != values[i];
    }
    const int64_t affordable = SAMPLE_VALUES * held->rows / hb_max(nonzeros, 1);
    return rounded ? hb_min(held->rows, hb_max(FEWEST_ROWS, hb_min(affordable, SAMPLE_ROWS))) : 0;
}

static hb_file_row sampled_row(const hb_held_rows *held, int64_t rows, int64_t i) {
    const int64_t last_run = hb_max((rows - 1) / RUN_ROWS, 1);
    return hb_held_row(held, i + (held->rows - rows) * (i / RUN_ROWS) / last_run);
}

/* The sample's non-zeros, by rising index. */
static hb_status gather(const hb_held_rows *held, int64_t rows, hb_buffer *cells) {
    const hb_file_row first = hb_held_row(held, 0);
    for (int32_t col = 0; col < (first.indices ? 1 : first.count); col++) {
        for (int64_t i = 0; i < rows; i++) {
            const hb_file_row row = sampled_row(held, rows, i);
            for (int32_t at = col; at < (row.indices ? row.count : col + 1); at++) {
                const cell found = {row.indices ? row.indices[at] : col, row.values[at]};
                HB_TRY(found.value != 0 ? hb_buffer_append(cells, &found, sizeof found) : HB_OK);
            }
        }
    }
    if (first.indices && cells->size) {
        qsort(cells->bytes, cells->size / sizeof(cell), sizeof(cell), by_index);
    }
    return HB_OK;
}

hb_status hb_held_choose_origins(hb_arena *arena, const hb_held_rows *held, hb_origins *origins,
                                 int64_t *merged) {
    HB_SCOPED_ARENA(scratch);
    const int64_t rows = sample_size(held);
    hb_buffer *cells, *chosen;
    double *values;
    HB_TRY(hb_buffer_new(&scratch, &cells));
    HB_TRY(hb_buffer_new(arena, &chosen));
    HB_TRY(HB_NEW(&scratch, values, rows));
    HB_TRY(rows ? gather(held, rows, cells) : HB_OK);
    *merged = -1;
    const cell *sample = (const cell *)cells->bytes;
    for (size_t next = 0, total = cells->size / sizeof *sample; next < total && *merged < 0;) {
        const int32_t index = sample[next].index;
        int64_t count = 0;
        for (; next < total && sample[next].index == index; next++) {
            values[count++] = sample[next].value;
        }
        /* A rare word's few weights show nothing, and an origin would fill its column. */
        const hb_origin_choice choice = count >= hb_min(rows / 8, 2 * (int64_t)RUN_ROWS)
                                            ? hb_origin_choose(values, count, hb_held_is_full(held))
                                            : (hb_origin_choice){0};
        const struct hb_column_origin found = {index, choice.origin};
        HB_TRY(choice.origin != 0 ? hb_buffer_append(chosen, &found, sizeof found) : HB_OK);
        *merged = choice.merged ? index : -1;
    }
    *origins = (hb_origins){(int64_t)(chosen->size / sizeof *origins->columns), hb_buffer_finish(chosen)};
    return HB_OK;
}
