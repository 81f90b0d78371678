/* --calibrate: what gates of a build against itself say about this machine. */
#pragma once

#include "harness/gate/gate.h"

/* Gates over and over, and leaves each case with a verdict on all its pairs. `figures` is the JSON
 * document's `calibration`. */
hb_status hb_gate_calibrate(hb_gate *gate, int64_t most_gates, json_t **figures);

/* The cases as a run to store has them, each process with one timing. */
hb_status hb_gate_calibration_cases(const hb_gate *gate, json_t **cases);
