/* One side of a pair: a fresh process, or for a stored baseline its record. */
#pragma once

#include "harness/gate/gate.h"

typedef struct {
    const char *status; /* a case's, or what else became of it; NULL if the deadline came first */
    const char *reason;
    bool counts;       /* it gave a time for an acceptable answer to the planned problem */
    bool declined;     /* it does not have the case, or has no right answer to it */
    hb_case *finished; /* NULL where it gave none */
    hb_program_answer answer;
} hb_gate_sample;

/* Whatever befalls the process is in the sample. */
hb_status hb_gate_take_sample(hb_arena *arena, hb_gate *gate, hb_gate_case *one, hb_gate_side side,
                              hb_gate_sample *sample);
