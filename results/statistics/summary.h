/* Summaries of samples that assume nothing about their distribution. */
#pragma once

#include "core/list.h"

enum { HB_FEWEST_FOR_INTERVAL = 6 };

typedef struct {
    double median, least, most; /* NaN without samples */
    double low, high;           /* the median's 95% interval; NaN under six samples */
} hb_summary;

/* For independent samples, which it sorts. The interval is exact. */
hb_summary hb_summarise(double *samples, int64_t count);

/* For samples in the order in which they were taken, where each may resemble the one before. The interval is
 * wider by as much as that calls for. `one_process` says that they all come from one. */
hb_summary hb_summarise_series(hb_reals series, bool one_process);

/* Which sample, counted from 1 at either end, bounds the median with this risk on that side. 0 if none does.
 */
int64_t hb_bounding_rank(int64_t count, double risk);

/* Whether there is an interval, and both its ends lie within this fraction of the median. */
bool hb_summary_is_within(hb_summary summary, double fraction);
