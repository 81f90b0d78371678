/* A case as a command line, in options that every released build knows. */
#pragma once

#include "harness/gate/gate.h"

/* Appends the options of `run` that make just this case to an array of strings. */
hb_status hb_gate_words(const hb_gate *gate, const hb_gate_case *one, hb_side side, json_t *words);

/* The --timeout among those words. */
double hb_gate_timeout(const hb_gate *gate, const hb_gate_case *one);
