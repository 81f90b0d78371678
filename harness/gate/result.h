/* What a gate found as a whole, and its JSON document: see docs/gate.md. */
#pragma once

#include "harness/gate/calibration.h"

typedef enum {
    HB_RESULT_PASS,
    HB_RESULT_INCONCLUSIVE,
    HB_RESULT_FAIL,
    HB_RESULT_UNMEASURED,
    HB_RESULT_SUSPECTED,
    HB_RESULT_PENDING
} hb_result_verdict;

extern const char *const hb_result_verdict_names[];

typedef struct {
    const hb_gate *gate;
    bool strict;
    const char *tag, *run_id; /* the second is of --against */
    const hb_calibration *calibration;
    double seconds;
    const char *reason; /* for a fault of the gate as a whole, or NULL */

    /* Set by hb_gate_judge. */
    hb_result_verdict verdict;
    hb_texts names; /* of the cases */
} hb_gate_result;

void hb_gate_judge(hb_arena *arena, hb_gate_result *result);

/* How many cases were timed on both sides. */
size_t hb_gate_count_compared(const hb_gate *gate);

/* The candidate's value over the baseline's, in the metric that the case's verdict is about. */
hb_summary hb_gate_ratio(const hb_gate_case *one);

hb_values hb_gate_values(hb_arena *arena, const hb_gate_result *result);
