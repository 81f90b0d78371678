/* Another program's answer: reading its folder, and judging it. */
#pragma once

#include "algos/algorithm.h"
#include "harness/json.h"

/* Reads the algorithm's arrays that the folder has, in the types that its check expects, and the figures of
 * summary.json. *summary is NULL without that file. A file that cannot be read is HB_BAD_INPUT. */
hb_status hb_outside_read(hb_arena *arena, const hb_algorithm *algorithm, const char *folder,
                          hb_answer *answer, json_t **summary);

typedef struct {
    double tolerance;
    bool any_start;        /* see hb_assessment */
    uint64_t checked_hash; /* see hb_reference_answer */
} hb_leniency;

/* An error above the tolerance makes the verdict wrong. For a smaller one, `inexact` says what it is. */
hb_status hb_outside_judge(const hb_algorithm *algorithm, const hb_problem *whole, const hb_answer *answer,
                           hb_leniency leniency, hb_verdict *verdict, char inexact[HB_NOTE_BYTES]);
