/* A program with a `format` is planned as one case, since only the built program can say which benchmarks it
 * holds. That case then gives way to one for each benchmark. */
#pragma once

#include "results/model/case.h"

/* Replaces each such case. One whose benchmarks cannot be found stays, and fails with the reason when it is
 * run. `folders` has the folder in which to ask each case's program, or is NULL for their own. */
hb_status hb_find_benchmarks(hb_arena *arena, hb_cases *cases, const char *const *folders);
