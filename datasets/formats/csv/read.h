/* Tables of delimited text. */
#pragma once

#include "datasets/formats/source.h"
#include "datasets/formats/stream.h"

hb_status hb_csv_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split);
