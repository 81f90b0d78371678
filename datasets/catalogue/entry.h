/* One dataset of a catalogue. */
#pragma once

#include "core/base.h"

typedef struct hb_catalogue_entry {
    const char *name, *description, *credit;
    int64_t rows, test_rows, cols, classes;
    const char *missing; /* NULL if this machine has the set; else why not, and the fix */

    const char *data, *labels, *test, *test_labels; /* file names; all but data may be NULL */
    int64_t label_index;                            /* these five are as in an hb_dataset_request */
    const char *ignore_columns, *header, *decimal, *encoding;
    const char *folder, *package;
    const char *source; /* the address of a folder. A set with neither `source` nor `folder` is compiled in */
    const char *archive;  /* the one file there that holds the others, or NULL */
    const char *hash;     /* see hb_dataset_hash; or NULL */
    const char *stand_in; /* a generator, without its shape; or NULL */
} hb_catalogue_entry;
