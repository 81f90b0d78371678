/* A run from its plan to its last case. Only this process writes the database. */
#pragma once

#include "harness/driver/attempt.h"
#include "results/store.h"

typedef struct {
    hb_arena *arena;
    hb_driver driver;
    double deadline;    /* the end of --budget by hb_now, or infinity */
    bool with_ceilings; /* a new run records the machine's peak rates */
    bool resumable;     /* the run is kept in a file */
    size_t attempts;
    hb_store *store;
    const char *run_id;
    json_t *host;
    json_t *cases; /* all of the run's, each with its status */
} hb_sweep;

/* Adds the machine and the build to a run whose `cases` are planned and staged, and stores it in `db`. */
hb_status hb_sweep_begin(hb_sweep *sweep, const char *db, json_t *run);

/* Takes up a run that was read from the sweep's store. Refuses another build, hardware or data. */
hb_status hb_sweep_resume(hb_sweep *sweep, json_t *run);

/* Works through the pending cases until the deadline, and stores each as it ends.
 * With `paper`, it takes only those whose plan names it. */
hb_status hb_sweep_measure(hb_sweep *sweep, const char *paper);
