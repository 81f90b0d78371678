/* Short names for cases and problems. Each says only what tells one from the others around it. */
#pragma once

#include "results/model/case.h"

/* What a case's problem is beyond its workload and dataset: rows, columns, parameters and seed. */
hb_values hb_case_setting(hb_arena *arena, const hb_case *one);

/* "kmeans on iris", or the workload alone if it has no data. */
const char *hb_case_subject(hb_arena *arena, const hb_case *one);

/* "2500 × 54", or the setting of a case without data. */
const char *hb_case_extent(hb_arena *arena, const hb_case *one);

/* What varies among some cases, worked out once so that naming each takes no search. */
typedef struct hb_surroundings hb_surroundings;

const hb_surroundings *hb_survey(hb_arena *arena, hb_cases cases);

/* The variant, and what tells this case from the others of that variant. `among` may be NULL. */
const char *hb_case_label(hb_arena *arena, const hb_surroundings *among, const hb_case *one);

/* The labels of two cases that are compared: one, or both if they differ. */
const char *hb_pair_label(hb_arena *arena, const hb_case *a, const hb_case *b);

/* "svm blobs 2500×54", and what else tells the case's problem from the others. It fits in a table's cell. */
const char *hb_problem_name(hb_arena *arena, const hb_surroundings *among, const hb_case *one);

/* "kmeans single", and what tells the case from all the others. */
const char *hb_case_name(hb_arena *arena, const hb_surroundings *among, const hb_case *one);

/* The name of its first experiment, which says if the data is generated in place of a catalogue set. */
const char *hb_case_experiment(hb_arena *arena, const hb_case *one);
