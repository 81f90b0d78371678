#include "datasets/formats/coordinates.h"

#include "datasets/formats/rows.h"
#include "datasets/formats/text.h"

#include <inttypes.h>
#include <stdlib.h>

hb_status hb_coordinates_check_shape(int64_t rows, int64_t cols) {
    if (rows < 1 || rows > INT32_MAX || cols < 1 || cols > HB_MAX_SPARSE_COLUMNS) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the matrix is %" PRId64 " by %" PRId64 "; from 1 to %d rows and %d columns are read",
                       rows, cols, INT32_MAX, HB_MAX_SPARSE_COLUMNS);
    }
    return hb_check_memory(2 * (double)rows * sizeof(int64_t));
}

static int by_column(const void *left, const void *right) {
    return ((const hb_coordinate *)left)->column - ((const hb_coordinate *)right)->column;
}

/* A counting sort. It keeps each row's order, which in most files is that of the columns already. */
static hb_status group_by_row(hb_arena *arena, int64_t rows, int64_t count, hb_coordinate **items) {
    HB_SCOPED_ARENA(scratch);
    const hb_coordinate *given = *items;
    int64_t in_order = 1, *places;
    while (in_order < count && given[in_order - 1].row <= given[in_order].row) {
        in_order++;
    }
    if (in_order >= count) {
        return HB_OK;
    }
    HB_TRY(hb_check_memory((double)count * sizeof *given));
    HB_TRY(HB_NEW(arena, *items, count));
    HB_TRY(HB_NEW(&scratch, places, rows + 1));
    for (int64_t i = 0; i < count; i++) {
        places[given[i].row + 1]++;
    }
    for (int64_t row = 1; row < rows; row++) {
        places[row] += places[row - 1];
    }
    for (int64_t i = 0; i < count; i++) {
        (*items)[places[given[i].row]++] = given[i];
    }
    return HB_OK;
}

static hb_status add_row(hb_row_list *list, hb_coordinate *items, int64_t count, hb_buffer *value_room,
                         hb_buffer *index_room) {
    HB_TRY(hb_buffer_reserve(value_room, count * sizeof(double)));
    HB_TRY(hb_buffer_reserve(index_room, count * sizeof(int32_t)));
    double *values = (double *)value_room->bytes;
    int32_t *indices = (int32_t *)index_room->bytes;
    for (int64_t i = 1; i < count; i++) {
        if (items[i - 1].column > items[i].column) {
            qsort(items, (size_t)count, sizeof *items, by_column);
        }
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!kept || indices[kept - 1] != items[i].column) {
            indices[kept] = items[i].column;
            values[kept++] = 0;
        }
        values[kept - 1] += items[i].value;
        if (!hb_fits_float32(values[kept - 1])) {
            return hb_refuse_value(items[i].row, items[i].column, values[kept - 1]);
        }
    }
    return hb_row_list_add(list, (hb_file_row){values, indices, kept});
}

hb_status hb_coordinates_finish(hb_arena *arena, hb_buffer *coordinates, const hb_file *file,
                                hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    const int64_t count = (int64_t)(coordinates->size / sizeof(hb_coordinate));
    hb_row_list *list;
    hb_buffer *values, *indices;
    HB_TRY(hb_buffer_reserve(coordinates, 0));
    hb_coordinate *items = hb_buffer_finish(coordinates);
    HB_TRY(group_by_row(&scratch, split->rows, count, &items));
    HB_TRY(hb_row_list_new(arena, &scratch, file, &list));
    HB_TRY(hb_buffer_new(&scratch, &values));
    HB_TRY(hb_buffer_new(&scratch, &indices));
    for (int64_t row = 0, first = 0, end = 0; row < split->rows; row++, first = end) {
        while (end < count && items[end].row == row) {
            end++;
        }
        HB_TRY(add_row(list, items + first, end - first, values, indices));
    }
    return hb_row_list_finish(list, split);
}
