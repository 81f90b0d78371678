/* Reads one file of any format. */
#pragma once

#include "core/embedded.h"
#include "datasets/dataset.h"
#include "datasets/split.h"

typedef struct {
    const char *path;
    const hb_embedded *bundled;        /* if set, read in place of the path */
    const hb_dataset_request *request; /* for the choice of columns */
    const hb_split *train;             /* when reading test rows: the rows they must match */
    bool labels_only;                  /* a file of labels, with no features */
} hb_file;

/* Messages start with the path. */
hb_status hb_file_read(hb_arena *arena, const hb_file *file, hb_split *split);

/* Gives the split the labels in the file at `path`. */
hb_status hb_file_read_labels(hb_arena *arena, const char *path, hb_split *split);
