/* When two cases are the same. Runs, the gate, comparisons, claims and the history all ask here. */
#pragma once

#include "results/model/case.h"

/* Gives a case its problem_id: a hash of its workload, data, seed and the problem's parameters, in order.
 *
 * `neutral` has, for each parameter that the workload gained later, the value that behaves as it did
 * before. A parameter at that value is left out, so cases stored before it existed keep pairing.
 * Sparse rows share a data_hash with their dense twin, but their times are not comparable. */
void hb_identify_problem(hb_arena *arena, hb_case *one, hb_values neutral, bool sparse);

/* Whether two cases have one problem, apart from the parameters that `may_differ` names. */
bool hb_same_problem(const hb_case *a, const hb_case *b, hb_texts may_differ);

/* The first parameter of the problem, or "seed", in which two cases differ; else NULL. One that only one of
 * them has comes last, since it may be at its neutral value. */
const char *hb_problem_difference(const hb_case *a, const hb_case *b);

/* Whether two answers to one problem contradict each other. Those of different revisions never do, and
 * nor does a contender's, which is judged within a tolerance instead. */
bool hb_answers_differ(const hb_case *a, const hb_case *b);

/* Equal for cases with the same problem, variant, tuning and memory cap. */
const char *hb_implementation_key(hb_arena *arena, const hb_case *one);

/* Equal for those that also have the same ranks, threads and device. */
const char *hb_case_key(hb_arena *arena, const hb_case *one);

/* Groups by problem_id. A case that has none is left out. */
hb_map hb_cases_by_problem(hb_arena *arena, hb_cases cases);

/* For each case of `a`, its partner in `b` or NULL. Partners have one implementation key, and placements as
 * alike as there are; docs/compare.md has the rule. No case has two partners, and statuses play no part. */
hb_case **hb_pair_cases(hb_arena *arena, hb_cases a, hb_cases b);
