/* The wording that tables and figures share. */
#pragma once

#include "results/case.h"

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

/* A new string: its median, or how long it had run when it timed out. */
json_t *hb_case_time(const json_t *record);

/* Extends a JSON string with the case's error, if it is a contender's. */
void hb_words_add_error(json_t *words, const json_t *record);

/* A new string, short enough for a cell: "svm blobs 2500×54", and what else tells the record's problem from
 * those of the other cases. */
json_t *hb_problem_name(const json_t *cases, const json_t *record);

/* New strings for a ratio of results/compare/ratios.h: "at least 2.10×", and "1.87–2.17 within-process". */
json_t *hb_ratio_words(const json_t *ratio);
json_t *hb_ratio_interval(const json_t *ratio);

/* A new string: the start of a run's commit, with a + if the sources had been edited. */
json_t *hb_commit_name(const json_t *run);

/* A new string for a geometric mean, with its count and interval; empty without one. */
json_t *hb_mean_words(const json_t *mean);
