/* ARFF, the format of Weka and OpenML: declarations of the columns, then dense or sparse rows. */
#pragma once

#include "datasets/formats/source.h"
#include "datasets/formats/stream.h"

/* Judges by the first line that is not a comment, and consumes nothing. */
hb_status hb_is_arff(hb_stream *stream, bool *is_arff);

hb_status hb_arff_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split);
