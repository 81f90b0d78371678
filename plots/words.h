/* The wording that tables and figures share. */
#pragma once

#include "results/json.h"

/* A number with its unit, returned by value so that it can be a printf argument. Empty for NaN. */
typedef struct {
    char text[64];
} hb_quantity;

hb_quantity hb_quantity_of(double value, const char *unit); /* three digits: 12.3 ms, 1250 J, 0.981× */
hb_quantity hb_quantity_range(double low, double high, const char *unit);
hb_quantity hb_quantity_bytes(double bytes);

/* Extends a JSON string, with the separator first unless the string is empty. */
void hb_words_add(json_t *words, const char *separator, const char *format, ...) HB_PRINTF(3);

/* Extends it with a value as people write one: "k=8, init=first" for an object. */
void hb_words_add_value(json_t *words, const char *separator, const json_t *value);

/* The length of the control character that `text` starts with, or 0. */
size_t hb_control_length(const char *text);

/* A new object of what a case's problem is beyond its algorithm and dataset: rows, columns, params, seed. */
json_t *hb_case_setting_of(const json_t *record);

/* A new string: the variant, and whatever tells this case from the run's others of that variant. */
json_t *hb_case_label(const json_t *cases, const json_t *record);

/* Whether a case's time is that of an acceptable answer. */
bool hb_case_counts(const json_t *record);
