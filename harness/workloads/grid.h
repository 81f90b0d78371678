/* The combinations of an experiment's lists, from which each kind of workload makes its cases. */
#pragma once

#include "harness/suites/settings.h"
#include "results/model/case.h"

/* One choice from each list. A value is null where its list was empty or was not crossed. */
typedef struct {
    hb_value data, cols, rows, variant, ranks, threads, device;
    hb_values params; /* as they were typed */
} hb_grid_point;

typedef HB_LIST(hb_grid_point) hb_grid_points;

/* A grid of one point, with nothing chosen. */
hb_grid_points hb_grid(hb_arena *arena);

/* Each gives every point so far each of the values, if there are any. */
hb_status hb_cross_at(hb_arena *arena, hb_grid_points *points, size_t offset, hb_values values);
#define HB_CROSS(arena, points, member, values)                                                              \
    hb_cross_at(arena, points, offsetof(hb_grid_point, member), values)
hb_status hb_cross_param(hb_arena *arena, hb_grid_points *points, hb_value param);

/* The experiment's devices, with `all` as the number of each GPU. */
hb_values hb_devices_of(hb_arena *arena, const hb_experiment *experiment);

/* A pending case with the experiment's seed, and its settings for sampling and metering. */
hb_case *hb_case_new(hb_arena *arena, const hb_experiment *experiment);

/* Sets the threads and ranks: the point's own, else as many as fill the GPUs or the cores. */
void hb_count_workers(const hb_grid_point *point, bool threaded, bool ranked, bool on_gpus, hb_case *one);
