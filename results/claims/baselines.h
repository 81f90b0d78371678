/* How much of a speedup is its baseline's doing: the claim's subject against weak and strong baselines. */
#pragma once

#include "results/claims/evaluate.h"

/* For a claim of a speedup, from the paper's cases: on the problems that were judged, and on the one that has
 * the most baselines. Private to results/claims/. */
hb_alternatives hb_find_alternatives(hb_arena *arena, const hb_run_record *run, const hb_evaluation *result);
