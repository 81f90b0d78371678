/* The cases of an experiment on the built-in algorithms, contenders included. */
#pragma once

#include "harness/suites/settings.h"
#include "results/model/case.h"

/* Appends every combination. A case whose variant cannot run here is skipped, with the reason.
 * The fields that depend on the data are left to hb_stage_data. */
hb_status hb_plan_algorithms(hb_arena *arena, const hb_experiment *experiment, hb_cases *cases);

/* The source of the rows that these settings name. */
hb_source hb_source_of(hb_arena *arena, const hb_experiment *experiment, const char *data);
