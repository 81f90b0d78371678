/* From an array to a split's features, or to its labels if the file is for those. */
#pragma once

#include "datasets/formats/arrays/array.h"
#include "datasets/formats/source.h"

/* The values are the rest of the stream. */
hb_status hb_array_to_split(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout,
                            const hb_file *file, hb_split *split);

/* The same for a whole .fvecs or .bvecs file. */
hb_status hb_vecs_to_split(hb_arena *arena, hb_stream *stream, const hb_array_layout *layout,
                           const hb_file *file, hb_split *split);
