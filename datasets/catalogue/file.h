/* The text of a catalogue. Each function adds hb_catalogue_entry items, replacing any of the same name. */
#pragma once

#include "datasets/formats/buffer.h"

hb_status hb_catalogue_add_text(hb_arena *arena, const char *text, hb_buffer *entries);

/* A user's catalogue, whose sets have a source or lie in a folder, by default the catalogue's own. */
hb_status hb_catalogue_add_file(hb_arena *arena, const char *path, hb_buffer *entries);
