/* The `blobs` generator: Gaussian clouds of unit variance round random centres. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/split.h"

/* `text` is "blobs" or "blobs:name=value,...". The request gives cols and default_rows. */
hb_status hb_blobs_generate(hb_arena *arena, const char *text, const hb_dataset_request *request,
                            hb_split *train, hb_split *test);
