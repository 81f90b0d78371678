/* Another program's answer: reading its folder, and judging it. */
#pragma once

#include "algos/algorithm.h"
#include "core/value.h"

/* Reads the algorithm's arrays that the folder has, in the types that its check expects, and the metrics of
 * summary.json. *summary is empty without that file. A file that cannot be read is HB_BAD_INPUT. */
hb_status hb_external_read(hb_arena *arena, const hb_algorithm *algorithm, const char *folder,
                           hb_answer *answer, hb_values *summary);

typedef struct {
    double most_error;
    bool any_start;        /* see hb_assessment */
    uint64_t checked_hash; /* see hb_reference_answer */
} hb_tolerance;

/* An error above the tolerance makes the verdict wrong. For a smaller one, `inexact` says what it is. */
hb_status hb_external_judge(const hb_algorithm *algorithm, const hb_problem *whole, const hb_answer *answer,
                            hb_tolerance tolerance, hb_verdict *verdict, char inexact[HB_NOTE_BYTES]);
