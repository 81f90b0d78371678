/* What a gate compares in each pair, and what it can say of a change. */
#pragma once

#include "harness/gate/gate.h"

/* The case's gated metric of that name, which is added if it is new. */
hb_gate_metric *hb_gate_metric_of(const hb_gate *gate, hb_gate_case *one, const char *name, const char *unit);

/* Adds a pair of completed cases to each metric that both have. Fails if one that was asked for is missing.
 */
hb_status hb_gate_keep_pair(const hb_gate *gate, hb_gate_case *one, const hb_case *baseline,
                            const hb_case *candidate);

/* How much worse the candidate was in one pair, as a logarithm. NaN if a side lacks the metric. */
double hb_gate_log_ratio(const hb_gate_case *one, const hb_gate_metric *metric, size_t pair);

/* The medians of a metric or of a phase on both sides. */
typedef struct {
    const char *name, *unit;
    double of[HB_SIDES];
} hb_change;

typedef HB_LIST(hb_change) hb_changes;

hb_change hb_gate_change(const hb_gate_case *one, const char *name, const char *unit);
hb_changes hb_gate_phases(hb_arena *arena, const hb_gate_case *one);

/* Of a regression in time: the phase that gained most seconds. Its name is NULL if the sides share none. */
hb_change hb_gate_slowest_phase(hb_arena *arena, const hb_gate_case *one);

/* Of a regression: which of CPU time, instructions, memory, page faults and waiting rose. */
hb_changes hb_gate_causes(hb_arena *arena, const hb_gate_case *one);
