/* What the kernel counted of a process, as metrics. */
#pragma once

#include "results/model/case.h"

#include <sys/resource.h>

double hb_cpu_seconds(const struct rusage *usage);

/* Appends a metric to an outcome, unless the value is NaN. */
void hb_add_metric(hb_arena *arena, hb_outcome *outcome, const char *name, const char *unit, double value);

/* Appends the CPU time, page faults and context switches of each of `runs` between two readings. */
void hb_add_usage(hb_arena *arena, hb_outcome *outcome, const struct rusage *before,
                  const struct rusage *after, double runs);
