/* The formats of nearest-neighbour benchmarks. In .fvecs and .bvecs, each row is its length as an int32, then
 * floats or bytes. In .fbin, .u8bin and .i8bin, the numbers of rows and columns come once, as uint32. */
#include "datasets/formats/arrays/readers.h"
#include "datasets/split.h"

#include <inttypes.h>

hb_status hb_vecs_read(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout, hb_npy_type type,
                       hb_npy_array *array) {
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

hb_status hb_bin_read_header(hb_stream *stream, hb_array_layout *layout) {
    uint32_t shape[2];
    HB_TRY(hb_stream_read(stream, shape, sizeof shape));
    layout->dimensions = 2;
    layout->shape[0] = shape[0];
    layout->shape[1] = shape[1];
    return HB_OK;
}
