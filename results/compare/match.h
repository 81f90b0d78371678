/* Which case of one run answers to which of another, and why some have no such partner. */
#pragma once

#include "results/json.h"

/* [[a, b]] from two runs' cases of one problem. No case is in two pairs. Statuses play no part. */
hb_status hb_match_cases(hb_arena *arena, const json_t *a, const json_t *b, json_t **pairs);

/* A new {cause, why} for a case of the run `side` (0 or 1) that has no ratio. `partner` is NULL where it was
 * in no pair, and `others` are the other run's cases. */
json_t *hb_match_excuse(const json_t *record, int side, const json_t *partner, const json_t *others);
