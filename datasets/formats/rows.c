#include "datasets/formats/rows.h"

#include "datasets/formats/nonzeros.h"
#include "datasets/formats/origin.h"
#include "datasets/formats/table/table.h"
#include "datasets/formats/text.h"

#include <inttypes.h>

/* Origins come from the first rows. Later ones may drift so far from an origin that they merge again. */
typedef struct {
    double previous;
    int64_t changes, merges; /* from one row's value to the next's */
} drift;

struct hb_row_list {
    hb_arena *arena, *scratch;
    const hb_split *train; /* when these are test rows */
    int64_t rows;
    bool sparse;

    bool holding; /* until the origins are known, rows go to `held` */
    hb_arena held_arena;
    hb_held_rows held;

    hb_origins origins; /* by the file's indices */
    drift *drifts;      /* for each of them */
    int64_t merged;     /* an index that no origin serves, or -1 */
    hb_buffer *shifted_values, *shifted_indices;

    hb_nonzeros stored; /* dense rows use only its values */
};

static void release_held(void *list) {
    hb_arena_release(&((hb_row_list *)list)->held_arena);
}

hb_status hb_row_list_new(hb_arena *arena, hb_arena *scratch, const hb_file *file, hb_row_list **list) {
    hb_row_list *self;
    HB_TRY(HB_NEW(scratch, self, 1));
    *list = self;
    *self = (hb_row_list){.arena = arena, .scratch = scratch, .train = file->train, .merged = -1};
    self->holding = !file->train || file->train->origins.count;
    HB_TRY(hb_arena_own(scratch, self, release_held));
    HB_TRY(hb_held_start(&self->held_arena, &self->held));
    HB_TRY(hb_buffer_new(scratch, &self->shifted_values));
    HB_TRY(hb_buffer_new(scratch, &self->shifted_indices));
    HB_TRY(hb_buffer_new(scratch, &self->stored.gaps));
    return hb_buffer_new(arena, &self->stored.values);
}

static double shift(hb_row_list *list, int64_t which, double value) {
    const double origin = list->origins.columns[which].origin;
    drift *own = &list->drifts[which];
    if (value != own->previous) {
        own->changes++;
        own->merges += (float)(value - origin) == (float)(own->previous - origin) &&
                       hb_values_differ(value, own->previous);
        own->previous = value;
    }
    if (!hb_fits_float32(value - origin)) {
        list->merged = list->origins.columns[which].column;
    }
    return value - origin;
}

/* An absent value is a zero, which an origin turns into a non-zero. */
static hb_status shift_sparse(hb_row_list *list, hb_file_row *row) {
    const int64_t most = row->count + list->origins.count;
    HB_TRY(hb_buffer_reserve(list->shifted_values, most * sizeof(double)));
    HB_TRY(hb_buffer_reserve(list->shifted_indices, most * sizeof(int32_t)));
    double *values = (double *)list->shifted_values->bytes;
    int32_t *indices = (int32_t *)list->shifted_indices->bytes;
    int64_t count = 0;
    for (int64_t at = 0, which = 0; at < row->count || which < list->origins.count; count++) {
        const int64_t given = at < row->count ? row->indices[at] : INT64_MAX,
                      shifted = which < list->origins.count ? list->origins.columns[which].column : INT64_MAX;
        const double value = given <= shifted ? row->values[at++] : 0;
        indices[count] = (int32_t)hb_min(given, shifted);
        values[count] = shifted <= given ? shift(list, which++, value) : value;
    }
    *row = (hb_file_row){values, indices, count};
    return HB_OK;
}

static hb_status store(hb_row_list *list, hb_file_row row) {
    if (row.indices) {
        HB_TRY(list->origins.count ? shift_sparse(list, &row) : HB_OK);
        return hb_nonzeros_add(&list->stored, row.indices, row.values, row.count);
    }
    hb_buffer *buffer = list->stored.values;
    HB_TRY(hb_buffer_reserve(buffer, row.count * sizeof(float)));
    float *values = (float *)(buffer->bytes + buffer->size);
    buffer->size += row.count * sizeof(float);
#pragma omp simd
    for (int64_t col = 0; col < row.count; col++) {
        values[col] = (float)row.values[col];
    }
    for (int64_t i = 0; i < list->origins.count && list->origins.columns[i].column < row.count; i++) {
        const int64_t col = list->origins.columns[i].column;
        values[col] = (float)shift(list, i, row.values[col]);
    }
    return HB_OK;
}

static hb_status copy_origins(hb_arena *arena, const hb_origins *from, int64_t step, hb_origins *to) {
    to->count = from->count;
    HB_TRY(HB_NEW(arena, to->columns, from->count));
    for (int64_t i = 0; i < from->count; i++) {
        to->columns[i] = (struct hb_column_origin){from->columns[i].column + step, from->columns[i].origin};
    }
    return HB_OK;
}

/* Settles the origins, and stores the rows that waited for them. In test rows, `first_index` is the index of
   the training rows' first column. */
static hb_status stop_holding(hb_row_list *list, int64_t first_index) {
    HB_TRY(list->train ? copy_origins(list->scratch, &list->train->origins, first_index, &list->origins)
                       : hb_held_choose_origins(list->scratch, &list->held, &list->origins, &list->merged));
    HB_TRY(HB_NEW(list->scratch, list->drifts, list->origins.count));
    for (int64_t row = 0; row < list->held.rows; row++) {
        HB_TRY(store(list, hb_held_row(&list->held, row)));
    }
    list->holding = false;
    release_held(list);
    return HB_OK;
}

hb_status hb_row_list_add(hb_row_list *list, hb_file_row row) {
    list->rows++;
    list->sparse = row.indices != NULL;
    if (!list->holding) {
        return store(list, row);
    }
    HB_TRY(hb_held_add(&list->held, row));
    /* Where LIBSVM's indices start is known only at the end, so test rows with indices wait until then. */
    return (list->train ? !list->sparse : hb_held_is_full(&list->held)) ? stop_holding(list, 0) : HB_OK;
}

static hb_status check_merges(const hb_row_list *list, int64_t first_index, const hb_split *split) {
    int64_t merged = list->merged;
    for (int64_t i = 0; !list->train && i < list->origins.count; i++) {
        merged =
            4 * list->drifts[i].merges > list->drifts[i].changes ? list->origins.columns[i].column : merged;
    }
    if (merged < 0) {
        return HB_OK;
    }
    return HB_FAIL(HB_BAD_INPUT,
                   "%s: float32 cannot tell its values apart, even with an offset taken out, since they are "
                   "close together over a wide range; round them, or leave the column out%s",
                   hb_feature_name(split->table, merged - first_index).text,
                   split->table ? " with --ignore-columns" : "");
}

hb_status hb_row_list_finish(hb_row_list *list, hb_split *split) {
    const int64_t first_index = split->indices == HB_INDICES_FROM_1;
    if (list->holding) {
        const hb_indices theirs = split->indices && list->train ? list->train->indices : HB_NO_INDICES;
        HB_TRY(stop_holding(list, theirs ? theirs == HB_INDICES_FROM_1 : first_index));
    }
    if (!split->indices && list->origins.count &&
        list->origins.columns[list->origins.count - 1].column >= split->cols) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the test rows have %" PRId64 " features, and the training rows %" PRId64, split->cols,
                       list->train->cols);
    }
    HB_TRY(check_merges(list, first_index, split));
    split->rows = list->rows;
    if (split->indices && list->origins.count) { /* test rows may lack the indices that have an origin */
        const int64_t lowest = list->origins.columns[0].column,
                      highest = list->origins.columns[list->origins.count - 1].column;
        split->indices = lowest == 0 ? HB_INDICES_FROM_0 : split->indices;
        split->cols = hb_max(split->cols + first_index, highest + 1) - (split->indices == HB_INDICES_FROM_1);
    }
    const int64_t base = split->indices == HB_INDICES_FROM_1;
    HB_TRY(copy_origins(list->arena, &list->origins, -base, &split->origins));
    if (list->sparse) {
        return hb_nonzeros_finish(list->arena, &list->stored, base, split);
    }
    split->values = hb_buffer_finish(list->stored.values);
    return HB_OK;
}

hb_status hb_refuse_value(int64_t row, int64_t col, double value) {
    return HB_FAIL(HB_BAD_INPUT, "row %" PRId64 ", column %" PRId64 ": the value is %s", row + 1, col + 1,
                   isnan(value) ? "NaN" : "infinite or beyond float32");
}
