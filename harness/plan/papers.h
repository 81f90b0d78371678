/* The cases of a reproduction. Only those that a claim or a figure of energy needs are metered, since that
 * takes seconds. */
#pragma once

#include "harness/papers/paper.h"
#include "results/model/run.h"

/* Plans and prepares the papers' experiments under the command line's settings. Refuses a claim or figure
 * that the cases cannot serve. */
hb_status hb_plan_papers(hb_arena *arena, const char *scratch, hb_paper_suites papers,
                         const hb_experiment *options, hb_cases *cases);

/* Once a paper has no pending case: the cases that its claims want measured again, in fresh processes. */
hb_status hb_plan_repeats(hb_arena *arena, const char *scratch, const hb_run_record *run,
                          const hb_paper *paper, hb_cases *repeats);
