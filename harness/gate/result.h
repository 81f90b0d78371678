/* What a gate found, as the JSON document of docs/gate.md. */
#pragma once

#include "harness/gate/gate.h"

/* Whether both sides were timed. */
bool hb_gate_compared(hb_gate_verdict verdict);

size_t hb_gate_count(const hb_gate *gate, hb_gate_verdict verdict);

void hb_gate_tell_progress(const hb_gate *gate, const hb_gate_case *one);

/* All but `verdict`, `calibration`, and what names the two sides. */
hb_status hb_gate_result(const hb_gate *gate, json_t **result);
