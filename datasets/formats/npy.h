/* NumPy's .npy files, for answers and converted data. */
#pragma once

#include "datasets/formats/arrays/array.h"

/* Replaces the file at `path` only once the new one is complete. */
hb_status hb_npy_write(const char *path, const hb_npy_array *array);

/* Reads an array of any numeric type, order and compression as `type`. A value that an integer type cannot
   hold is HB_BAD_INPUT; NaN and infinity stay as they are in a float type. Axes past the second are
   flattened. */
hb_status hb_npy_read(hb_arena *arena, const char *path, hb_npy_type type, hb_npy_array *array);

bool hb_is_npy(const hb_stream *stream);

/* Leaves the stream at the values. */
hb_status hb_npy_read_header(hb_stream *stream, hb_array_layout *layout);

/* hb_npy_read for a stream. */
hb_status hb_read_npy(hb_arena *arena, hb_stream *stream, hb_npy_type type, hb_npy_array *array);
