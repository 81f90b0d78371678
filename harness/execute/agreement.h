/* What a run's other cases say about one of them. */
#pragma once

#include "results/model/case.h"

/* The case whose checked answer spares this one's worker a check: the one that it repeats, its own first
 * process, or for a contender a built-in variant's. NULL without one. */
const hb_case *hb_checked_case(hb_cases cases, const hb_case *one);

/* Variants that solve one problem must give one answer, even where each passes its own check. This makes an
 * ok case wrong if it differs from another that is ok. */
void hb_require_agreement(hb_arena *arena, hb_cases cases, hb_case *one);

/* Whether its implementation has given a verified answer to some problem. */
bool hb_seen_to_work(hb_cases cases, const hb_case *one);
