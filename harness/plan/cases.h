/* From experiments to cases that are ready to measure. */
#pragma once

#include "harness/suites/settings.h"
#include "results/model/case.h"

/* Every combination, once. A case that cannot run here is skipped, with the reason. Nothing is run or loaded.
 */
hb_status hb_plan_cases(hb_arena *arena, hb_experiments experiments, hb_cases *cases);

/* The one case that these settings make. `why_one` opens the message if they make more. */
hb_status hb_plan_one_case(hb_arena *arena, hb_experiment *settings, const char *why_one, hb_case **one);

/* Stages the data, and checks the meters. */
hb_status hb_stage_cases(hb_arena *arena, const char *scratch, hb_cases cases);

/* Runs the experiments' builds, finds the programs' benchmarks, notes which code each case measures, and
 * stages the cases. */
hb_status hb_prepare_cases(hb_arena *arena, const char *scratch, hb_experiments experiments, hb_cases *cases);

/* The same for the cases of an earlier start of a run, which must find the same code and data. */
hb_status hb_prepare_again(hb_arena *arena, const char *scratch, hb_cases cases);
