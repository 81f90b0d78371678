/* Float32 keeps seven digits, too few for time stamps or map positions, whose values differ only in their
 * last ones. Such a column gets an origin: a number near its values, which is subtracted before they are
 * rounded. Distances between rows do not change. */
#pragma once

#include "core/base.h"

typedef struct {
    double origin; /* 0 for a column that float32 holds well enough */
    bool merged;   /* even so, float32 makes many of its different values equal */
} hb_origin_choice;

/* Judges a column by a sample of its values, which it sorts. `partial` says that the file has more rows than
   the sample was drawn from. */
hb_origin_choice hb_origin_choose(double *values, int64_t count, bool partial);

/* Whether two values differ by more than the arithmetic that made them could explain. */
bool hb_values_differ(double a, double b);
