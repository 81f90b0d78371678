/* From labels as they are spelled to class numbers. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/split.h"

/* Sets the dataset's classes to those of the training rows, in order, and renumbers both splits' labels in
   place to match. Where all are numbers, 1, +1 and 1.0 are one class.
   A test label that differs from just one class in letter case alone is of that class. */
hb_status hb_classes_assign(hb_arena *arena, const hb_labels *train, const hb_labels *test,
                            hb_dataset *dataset);

/* Drops the classes that no training row has, and gives both splits renumbered copies of their labels. */
hb_status hb_classes_drop_empty(hb_arena *arena, hb_dataset *dataset);

/* How many training rows each class has. */
hb_status hb_classes_count_rows(hb_arena *arena, const hb_dataset *dataset, int64_t **sizes);
