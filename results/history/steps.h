/* Finds where a series of measurements changes its level for good. */
#pragma once

#include "core/list.h"

typedef HB_LIST(size_t) hb_steps;

/* The position of the first value after each step, in rising order. The values are above 0.
 * A lone spike is no step, so the newest value alone never makes one. */
hb_steps hb_find_steps(hb_arena *arena, hb_reals values);
