/* What makes cases alike, and which of a run's cases stand. */
#pragma once

#include "results/json.h"

/* Whether a case's time is that of an acceptable answer. */
bool hb_case_counts(const json_t *record);

/* The parameter that picks its implementation, or "". */
const char *hb_case_design(const json_t *record);

/* Whether it was given a GPU or an OpenCL device. */
bool hb_case_is_on_device(const json_t *record);

/* Whether two records agree in a field, which both may lack. */
bool hb_cases_agree(const json_t *one, const json_t *other, const char *name);

/* Its dataset without a folder or a generator's settings, as a length and a start for "%.*s". */
int hb_case_dataset_stem(const json_t *record, const char **start);

/* The driver's host, or NULL. */
const json_t *hb_run_host(const json_t *run);

/* The case that repeats this one in fresh processes, or NULL. */
const json_t *hb_case_repeat(const json_t *cases, const json_t *record);

/* A run's cases, but that of a case and its repeat in fresh processes only one is kept: the repeat, once it
 * has ended. */
hb_status hb_cases_standing(hb_arena *arena, const json_t *run, json_t **cases);

/* Appends the item to the array of that name in `groups`, which is made if need be. */
void hb_group_add(json_t *groups, const char *name, const json_t *item);

/* {problem_id: [case]}, in order. A case that has no problem_id is left out. */
hb_status hb_cases_by_problem(hb_arena *arena, const json_t *cases, json_t **problems);
