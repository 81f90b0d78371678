/* Data made from settings, such as blobs:rows=1e6,cols=32. It is the same on every machine. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/split.h"

/* `text` is one that hb_dataset_is_generator accepts. The request gives cols and default_rows. */
hb_status hb_generate(hb_arena *arena, const char *text, const hb_dataset_request *request, hb_split *train,
                      hb_split *test);

/* Replaces *names with a copy that ends in "blobs, noise, ...". */
hb_status hb_generator_append_names(hb_arena *arena, char **names);

typedef struct {
    int64_t rows, cols, classes, seed, test;
    double spread;    /* blobs */
    int64_t nonzeros; /* topics; -1 if not given */
} hb_generator_settings;

/* A draw's index is its row, and its step is one of these plus a count within the row. So a row depends on
   neither the threads nor the number of rows. */
enum { HB_DRAW_SHARED = 0, HB_DRAW_TRAIN = 1 << 28, HB_DRAW_TEST = 2 << 28 };

typedef struct {
    const char *name;
    const char *own_setting; /* beside those that all generators have, or NULL */
    hb_generator_settings defaults;
    int64_t most_cols;

    /* Checks and completes the own setting, and says how much memory the values will take. */
    hb_status (*prepare)(hb_generator_settings *settings, double *bytes);

    /* Gives values to a split that has its shape and labels. `stream` is HB_DRAW_TRAIN or HB_DRAW_TEST. */
    hb_status (*draw)(hb_arena *arena, const hb_generator_settings *settings, uint32_t stream,
                      hb_split *split);
} hb_generator;

extern const hb_generator hb_blobs, hb_noise, hb_topics;
