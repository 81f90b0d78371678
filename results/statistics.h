/* Summaries of samples that assume nothing about their distribution. */
#pragma once

#include "core/base.h"

typedef struct {
    double median, least, most; /* NaN without samples */
    double low, high;           /* the median's exact 95% interval; NaN under six samples */
} hb_summary;

/* Sorts the samples. */
hb_summary hb_summarise(double *samples, int64_t count);

/* Which sample, counted from 1 at either end, bounds the median with this risk on that side. 0 if none does.
 */
int64_t hb_bounding_rank(int64_t count, double risk);

/* Whether there is an interval, and both its ends lie within this fraction of the median. */
bool hb_summary_is_within(hb_summary summary, double fraction);
