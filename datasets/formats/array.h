/* Binary arrays: what .npy, IDX, .fvecs and .bvecs files have in common. */
#pragma once

#include "datasets/formats/npy.h"
#include "datasets/formats/stream.h"

typedef struct {
    char kind; /* 'i', 'u' or 'f', as in NumPy */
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

/* Each reads a whole file of its format. */
bool hb_is_npy(const hb_stream *stream);
hb_status hb_read_npy(hb_arena *arena, hb_stream *stream, hb_npy_type type, hb_npy_array *array);
bool hb_is_idx(const hb_stream *stream);
hb_status hb_read_idx(hb_arena *arena, hb_stream *stream, hb_npy_type type, hb_npy_array *array);
hb_status hb_read_fvecs(hb_arena *arena, hb_stream *stream, hb_npy_type type, hb_npy_array *array);
hb_status hb_read_bvecs(hb_arena *arena, hb_stream *stream, hb_npy_type type, hb_npy_array *array);
