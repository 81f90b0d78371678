/* Whether other programs kept a process from its cores. The kernel tells how long each thread stood in a run
 * queue, and how long the hypervisor ran something else ("steal"). $HETBENCH_PROC stands in for /proc. */
#pragma once

#include "core/text.h"

#include <sys/types.h>

/* Running totals in seconds, at one moment. */
typedef struct {
    double time;
    double running, waiting, turns; /* of the process's threads; a turn is one stay on a core */
    double busy, stolen;            /* of the CPUs that this process may use */
    int cpus;
} hb_load;

/* The process may have exited, if it is not yet reaped. With 0 for its id, only the CPUs are read. */
hb_load hb_load_now(pid_t process);

/* Whether over a tenth of the time between two moments was lost to others. `own_seconds` is the CPU time of
 * all of the case's processes: threads that wait for one another are no disturbance. */
bool hb_kept_waiting(const hb_load *before, const hb_load *after, double own_seconds);

/* For processes whose threads cannot be watched: whether others left fewer free cores than they wanted. */
bool hb_crowded_out(const hb_load *before, const hb_load *after, double own_seconds, int64_t wanted_cores);

/* Watches the machine for a moment. Gives a warning that names the busy programs, or NULL if it is quiet. */
const char *hb_load_warning(hb_arena *arena);

#define HB_DISTURBED_WARNING                                                                                 \
    "disturbed: other programs kept it waiting for its cores, so it has no speedup: stop them (see "         \
    "`hetbench doctor`)"
