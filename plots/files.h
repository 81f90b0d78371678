/* The files of a report. */
#pragma once

#include "core/arena.h"

#include <stdio.h>

/* A stream into memory that the arena owns. `text` is current after each fflush. */
typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} hb_draft;

hb_status hb_draft_open(hb_arena *arena, hb_draft **draft);

/* Writes the draft as FOLDER/NAMEEXTENSION. */
hb_status hb_draft_save(hb_draft *draft, const char *folder, const char *name, const char *extension);

/* The text of FOLDER/NAMEEXTENSION. */
hb_status hb_text_load(hb_arena *arena, const char *folder, const char *name, const char *extension,
                       char **text);
