/* Values as JSON text. This is the only place that calls Jansson. */
#pragma once

#include "core/value.h"

bool hb_is_utf8(const char *text);

/* In text that is not UTF-8, such as some paths, each byte beyond ASCII becomes '?'. All that is written as
 * JSON goes through this. */
const char *hb_as_utf8(hb_arena *arena, const char *text);

/* One line with sorted keys, whose numbers are as short as reads back exactly. */
const char *hb_json_line(hb_arena *arena, hb_value value);

/* Indented for people, as if it stood `depth` levels down in a document. No line end follows. */
hb_status hb_json_print(FILE *out, hb_value value, int depth);

/* These fail with HB_BAD_INPUT. */
hb_status hb_json_parse(hb_arena *arena, const char *text, hb_value *value);
hb_status hb_json_load(hb_arena *arena, const char *path, hb_value *value);

/* Reads one value, and for a number one byte more. `next` gives a byte, or -1 at the end. */
hb_status hb_json_read(hb_arena *arena, int (*next)(void *source), void *source, hb_value *value);

/* A reader never sees half of the file. */
hb_status hb_json_save(const char *path, hb_value value);
