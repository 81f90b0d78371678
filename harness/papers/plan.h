/* The cases of a reproduction. Besides what harness/plan/cases.h lists, their plans hold:
 *   paper      its name
 *   metered    whether to measure energy, which takes seconds: only for a figure or claim of energy
 * and, for a case that is measured again to judge a claim:
 *   repeats    the first case's id
 *   processes  how many fresh ones
 *   verified   what the first case's check found, and the hash of the answer that it checked
 */
#pragma once

#include "harness/driver/sweep.h"

/* Plans and stages the papers' experiments under the command line's settings, and takes the experiments
 * out of the papers. Refuses a claim or figure that the cases cannot serve. */
hb_status hb_papers_plan(hb_arena *arena, const char *scratch, json_t *papers, const json_t *settings,
                         json_t **cases);

/* Once a paper has no pending case, adds the repeats that its claims call for. */
hb_status hb_paper_add_repeats(hb_sweep *sweep, const json_t *paper);
