/* A fixed number of timed runs, for hetbench's own worker. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

/* Does the work once, and says how long the part that counts took. */
typedef hb_status hb_timed_work(void *context, double *seconds);

/* Has Google Benchmark make `count` repetitions with manual time, and gives the time it reports for each.
 * After a failure the work is not called again. */
hb_status hb_benchmark_repeat(hb_timed_work *work, void *context, int count, double *seconds);

HB_END_C
