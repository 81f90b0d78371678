/* What a reader is asked to read. */
#pragma once

#include "core/embedded.h"
#include "datasets/dataset.h"
#include "datasets/split.h"

#include <strings.h>

typedef struct {
    const char *path;
    const hb_embedded *bundled;        /* if set, read in place of the path */
    const hb_dataset_request *request; /* for the options on columns and text */
    const hb_split *train;             /* when reading test rows or their labels: the training rows */
    bool labels_only;                  /* a file of labels, with no features */
} hb_file;

/* Whether an option was given, with this value. */
static inline bool hb_option_is(const char *option, const char *value) {
    return option && strcasecmp(option, value) == 0;
}
