/* How each kind of claim is judged on its pairs, which come by rising size. Private to results/claims/. */
#pragma once

#include "results/claims/evaluate.h"

/* The first reason for the worst verdict stays. */
static inline void hb_lower_verdict(hb_evaluation *result, hb_claim_verdict verdict, const char *reason) {
    if (verdict < result->verdict) {
        result->verdict = verdict;
        result->reason = reason;
    }
}

/* A variant solves, under a memory cap, a problem that its baseline cannot hold. */
void hb_judge_capacity(hb_arena *arena, hb_cases selected, hb_claim_points pairs, hb_evaluation *result);

/* A quantity reaches a threshold. With `afresh`, only cases that were repeated in fresh processes count. */
void hb_judge_threshold(hb_arena *arena, hb_claim_points pairs, bool afresh, hb_evaluation *result);
