#include "datasets/formats/arrays/array.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { CHUNK = 4096 };

static double from_half(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
}

static inline uint64_t load(const unsigned char *bytes, int width, bool big_endian) {
    uint64_t bits = 0;
    for (int i = 0; i < width; i++) {
        bits = bits << 8 | bytes[big_endian ? i : width - 1 - i];
    }
    return bits;
}

static inline int64_t extend_sign(uint64_t bits, int width) {
    return (int64_t)(bits << (64 - 8 * width)) >> (64 - 8 * width);
}

static inline double to_real(const hb_array_layout *layout, uint64_t bits) {
    if (layout->kind != 'f') {
        return layout->kind == 'u' ? (double)bits : (double)extend_sign(bits, layout->width);
    }
    const union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {bits};
    return layout->width == 8 ? value.wide : layout->width == 4 ? value.narrow : from_half(bits);
}

/* Integers do not pass through a double, which would round the largest. */
static hb_status to_integer(const hb_array_layout *layout, uint64_t bits, hb_npy_type type, int64_t *value) {
    const double real = to_real(layout, bits);
    const bool fits = layout->kind == 'f' ? real == trunc(real) && fabs(real) < 0x1p63
                                          : layout->kind == 'i' || bits <= INT64_MAX;
    if (!fits || (type == HB_NPY_INT32 && (real < INT32_MIN || real > INT32_MAX))) {
        return HB_FAIL(HB_BAD_INPUT, "%.17g is not an integer of %zu bits", real, 8 * hb_npy_width(type));
    }
    *value = layout->kind == 'f'   ? (int64_t)real
             : layout->kind == 'i' ? extend_sign(bits, layout->width)
                                   : (int64_t)bits;
    return HB_OK;
}

static hb_status convert(const hb_array_layout *layout, const unsigned char *bytes, int64_t count,
                         hb_npy_type type, void *values) {
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = load(bytes + i * layout->width, layout->width, layout->big_endian);
        if (type == HB_NPY_FLOAT32) {
            ((float *)values)[i] = (float)to_real(layout, bits);
        } else if (type == HB_NPY_FLOAT64) {
            ((double *)values)[i] = to_real(layout, bits);
        } else {
            int64_t whole;
            HB_TRY(to_integer(layout, bits, type, &whole));
            memcpy((char *)values + i * hb_npy_width(type), &whole, hb_npy_width(type));
        }
    }
    return HB_OK;
}

hb_status hb_array_append(hb_stream *stream, const hb_array_layout *layout, int64_t count, hb_npy_type type,
                          hb_buffer *values) {
    const char kind = type == HB_NPY_INT32 || type == HB_NPY_INT64 ? 'i' : 'f';
    const bool as_stored =
        layout->kind == kind && (size_t)layout->width == hb_npy_width(type) && !layout->big_endian;
    for (; count > 0; count -= CHUNK) {
        unsigned char bytes[CHUNK * 8];
        const int64_t chunk = hb_min(count, CHUNK);
        HB_TRY(hb_buffer_reserve(values, chunk * hb_npy_width(type)));
        void *end = values->bytes + values->size;
        HB_TRY(hb_stream_read(stream, as_stored ? end : bytes, chunk * layout->width));
        if (!as_stored) {
            HB_TRY(convert(layout, bytes, chunk, type, end));
        }
        values->size += chunk * hb_npy_width(type);
    }
    return HB_OK;
}

/* In column-major order the first axis varies fastest, so a column's place has its indices reversed. */
int64_t hb_array_stored_column(const hb_array_layout *layout, int64_t col) {
    int64_t stored = 0;
    for (int axis = layout->dimensions - 1; axis > 0; axis--) {
        stored = stored * layout->shape[axis] + col % layout->shape[axis];
        col /= layout->shape[axis];
    }
    return stored;
}

static hb_status transpose(hb_arena *arena, const hb_array_layout *layout, hb_npy_array *array) {
    const size_t width = hb_npy_width(array->type);
    char *values;
    HB_TRY(hb_arena_alloc(arena, array->rows * array->cols, width, &values));
    for (int64_t first = 0; first < array->rows; first += 256) {
        for (int64_t col = 0; col < array->cols; col++) {
            const char *column =
                (const char *)array->values + hb_array_stored_column(layout, col) * array->rows * width;
            for (int64_t row = first; row < hb_min(first + 256, array->rows); row++) {
                memcpy(values + (row * array->cols + col) * width, column + row * width, width);
            }
        }
    }
    array->values = values;
    return HB_OK;
}

hb_status hb_array_shape(const hb_stream *stream, const hb_array_layout *layout, size_t value_bytes,
                         int64_t *rows, int64_t *cols) {
    double count = 1, extent = 1;
    for (int axis = 0; axis < layout->dimensions; axis++) {
        count *= (double)layout->shape[axis];
        extent *= (double)hb_max(layout->shape[axis], 1);
    }
    if (stream->size >= 0 && count * layout->width > (double)(stream->size - stream->position)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the file is cut off: its header promises %.17g bytes, and %" PRId64 " follow",
                       count * layout->width, stream->size - stream->position);
    }
    HB_TRY(hb_check_memory(extent * (double)value_bytes));
    *rows = layout->dimensions ? layout->shape[0] : 1;
    *cols = 1;
    for (int axis = 1; axis < layout->dimensions; axis++) {
        *cols *= layout->shape[axis];
    }
    return HB_OK;
}

hb_status hb_array_check_end(hb_stream *stream, int64_t rows) {
    char spare;
    size_t got;
    HB_TRY(hb_stream_read_some(stream, &spare, 1, &got));
    return got ? HB_FAIL(HB_BAD_INPUT, "the file goes on after the %" PRId64 " rows that its header promises",
                         rows)
               : HB_OK;
}

hb_status hb_array_read(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout, hb_npy_type type,
                        hb_npy_array *array) {
    if (hb_array_is_text(layout)) {
        return HB_FAIL(HB_BAD_INPUT, "the array holds text, which only labels may be");
    }
    *array = (hb_npy_array){type, .dimensions = layout->dimensions > 1 ? 2 : 1};
    HB_TRY(hb_array_shape(stream, layout, hb_npy_width(type) * (layout->column_major ? 2 : 1), &array->rows,
                          &array->cols));
    HB_SCOPED_ARENA(scratch);
    hb_buffer *values;
    HB_TRY(hb_buffer_new(layout->column_major ? &scratch : arena, &values));
    HB_TRY(hb_array_append(stream, layout, array->rows * array->cols, type, values));
    HB_TRY(hb_array_check_end(stream, array->rows));
    array->values = hb_buffer_finish(values);
    return layout->column_major ? transpose(arena, layout, array) : HB_OK;
}
