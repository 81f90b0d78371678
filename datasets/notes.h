/* What the user is told about a dataset that has just been loaded. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/split.h"

hb_status hb_notes_write(hb_arena *arena, const hb_dataset_request *request, const hb_split *train,
                         const hb_split *test, hb_dataset *dataset);
