/* The cases of an experiment on users' programs. See docs/programs.md. */
#pragma once

#include "harness/suites/settings.h"
#include "results/model/case.h"

/* Appends a case for each program and each combination of the lists that it uses. Nothing is run. */
hb_status hb_plan_programs(hb_arena *arena, const hb_experiment *experiment, hb_cases *cases);
