/* What the C library leaves out of handling files. */
#pragma once

#include "core/arena.h"

#include <stdio.h>

/* Has the arena close an open file. */
hb_status hb_arena_own_file(hb_arena *arena, FILE *file);

/* Creates the folders above the last part of a path, which is left as it was. */
hb_status hb_make_parents(char *path);
