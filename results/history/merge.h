/* Several runs as one: those of a machine, or of a commit. */
#pragma once

#include "results/model/run.h"

typedef struct {
    hb_run_record merged; /* the newest run, with the newest outcome of each case that any of them tried */
    hb_runs runs;         /* all of them, from the oldest */
    const char *name;     /* for the caller to set */
} hb_run_group;

typedef HB_LIST(hb_run_group *) hb_run_groups;

/* Each sorts runs into groups, in the order of their first runs. */
hb_run_groups hb_runs_by_machine(hb_arena *arena, hb_runs runs);
hb_run_groups hb_runs_by_commit(hb_arena *arena, hb_runs runs);

/* A group for each run, in the order given. */
hb_run_groups hb_runs_apart(hb_arena *arena, hb_runs runs);
