/* The array formats other than .npy. A function that reads a header leaves the stream at the values. */
#pragma once

#include "datasets/formats/arrays/array.h"

bool hb_is_idx(const hb_stream *stream);
hb_status hb_idx_read_header(hb_stream *stream, hb_array_layout *layout);

/* For .fbin and its kin. The layout comes with the values' kind and width, which only the file's name shows.
 */
hb_status hb_bin_read_header(hb_stream *stream, hb_array_layout *layout);

/* Reads a whole .fvecs or .bvecs file, whose values are likewise of the layout's kind and width. */
hb_status hb_vecs_read(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout, hb_npy_type type,
                       hb_npy_array *array);
