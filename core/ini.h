/* INI files, whose values are read whole: a line has no length limit, and a comment needs a line of its own.
 */
#pragma once

#include "core/arena.h"

/* Names and values point into the text. Keys are in small letters. */
typedef struct {
    void *context;
    hb_status (*section)(void *context, const char *name);
    hb_status (*pair)(void *context, const char *key, char *value);
} hb_ini_handler;

/* Cuts up the text. *line is the number of the line being read, and stays at that of the first failure. */
hb_status hb_ini_parse(char *text, const hb_ini_handler *handler, int *line);

/* A file's text. HB_UNAVAILABLE, with the system's words alone, if it does not open. */
hb_status hb_ini_load(hb_arena *arena, const char *path, char **text);
