/* Sorting doubles, none of which may be NaN. */
#pragma once

#include "core/base.h"

void hb_sort_rising(double *values, int64_t count);
void hb_sort_falling(double *values, int64_t count);
