#include "datasets/formats/arrays/to_split.h"

#include "datasets/formats/arrays/readers.h"
#include "datasets/formats/labels.h"
#include "datasets/formats/rows.h"
#include "datasets/formats/text.h"

#include <iconv.h>
#include <inttypes.h>

enum { BLOCK_VALUES = 1 << 14 };

static hb_status take_shape(const hb_file *file, int64_t rows, int64_t cols, hb_split *split) {
    split->rows = rows;
    split->cols = cols;
    if (!rows) {
        return HB_FAIL(HB_BAD_INPUT, "the array has no rows");
    }
    if (file->labels_only && cols != 1) {
        return HB_FAIL(HB_BAD_INPUT, "labels must be one column, not %" PRId64, cols);
    }
    return cols >= 1 && cols <= HB_MAX_COLUMNS
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "there are %" PRId64 " columns; from 1 to %d are read", cols,
                         HB_MAX_COLUMNS);
}

static hb_status in_row(int64_t row, hb_status status) {
    return status == HB_OK ? HB_OK : HB_FAIL(status, "row %" PRId64 ": %s", row + 1, hb_error());
}

static hb_status take_labels(hb_arena *arena, const double *values, hb_split *split) {
    hb_label_list *list;
    HB_TRY(hb_label_list_new(arena, &list));
    for (int64_t row = 0; row < split->rows; row++) {
        HB_TRY(in_row(row, hb_label_list_add_number(list, values[row])));
    }
    split->labels = hb_label_list_finish(list);
    return HB_OK;
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

/* Each text is padded with NULs to the array's width. */
static hb_status take_text_labels(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout,
                                  hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    hb_label_list *list;
    char *stored, *text;
    iconv_t converter = iconv_open("UTF-8", layout->kind == 'S'  ? "UTF-8"
                                            : layout->big_endian ? "UTF-32BE"
                                                                 : "UTF-32LE");
    HB_TRY((intptr_t)converter == -1 ? HB_FAIL(HB_FAILED, "iconv cannot read the labels' encoding")
                                     : hb_arena_own(&scratch, converter, close_converter));
    HB_TRY(hb_label_list_new(arena, &list));
    HB_TRY(HB_NEW(&scratch, stored, layout->width));
    HB_TRY(HB_NEW(&scratch, text, layout->width + 1));
    for (int64_t row = 0; row < split->rows; row++) {
        char *from = stored, *to = text;
        size_t left = (size_t)layout->width, room = left;
        HB_TRY(hb_stream_read(stream, stored, left));
        iconv(converter, &from, &left, &to, &room);
        *to = 0;
        HB_TRY(in_row(row, left ? HB_FAIL(HB_BAD_INPUT, "the label is not Unicode text")
                                : hb_label_list_add(list, text)));
    }
    split->labels = hb_label_list_finish(list);
    return hb_array_check_end(stream, split->rows);
}

static hb_status add_row(hb_row_list *list, int64_t row, const double *values, int64_t cols) {
    for (int64_t col = 0; col < cols; col++) {
        if (!hb_fits_float32(values[col])) {
            return hb_refuse_value(row, col, values[col]);
        }
    }
    return hb_row_list_add(list, (hb_file_row){values, .count = cols});
}

static hb_status add_row_major(hb_stream *stream, const hb_array_layout *layout, const hb_split *split,
                               hb_row_list *list) {
    HB_SCOPED_ARENA(scratch);
    const int64_t block_rows = hb_divide_up(BLOCK_VALUES, split->cols);
    hb_buffer *block;
    HB_TRY(hb_buffer_new(&scratch, &block));
    for (int64_t row = 0; row < split->rows; row++) {
        if (row % block_rows == 0) {
            block->size = 0;
            HB_TRY(hb_array_append(stream, layout, hb_min(block_rows, split->rows - row) * split->cols,
                                   HB_NPY_FLOAT64, block));
        }
        HB_TRY(
            add_row(list, row, (const double *)block->bytes + row % block_rows * split->cols, split->cols));
    }
    return HB_OK;
}

static hb_status add_column_major(hb_stream *stream, const hb_array_layout *layout, const hb_split *split,
                                  hb_row_list *list) {
    HB_SCOPED_ARENA(scratch);
    hb_buffer *stored;
    int64_t *starts;
    double *values;
    HB_TRY(hb_buffer_new(&scratch, &stored));
    HB_TRY(hb_array_append(stream, layout, split->rows * split->cols, HB_NPY_FLOAT64, stored));
    HB_TRY(HB_NEW(&scratch, starts, split->cols));
    HB_TRY(HB_NEW(&scratch, values, split->cols));
    for (int64_t col = 0; col < split->cols; col++) {
        starts[col] = hb_array_stored_column(layout, col) * split->rows;
    }
    for (int64_t row = 0; row < split->rows; row++) {
        for (int64_t col = 0; col < split->cols; col++) {
            values[col] = ((const double *)stored->bytes)[starts[col] + row];
        }
        HB_TRY(add_row(list, row, values, split->cols));
    }
    return HB_OK;
}

/* Whether the values can go straight into float32 rows: they lose nothing there, and no origin applies. */
static bool is_direct(const hb_array_layout *layout, const hb_file *file) {
    return !file->labels_only && layout->width <= (layout->kind == 'f' ? 4 : 2) &&
           !(file->train && file->train->origins.count);
}

/* The array holds float32 if is_direct, and otherwise float64. */
static hb_status take_array(hb_arena *arena, const hb_npy_array *array, const hb_file *file,
                            hb_split *split) {
    HB_TRY(take_shape(file, array->rows, array->cols, split));
    if (file->labels_only) {
        return take_labels(arena, array->values, split);
    }
    if (array->type == HB_NPY_FLOAT32) {
        split->values = array->values;
        for (int64_t i = 0; i < array->rows * array->cols; i++) {
            if (!isfinite(split->values[i])) {
                return hb_refuse_value(i / array->cols, i % array->cols, split->values[i]);
            }
        }
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    hb_row_list *list;
    HB_TRY(hb_row_list_new(arena, &scratch, file, &list));
    for (int64_t row = 0; row < array->rows; row++) {
        HB_TRY(add_row(list, row, (const double *)array->values + row * array->cols, array->cols));
    }
    return hb_row_list_finish(list, split);
}

hb_status hb_vecs_to_split(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout,
                           const hb_file *file, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    hb_npy_array array;
    HB_TRY(is_direct(layout, file) ? hb_vecs_read(arena, stream, layout, HB_NPY_FLOAT32, &array)
                                   : hb_vecs_read(&scratch, stream, layout, HB_NPY_FLOAT64, &array));
    return take_array(arena, &array, file, split);
}

hb_status hb_array_to_split(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout,
                            const hb_file *file, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    const bool direct = is_direct(layout, file), text = hb_array_is_text(layout);
    if (file->labels_only ? !text : direct || text) {
        hb_npy_array array;
        HB_TRY(hb_array_read(direct ? arena : &scratch, stream, layout,
                             direct ? HB_NPY_FLOAT32 : HB_NPY_FLOAT64, &array));
        return take_array(arena, &array, file, split);
    }
    int64_t rows, cols;
    HB_TRY(hb_array_shape(stream, layout, sizeof(float) + (layout->column_major ? sizeof(double) : 0), &rows,
                          &cols));
    HB_TRY(take_shape(file, rows, cols, split));
    if (text) {
        return take_text_labels(arena, stream, layout, split);
    }
    hb_row_list *list;
    HB_TRY(hb_row_list_new(arena, &scratch, file, &list));
    HB_TRY((layout->column_major ? add_column_major : add_row_major)(stream, layout, split, list));
    HB_TRY(hb_array_check_end(stream, rows));
    return hb_row_list_finish(list, split);
}
