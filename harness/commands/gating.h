/* What `gate` and `bisect` share: their thresholds, and where they keep their checkouts. */
#pragma once

#include "harness/commands/measuring.h"
#include "harness/gate/gate.h"

enum {
    HB_KEY_THRESHOLD = HB_AFTER_MEASURING,
    HB_KEY_MEMORY_THRESHOLD,
    HB_KEY_ENERGY_THRESHOLD,
    HB_KEY_CHECKOUTS,
    HB_AFTER_GATING
};

/* clang-format off */
#define HB_GATING_OPTIONS \
    {"threshold", HB_KEY_THRESHOLD, "SHARE", 0, "The least slowdown that is a regression, also of a suite's metrics (5%)", 0}, \
    {"memory-threshold", HB_KEY_MEMORY_THRESHOLD, "SHARE", 0, "The least growth of peak memory that is one (10%)", 0}, \
    {"energy-threshold", HB_KEY_ENERGY_THRESHOLD, "SHARE", 0, "Gate the joules too, by this threshold", 0}, \
    {"checkouts", HB_KEY_CHECKOUTS, "DIR", 0, "Keep other commits' checkouts and builds here, for the next time", 0}, \
    {"budget", HB_KEY_BUDGET, "SECONDS", 0, "End a gate after this long, builds apart (240)", 0}, \
    HB_SCRATCH_OPTION
/* clang-format on */

typedef struct {
    hb_measuring measuring;
    const char *checkouts;
    hb_gate gate; /* with both sides as this program, and no cases */
} hb_gating;

/* Takes one of the options above, or one of hb_measuring_take's. */
hb_status hb_gating_take(void *gating, int key, const char *text);

/* As hb_measuring_open. */
hb_status hb_gating_open(hb_call *call, const hb_syntax *syntax, void *target, hb_gating *gating);
