/* Several runs as one: those of a machine, or of a commit. */
#pragma once

#include "results/json.h"

/* Sorts runs into groups, in the order of their first runs. A group has the shape of its newest run, with
 * `runs`, all of them from the oldest. Its cases are the newest outcome of each that was tried. */
hb_status hb_runs_by_machine(hb_arena *arena, const json_t *runs, json_t **groups);

/* The same, of a machine's `runs`. */
hb_status hb_runs_by_commit(hb_arena *arena, const json_t *runs, json_t **groups);

/* A group for each run, in the order given. */
hb_status hb_runs_apart(hb_arena *arena, const json_t *runs, json_t **groups);
