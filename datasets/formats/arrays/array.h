/* Binary arrays: what .npy, IDX, .fvecs and .fbin files have in common. */
#pragma once

#include "datasets/formats/stream.h"

typedef enum { HB_NPY_INT32, HB_NPY_INT64, HB_NPY_FLOAT32, HB_NPY_FLOAT64 } hb_npy_type;

typedef struct {
    hb_npy_type type;
    int dimensions;     /* 1 or 2 */
    int64_t rows, cols; /* cols is 1 in one dimension */
    const void *values; /* row-major */
} hb_npy_array;

typedef struct {
    char kind; /* as in NumPy: 'i', 'u' or 'f', or for text 'S' (bytes) or 'U' (UTF-32) */
    int width; /* bytes in a value */
    bool big_endian, column_major;
    int dimensions;
    int64_t shape[32];
} hb_array_layout;

/* Reads the values that make up the rest of the stream, as `type` and in row-major order. */
hb_status hb_array_read(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout, hb_npy_type type,
                        hb_npy_array *array);

/* Appends the stream's next `count` values to a buffer of `type`. */
hb_status hb_array_append(hb_stream *stream, const hb_array_layout *layout, int64_t count, hb_npy_type type,
                          hb_buffer *values);

static inline size_t hb_npy_width(hb_npy_type type) {
    return type == HB_NPY_INT32 || type == HB_NPY_FLOAT32 ? 4 : 8;
}

/* The first axis, and the product of the others. Refuses a header's promise of more than the file holds, or
   of more than fits in memory at `value_bytes` each, before anything is allocated for it. */
hb_status hb_array_shape(const hb_stream *stream, const hb_array_layout *layout, size_t value_bytes,
                         int64_t *rows, int64_t *cols);

/* Where a column's values start in column-major order, in columns. */
int64_t hb_array_stored_column(const hb_array_layout *layout, int64_t col);

/* HB_BAD_INPUT unless the stream has ended. */
hb_status hb_array_check_end(hb_stream *stream, int64_t rows);

static inline bool hb_array_is_text(const hb_array_layout *layout) {
    return layout->kind == 'S' || layout->kind == 'U';
}
