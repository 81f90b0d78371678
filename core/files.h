/* What the C library leaves out of handling files. */
#pragma once

#include "core/text.h"

#include <stdio.h>

/* Has the arena close an open file. */
hb_status hb_arena_own_file(hb_arena *arena, FILE *file);

/* Creates the folders above the last part of a path, which is left as it was. */
hb_status hb_make_parents(char *path);

/* A file's or a pipe's bytes to the end, or up to and with the first NUL. An empty one is HB_BAD_INPUT too.
 */
hb_status hb_read_file(hb_arena *arena, const char *path, char **text, size_t *size);

/* An existing file's absolute path without links. Any other path is returned as it is. */
const char *hb_real_path(hb_arena *arena, const char *path);

/* Refuses to write `path` if it is the same file as one of the inputs, of which any may be NULL. */
hb_status hb_spare_inputs(const char *path, hb_texts inputs);
