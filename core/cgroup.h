/* The tightest limits on this process's cgroup and its parents; infinity without one.
 * `root` is what stands before /proc and /sys: "" but for tests. */
#pragma once

/* In CPUs. */
double hb_cpu_quota(const char *root);

/* In bytes. */
double hb_memory_quota(const char *root);
