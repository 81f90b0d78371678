/* --calibrate: what gates of a build against itself say about this machine. */
#pragma once

#include "harness/gate/gate.h"

typedef struct {
    int64_t gates, false_alarms;
    double false_alarm_rate,
        smallest_slowdown; /* in gates replayed on the pairs; NaN where there were too few */
    const char *run_id;    /* under which it is stored, or NULL */
} hb_calibration;

/* Gates over and over, and leaves each case with a verdict on all its pairs. */
hb_status hb_gate_calibrate(hb_gate *gate, int64_t most_gates, hb_calibration *found);

/* The cases as a run to store has them, each process with one timing. */
hb_cases hb_gate_calibration_cases(const hb_gate *gate);

hb_values hb_calibration_values(hb_arena *arena, const hb_calibration *calibration);
