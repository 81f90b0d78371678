/* Files compiled into the program by CMake's hb_embed. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; /* the file's base name; NULL ends a table */
    const char *text; /* followed by a NUL, which size leaves out */
    size_t size;
} hb_embedded;

/* The table's file of that name, or NULL. */
const hb_embedded *hb_embedded_find(const hb_embedded *table, const char *name);
