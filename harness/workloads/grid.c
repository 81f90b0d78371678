#include "harness/workloads/grid.h"

#include "harness/machine/cores.h"
#include "harness/machine/host.h"
#include "results/model/record.h"

enum { MOST_CASES = 20000, DEFAULT_SEED = 1 };

hb_grid_points hb_grid(hb_arena *arena) {
    hb_grid_points points = {0};
    HB_ADD(arena, points, {0});
    return points;
}

/* Afterwards each point stands `copies` times in a row. */
static hb_status repeat_points(hb_arena *arena, hb_grid_points *points, size_t copies) {
    if (points->count * copies > MOST_CASES) {
        return HB_FAIL(HB_BAD_INPUT, "the lists multiply to more than %d cases", MOST_CASES);
    }
    hb_grid_points repeated = {0};
    for (size_t i = 0; i < points->count * copies; i++) {
        HB_ADD(arena, repeated, points->items[i / copies]);
    }
    *points = copies ? repeated : *points;
    return HB_OK;
}

hb_status hb_cross_at(hb_arena *arena, hb_grid_points *points, size_t offset, hb_values values) {
    HB_TRY(repeat_points(arena, points, values.count));
    for (size_t i = 0; values.count && i < points->count; i++) {
        *(hb_value *)((char *)&points->items[i] + offset) = values.items[i % values.count];
    }
    return HB_OK;
}

hb_status hb_cross_param(hb_arena *arena, hb_grid_points *points, hb_value param) {
    const hb_values values = hb_value_members(param);
    HB_TRY(repeat_points(arena, points, values.count));
    for (size_t i = 0; values.count && i < points->count; i++) {
        hb_values *params = &points->items[i].params;
        *params = hb_values_copy(arena, *params);
        HB_ADD(arena, *params, hb_named(param.name, values.items[i % values.count]));
    }
    return HB_OK;
}

hb_values hb_devices_of(hb_arena *arena, const hb_experiment *experiment) {
    if (!hb_setting_names(experiment, HB_SET_DEVICE, "all")) {
        return experiment->of[HB_SET_DEVICE];
    }
    hb_values devices = {0};
    for (int gpu = 0; gpu < hb_gpus_here(); gpu++) {
        HB_ADD(arena, devices, hb_integer(NULL, gpu));
    }
    return devices;
}

hb_case *hb_case_new(hb_arena *arena, const hb_experiment *experiment) {
    hb_case *one = HB_RECORD(arena, hb_case);
    one->dataset = "";
    one->seed = hb_setting_integer(experiment, HB_SET_SEED, DEFAULT_SEED);
    hb_plan *plan = &one->plan;
    plan->reps = hb_setting_integer(experiment, HB_SET_REPS, HB_NONE);
    plan->sampling_time = hb_setting_real(experiment, HB_SET_SAMPLING_TIME);
    plan->warm_up_limit = hb_setting_real(experiment, HB_SET_WARM_UP_LIMIT);
    plan->timeout = hb_setting_real(experiment, HB_SET_TIMEOUT);
    plan->tolerance = hb_setting_real(experiment, HB_SET_TOLERANCE);
    plan->cpu_watts = hb_setting_real(experiment, HB_SET_CPU_WATTS);
    plan->power_sensor = hb_setting_text(experiment, HB_SET_POWER_SENSOR);
    plan->metered = true;
    return one;
}

void hb_count_workers(const hb_grid_point *point, bool threaded, bool ranked, bool on_gpus, hb_case *one) {
    static int cores; /* reading the topology for each of thousands of cases would take seconds */
    cores = cores ? cores : hb_usable_cores();
    const int64_t threads = threaded ? point->threads.integer : 1;
    one->ranks = ranked ? point->ranks.integer : 1;
    if (!one->ranks && on_gpus) {
        one->ranks = point->device.kind ? 1 : hb_max(hb_gpus_here(), 1);
    } else if (!one->ranks) {
        one->ranks = hb_max(cores / hb_max(threads, 1), 1);
    }
    one->threads = threads ? threads : hb_max(cores / one->ranks, 1);
}
