/* One sample of a case, from a fresh process of one side's program. */
#pragma once

#include "harness/gate/gate.h"

/* The outcome is a finished case as in results/store.h, or NULL if the deadline came first. Whatever
 * befalls the process is an outcome; a program that refuses the options gives the status `refused`. */
hb_status hb_gate_sample(hb_arena *arena, hb_gate *gate, const hb_gate_case *one, hb_side side,
                         json_t **outcome);
