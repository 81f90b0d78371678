/* Data made from settings, such as blobs:rows=1e6,cols=32. It is the same on every machine. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/split.h"

/* `text` is one that hb_dataset_is_generator accepts. The request gives cols and default_rows. */
hb_status hb_generate(hb_arena *arena, const char *text, const hb_dataset_request *request, hb_split *train,
                      hb_split *test);

/* Replaces *names with a copy that ends in "blobs, noise, ...". */
hb_status hb_generator_append_names(hb_arena *arena, char **names);
