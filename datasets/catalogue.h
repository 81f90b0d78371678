/* The datasets that have names. */
#pragma once

#include "core/arena.h"

typedef struct {
    const char *name, *description, *credit;
    int64_t rows, test_rows, cols, classes;
    const char *missing; /* NULL if this machine has the set; else why not, and the fix */
} hb_catalogue_entry;

hb_status hb_catalogue_list(hb_arena *arena, const hb_catalogue_entry **entries, int *count);
