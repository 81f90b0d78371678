/* LIBSVM text: on each line a label, then index:value for the features that are not zero. */
#pragma once

#include "datasets/formats/source.h"
#include "datasets/formats/stream.h"

/* Judges by the first lines, and consumes nothing. */
hb_status hb_is_libsvm(hb_stream *stream, const hb_file *file, bool *is_libsvm);

/* The rows come sparse or dense, as hb_stays_sparse says. */
hb_status hb_libsvm_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split);
