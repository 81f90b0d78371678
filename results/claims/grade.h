/* A claim's grade says how directly it was tested: what took the place of the paper's own. */
#pragma once

#include "results/claims/evaluate.h"

/* What a paper file can declare as substituted, ended by NULL. The last, "none", declares that nothing is. */
extern const char *const hb_substitute_names[];

/* Those that the claim and its paper declare, and those that its pairs show. Private to results/claims/. */
hb_texts hb_find_substitutes(hb_arena *arena, const hb_run_record *run, const hb_evaluation *result,
                             hb_claim_points pairs);

/* "direct", or the substitutes as in "hardware, data". */
const char *hb_grade(hb_arena *arena, const hb_evaluation *result);
