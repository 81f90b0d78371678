/* A run from its plan to its last case. */
#pragma once

#include "harness/execute/driver.h"
#include "results/store/store.h"

typedef struct {
    hb_arena *arena;
    hb_driver driver;
    double deadline;    /* the end of --budget by hb_now, or infinity */
    bool with_ceilings; /* a new run records the machine's peak rates */
    bool resumable;     /* the run is kept in a file */
    size_t attempts;
    hb_store *store;
    hb_run_record *run;
    hb_host *host; /* this one, which need not be where a resumed run began */
} hb_sweep;

/* Adds the machine and the build to a run whose cases are prepared, and stores it in `db`. */
hb_status hb_sweep_begin(hb_sweep *sweep, const char *db, hb_run_record *run);

/* Takes up a run that was read from the sweep's store. Refuses another build, hardware, program or data. */
hb_status hb_sweep_resume(hb_sweep *sweep, hb_run_record *run);

/* Works through the pending cases until the deadline, and stores each as it ends.
 * With `paper`, it takes only those whose plan names it. */
hb_status hb_sweep_measure(hb_sweep *sweep, const char *paper);
