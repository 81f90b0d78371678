/* The datasets that have names. */
#pragma once

#include "datasets/split.h"

typedef struct {
    const char *name, *description, *credit;
    int64_t rows, test_rows, cols, classes;
    const char *missing; /* NULL if this machine has the set; else why not, and the fix */

    const char *data, *labels, *test, *test_labels; /* file names; all but data may be NULL */
    const char *folder, *package;                   /* NULL for a set that is compiled in */
} hb_catalogue_entry;

hb_status hb_catalogue_list(hb_arena *arena, const hb_catalogue_entry **entries, int *count);

/* Points the entry's folder at the first that has all its files, or sets `missing`. Listing does this. */
hb_status hb_catalogue_locate(hb_arena *arena, hb_catalogue_entry *entry);

/* HB_UNAVAILABLE if the entry is missing. */
hb_status hb_catalogue_read(hb_arena *arena, const hb_catalogue_entry *entry, hb_split *train,
                            hb_split *test);
