#include "harness/commands/gating.h"

#include "harness/commands/output.h"

static const hb_thresholds default_thresholds = {.time = 0.05, .memory = 0.1};
static const double default_budget = 240;

/* A bare 5 could mean 5% or 500%, and the second would never fail. */
static hb_status read_threshold(const char *option, const char *text, double *threshold) {
    *threshold = hb_share_of(text);
    return *threshold > 0 && *threshold < (strchr(text, '%') ? 1000 : 1)
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "--%s: '%s' is not a share above 0, such as 5%% or 0.05", option,
                         text);
}

hb_status hb_gating_take(void *gating, int key, const char *text) {
    hb_gating *options = gating;
    hb_thresholds *thresholds = &options->gate.thresholds;
    switch (key) {
    case HB_KEY_THRESHOLD:
        return read_threshold("threshold", text, &thresholds->time);
    case HB_KEY_MEMORY_THRESHOLD:
        return read_threshold("memory-threshold", text, &thresholds->memory);
    case HB_KEY_ENERGY_THRESHOLD:
        return read_threshold("energy-threshold", text, &thresholds->energy);
    case HB_KEY_CHECKOUTS:
        options->checkouts = text;
        return HB_OK;
    default:
        return hb_measuring_take(&options->measuring, key, text);
    }
}

hb_status hb_gating_open(hb_call *call, const hb_syntax *syntax, void *target, hb_gating *gating) {
    hb_gate *gate = &gating->gate;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *gate = (hb_gate){.arena = &call->arena,
                      .thresholds = default_thresholds,
                      .opened = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec};
    HB_TRY(hb_measuring_open(call, syntax, target, &gating->measuring));
    const hb_driver *driver = &gating->measuring.sweep.driver;
    gate->scratch = driver->scratch;
    gate->sides[HB_BASELINE].program = gate->sides[HB_CANDIDATE].program = driver->program;
    gate->budget = isinf(gating->measuring.budget) ? default_budget : gating->measuring.budget;
    /* A checkout overwrites files, so it goes only into a folder of hetbench's own. */
    HB_TRY(gating->checkouts ? hb_own_folder("checkouts", gating->checkouts, false) : HB_OK);
    gating->checkouts = hb_or(gating->checkouts, driver->scratch);
    return HB_OK;
}
