/* Gathers a label for each row, keeping each spelling once. */
#pragma once

#include "core/number.h"
#include "datasets/split.h"

typedef struct hb_label_list hb_label_list;

hb_status hb_label_list_new(hb_arena *arena, hb_label_list **list);
hb_status hb_label_list_add(hb_label_list *list, const char *text);

/* Adds the label only if its spelling has come before, and says whether it did. The byte after it is changed
   for a moment. */
bool hb_label_list_add_known(hb_label_list *list, char *text, size_t size);

hb_status hb_label_list_add_number(hb_label_list *list, double value);
hb_labels hb_label_list_finish(hb_label_list *list);

/* The one spelling of a number, whatever the sign of a zero or a NaN. */
void hb_label_spell(double value, char text[HB_REAL_TEXT]);
