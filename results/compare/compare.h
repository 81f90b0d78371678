/* One run against another, and contenders against hetbench. docs/compare.md has the documents' fields. */
#pragma once

#include "results/json.h"

/* What `compare --json` prints. Every ratio is B's figure over A's. */
hb_status hb_compare_runs(hb_arena *arena, const json_t *a, const json_t *b, json_t **comparison);

/* [{contender, ours, measure, time}]: each contender's time over that of the tuned variant which solved the
 * same problem with the same means. */
hb_status hb_compare_contenders(hb_arena *arena, const json_t *run, json_t **pairs);
