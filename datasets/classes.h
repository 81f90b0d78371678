/* From labels as they are spelled to class numbers. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/formats/buffer.h"
#include "datasets/split.h"

/* Gathers a label for each row, keeping each spelling once. */
typedef struct hb_label_list hb_label_list;

hb_status hb_label_list_new(hb_arena *arena, hb_label_list **list);
hb_status hb_label_list_add(hb_label_list *list, const char *text);

/* Adds the label only if its spelling has come before, and says whether it did. The byte after it is changed
   for a moment. */
bool hb_label_list_add_known(hb_label_list *list, char *text, size_t size);

hb_status hb_label_list_add_number(hb_label_list *list, double value);
hb_labels hb_label_list_finish(hb_label_list *list);

/* Sets the dataset's classes to those of the training rows, in order, and renumbers both splits' labels in
   place to match. Where all are numbers, 1, +1 and 1.0 are one class. */
hb_status hb_classes_assign(hb_arena *arena, const hb_labels *train, const hb_labels *test,
                            hb_dataset *dataset);

/* How many training rows each class has. */
hb_status hb_classes_count_rows(hb_arena *arena, const hb_dataset *dataset, int64_t **sizes);
