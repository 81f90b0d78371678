/* From experiments to cases, in the shape of results/store.h. A case's `plan` tells its worker the rest:
 *   source       what to load: data, cols, default_rows, last-column and the data options
 *   rows         the size of the sample, unless it is all the rows
 *   normalize    standard or minmax, unless the rows are taken as they are
 *   gpu, sim     the device, unless each rank picks its own
 *   experiments  the names of those that share the case
 *   launcher, reps, sampling-time, warm-up-limit, timeout, cpu-watts, power-sensor, tolerance:
 *                as the experiment had them
 *
 * A paper's cases have more: see harness/papers/plan.h.
 */
#pragma once

#include "harness/json.h"

/* Every combination, once. A case whose variant cannot run here is `skipped`, with the reason.
 * The fields that depend on the data are left to hb_stage_data. */
hb_status hb_plan_cases(hb_arena *arena, const json_t *experiments, json_t **cases);
