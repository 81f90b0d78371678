/* .fvecs and .bvecs, the formats of SIFT1M: each row is its length as an int32, then floats or bytes. */
#include "datasets/formats/array.h"
#include "datasets/split.h"

#include <inttypes.h>

static hb_status read_rows(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout,
                           hb_npy_type type, hb_npy_array *array) {
    hb_buffer *values;
    int32_t cols;
    HB_TRY(hb_buffer_new(arena, &values));
    HB_TRY(hb_stream_read(stream, &cols, sizeof cols));
    if (cols < 1 || cols > HB_MAX_COLUMNS) {
        return HB_FAIL(HB_BAD_INPUT, "row 1 claims %d columns; from 1 to %d are read", cols, HB_MAX_COLUMNS);
    }
    const int64_t row_bytes = 4 + (int64_t)cols * layout->width,
                  promised = hb_max(stream->size, 0) / row_bytes;
    HB_TRY(hb_check_memory((double)promised * cols * (double)hb_npy_width(type)));
    *array = (hb_npy_array){.type = type, .dimensions = 2, .cols = cols};
    for (size_t got = sizeof cols; got;) {
        if (cols != array->cols) {
            return HB_FAIL(HB_BAD_INPUT, "row %" PRId64 " has %d columns, and row 1 has %" PRId64,
                           array->rows + 1, cols, array->cols);
        }
        HB_TRY(hb_array_append(stream, layout, cols, type, values));
        array->rows++;
        HB_TRY(hb_stream_read_some(stream, &cols, sizeof cols, &got));
    }
    array->values = hb_buffer_finish(values);
    return HB_OK;
}

hb_status hb_read_fvecs(hb_arena *arena, hb_stream *stream, hb_npy_type type, hb_npy_array *array) {
    return read_rows(arena, stream, &(hb_array_layout){.kind = 'f', .width = 4}, type, array);
}

hb_status hb_read_bvecs(hb_arena *arena, hb_stream *stream, hb_npy_type type, hb_npy_array *array) {
    return read_rows(arena, stream, &(hb_array_layout){.kind = 'u', .width = 1}, type, array);
}
