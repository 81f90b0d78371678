/* How many threads can really run at once. */
#pragma once

#include <sched.h>

/* The CPUs on which this process's threads may run. */
void hb_affinity(cpu_set_t *cpus);

/* How many those are, or the cgroup quota if that is less. At least 1. */
int hb_usable_cpus(void);

/* Likewise, counting the hardware threads of one core once: the default for --threads and --ranks. */
int hb_usable_cores(void);

/* The tightest CPU quota on this process's cgroup and its parents, in CPUs; infinity without one.
 * `root` is what stands before /proc and /sys: "" but for tests. */
double hb_cpu_quota(const char *root);
