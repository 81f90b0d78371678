/* Where a case runs: its threads, ranks and device, and whether this machine can run it at all. */
#pragma once

#include "harness/workloads/builtin/problem.h"
#include "harness/workloads/grid.h"

/* Starts a case's ranks, unless the user gives another. */
#define HB_DEFAULT_LAUNCHER "mpirun -n {ranks}"

hb_status hb_default_launcher_available(void);

/* As hb_variant_available, and an MPI variant needs the user's launcher or the default one. */
hb_status hb_variant_runs_here(const hb_variant *variant, bool sim, const char *launcher);

hb_status hb_place_case(hb_arena *arena, const hb_experiment *experiment, const hb_grid_point *point,
                        const hb_builtin_case *known, hb_case *one);
