/* An algorithm's case as a command line of `hetbench run`. */
#pragma once

#include "harness/gate/gate.h"

/* The words that make just this case. Of the parameters it has only those that the suite or the user set, and
 * the case's `named_params`, so that a build from before the others can run it. */
hb_texts hb_gate_command(hb_arena *arena, const hb_gate *gate, const hb_gate_case *one, hb_gate_side side,
                         const char *program);

/* The time-out of each of the case's processes. */
double hb_gate_timeout(const hb_gate *gate, const hb_gate_case *one);
