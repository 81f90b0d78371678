/* What a check finds out about an answer. */
#pragma once

#include "algos/answer.h"
#include "core/signature.h"

HB_BEGIN_C

typedef struct {
    char wrong[HB_NOTE_BYTES]; /* the first fault found; empty if the answer passed */
    double error;              /* how far it is from exact, in the algorithm's own measure; NaN if unknown */
    int64_t checked_rows;
    char covered[HB_NOTE_BYTES]; /* what the check looked at, where it could not see everything; else empty */
    hb_signature signature;
} hb_verdict;

/* Marks the answer as wrong. The first reason stays. */
void hb_verdict_reject(hb_verdict *verdict, const char *format, ...) HB_PRINTF(2);

/* Adds to what the check is said to have covered, such as "the lists of 10000 of 50000 queries". */
void hb_verdict_cover(hb_verdict *verdict, const char *format, ...) HB_PRINTF(2);

HB_END_C
