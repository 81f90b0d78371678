/* NumPy's .npy files, for answers and converted data. */
#pragma once

#include "core/arena.h"

typedef enum { HB_NPY_INT32, HB_NPY_INT64, HB_NPY_FLOAT32, HB_NPY_FLOAT64 } hb_npy_type;

typedef struct {
    hb_npy_type type;
    int dimensions;     /* 1 or 2 */
    int64_t rows, cols; /* cols is 1 in one dimension */
    const void *values; /* row-major */
} hb_npy_array;

/* Replaces the file at `path` only once the new one is complete. */
hb_status hb_npy_write(const char *path, const hb_npy_array *array);

/* Reads an array of any numeric type, order and compression as `type`. A value that an integer type cannot
   hold is HB_BAD_INPUT; NaN and infinity stay as they are in a float type. Axes past the second are
   flattened. */
hb_status hb_npy_read(hb_arena *arena, const char *path, hb_npy_type type, hb_npy_array *array);
