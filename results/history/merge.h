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
hb_run_groups hb_runs_by_hardware(hb_arena *arena, hb_runs runs);
hb_run_groups hb_runs_by_commit(hb_arena *arena, hb_runs runs);

/* Sorts those groups as `order` has their commits. One that it lacks stays behind the group that came before
 * it. */
void hb_sort_commits(hb_run_groups commits, hb_texts order);

/* The commit of the code that a run measured: its first external program's, or else hetbench's. NULL if it is
 * not known. */
const char *hb_run_commit(const hb_run_record *run);

/* A group for each run, in the order given. */
hb_run_groups hb_runs_apart(hb_arena *arena, hb_runs runs);
