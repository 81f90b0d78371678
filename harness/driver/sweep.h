/* A run from its plan to its last case. Only this process writes the database. */
#pragma once

#include "harness/driver/attempt.h"
#include "results/store.h"

typedef struct {
    hb_arena *arena;
    hb_driver driver;
    double deadline; /* the end of --budget by hb_now, or infinity */
    hb_store *store;
    const char *run_id;
    json_t *host;
    json_t *cases; /* all of the run's, each with its status */
} hb_sweep;

/* Stages the data of the run's planned `cases`, adds the machine and the build, and stores it in `db`. */
hb_status hb_sweep_begin(hb_sweep *sweep, const char *db, json_t *run);

/* Takes up a run that was read from the sweep's store. Refuses another build, hardware or data. */
hb_status hb_sweep_resume(hb_sweep *sweep, json_t *run);

/* Works through the pending cases until the deadline, and stores each as it ends. */
hb_status hb_sweep_measure(hb_sweep *sweep);
