/* The datasets that have names. */
#pragma once

#include "core/stand_in.h"
#include "datasets/catalogue/entry.h"
#include "datasets/dataset.h"
#include "datasets/split.h"

enum { HB_CATALOGUE_FILES = 4 };

/* The built-in entries, and those of the file that HETBENCH_CATALOGUE names. */
hb_status hb_catalogue_list(hb_arena *arena, const hb_catalogue_entry **entries, int *count);

/* NULL where there is none of that name. */
hb_status hb_catalogue_find(hb_arena *arena, const char *name, const hb_catalogue_entry **entry);

/* The folder that holds a folder for each downloaded set. It need not exist. */
hb_status hb_catalogue_cache(hb_arena *arena, char **cache);

/* Lists the entry's files, each once, and returns their number. */
int hb_catalogue_files(const hb_catalogue_entry *entry, const char *names[HB_CATALOGUE_FILES]);

/* Points the entry's folder at the first that has all its files, or sets `missing`. Listing does this. */
hb_status hb_catalogue_locate(hb_arena *arena, hb_catalogue_entry *entry);

/* HB_UNAVAILABLE if the entry is missing. */
hb_status hb_catalogue_read(hb_arena *arena, const hb_catalogue_entry *entry, hb_split *train,
                            hb_split *test);

/* Reading checks each file's shape. This checks the width, classes and hash of them together. */
hb_status hb_catalogue_check(const hb_catalogue_entry *entry, const hb_dataset *dataset);

/* For `stand-in:NAME`, the generator of that many rows, or with 0 of the set's own number. Else `data`
 * itself. */
hb_status hb_catalogue_generator(hb_arena *arena, const char *data, int64_t rows, const char **generator);
