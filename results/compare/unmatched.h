/* Why a case of one run has no ratio to any of another. Private to results/compare/. */
#pragma once

#include "results/compare/compare.h"

/* A run's cases, grouped in the ways in which the other run's are looked for. */
typedef struct {
    hb_cases cases;
    hb_map by_problem, by_implementation, by_variant, by_data, by_data_name;
} hb_case_index;

hb_case_index hb_index_cases(hb_arena *arena, hb_cases cases);

/* `partner` is NULL where the case was in no pair. */
hb_unmatched hb_explain_unmatched(hb_arena *arena, const hb_case *one, bool of_b, const hb_case *partner,
                                  const hb_case_index *others);
