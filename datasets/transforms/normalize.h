/* Shifts and scales each column, by figures from the training rows alone, or scales each row. */
#pragma once

#include "datasets/dataset.h"

#define HB_NORMALIZE_CHOICES "standard|minmax|unit|none"
#define HB_NORMALIZE_HELP                                                                                    \
    "Give the training rows' columns mean 0 and variance 1, or the range 0 to 1; or give each row length 1"

typedef enum {
    HB_NORMALIZE_NONE,
    HB_NORMALIZE_STANDARD,
    HB_NORMALIZE_MINMAX,
    HB_NORMALIZE_UNIT
} hb_normalization;

hb_status hb_normalization_find(const char *name, hb_normalization *normalization);

/* Gives a sample of `whole` new rows, and a name that says so.
 * A shift would fill sparse rows. They become dense if `whole` is small, so that all its samples are treated
 * alike. Otherwise they are only scaled, and the sample gains a note. */
hb_status hb_dataset_normalize(hb_arena *arena, hb_normalization normalization, const hb_dataset *whole,
                               hb_dataset *sample);
