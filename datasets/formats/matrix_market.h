/* Matrix Market text: a banner, the shape, then a line for each value, with or without its row and column. */
#pragma once

#include "datasets/formats/source.h"
#include "datasets/formats/stream.h"

bool hb_is_matrix_market(const hb_stream *stream);
hb_status hb_matrix_market_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split);
