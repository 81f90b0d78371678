/* Which of a run's cases a paper's claim or figure is about. The run's plan holds its `papers`:
 *
 * paper     name, title, citation, note, scale, differs [text], claims [claim], figures [figure]
 * claim     id, says, measure, threshold, at, experiment [name], subject, baseline, phase, needs {},
 *           processes, differs [text]
 * figure    id, title, kind [name], experiment [name], show [selector], baseline,
 *           along, at, phase, claim [id]
 * selector  {variant, and any of experiment, threads, ranks and the parameters}
 */
#pragma once

#include "results/case.h"

/* NULL unless the run is a reproduction. */
json_t *hb_run_papers(const json_t *run);

/* The cases of the item's experiments that it shows, but for those that repeat another. */
hb_status hb_select_cases(hb_arena *arena, const json_t *cases, const json_t *paper, const json_t *item,
                          json_t **selected);

bool hb_case_matches(const json_t *record, const json_t *selector);

/* The fastest other case that matches the item's baseline and has the subject's problem, or NULL.
 * Parameters that the item's selectors name may differ. */
const json_t *hb_case_baseline(const json_t *selected, const json_t *item, const json_t *subject);

/* Rows times columns. */
double hb_case_size(const json_t *record);

/* Whether no selected case on its dataset is larger (`largest`), or smaller (`smallest`). Else true. */
bool hb_case_is_at(const json_t *selected, const json_t *record, const char *at);

/* Whether it failed for lack of memory under --device-memory. */
bool hb_case_over_cap(const json_t *record);

/* A new string: the name of the case's first experiment, which says if the data is a stand-in. */
json_t *hb_case_experiment(const json_t *record);

/* The catalogue set whose place the case's generated rows take, or NULL. */
const char *hb_case_stands_in_for(const json_t *record);
