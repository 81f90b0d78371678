/* Finds the first commit at which a suite regressed, by gates of commits against a good one. */
#pragma once

#include "harness/gate/gate.h"

/* What one commit turned out to be. */
typedef enum { HB_COMMIT_UNTRIED, HB_COMMIT_GOOD, HB_COMMIT_BAD, HB_COMMIT_UNTESTABLE } hb_commit_state;

typedef struct {
    const char *commit;
    hb_commit_state state;
    const char *detail;
    double share; /* of a bad one: how much of the whole regression it has, from 0 to 1 */
} hb_commit_trial;

typedef struct {
    const char *root;                /* of the repository */
    HB_LIST(hb_commit_trial) trials; /* in the order in which they were made */
    hb_texts suspects;               /* the first bad commit is one of these, oldest first */
    const char *last_good;
    double explained; /* the share of the first bad commit */
} hb_bisection;

/* `model` has the sides' programs, the thresholds and the budget of each gate. The two checkouts go under
 * `folder`. HB_BAD_INPUT if `bad` is no worse than `good`. */
hb_status hb_bisect(const hb_gate *model, hb_experiments experiments, hb_cases cases, const char *folder,
                    const char *good, const char *bad, hb_bisection *found);
