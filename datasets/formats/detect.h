/* Finds a stream's format, and reads it. */
#pragma once

#include "datasets/formats/source.h"
#include "datasets/formats/stream.h"

/* `name` is that of the file or of an archive's member, for the formats that have no signature. */
hb_status hb_detect_and_read(hb_arena *arena, hb_stream *stream, const char *name, const hb_file *file,
                             hb_split *split);
