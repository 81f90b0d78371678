/* How many threads can really run at once. */
#pragma once

#include "core/cgroup.h"

#include <sched.h>

/* The CPUs on which this process's threads may run. */
void hb_affinity(cpu_set_t *cpus);

/* How many those are, or the cgroup quota if that is less. At least 1. */
int hb_usable_cpus(void);

/* Likewise, counting the hardware threads of one core once: the default for --threads and --ranks. */
int hb_usable_cores(void);
