/* Two cases' figures, one over the other. Each function returns a new reference. */
#pragma once

#include "results/json.h"

/* The fields of a case that name it and sum it up. */
json_t *hb_ratio_side(const json_t *record);

/* {ratio, low, high, interval_kind, bound}, or null where the two give no ratio. A time-out gives a bound. */
json_t *hb_ratio_of_times(const json_t *above, const json_t *below);

/* The same of compute_seconds, if both ran on a device and timed their transfers apart. */
json_t *hb_ratio_of_compute(const json_t *above, const json_t *below);

/* {ratio, covers, a, b}, over what was metered alike in both; or null. */
json_t *hb_ratio_of_energy(const json_t *b, const json_t *a);

/* {cases, ratio, low, high, interval_kind}: the geometric mean of the pairs' ratios of that name, without the
 * bounds; or null. */
json_t *hb_ratio_mean(const json_t *pairs, const char *name);
