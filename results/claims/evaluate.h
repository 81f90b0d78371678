/* Verdicts on the claims of a run's papers, from that run alone. docs/papers.md has the rules. */
#pragma once

#include "results/model/run.h"
#include "results/statistics/estimate.h"

/* From the worst to the best. A claim of several points gets the worst of theirs. */
typedef enum { HB_NOT_TESTABLE, HB_NOT_REPRODUCED, HB_INCONCLUSIVE, HB_REPRODUCED } hb_claim_verdict;

extern const char *const hb_claim_verdict_names[];

/* What a claim measured on one problem. A share has no baseline, and a growth has no case at all. */
typedef struct {
    hb_case *subject, *baseline;
    hb_estimate estimate;
    const hb_case *uncapped; /* of a capacity: the same problem without the memory cap, or NULL */
} hb_claim_point;

typedef HB_LIST(hb_claim_point) hb_claim_points;

/* The claim's subject against one of several baselines. */
typedef struct {
    const hb_case *subject, *baseline;
    bool is_own;    /* this is the baseline that the claim names */
    bool is_judged; /* the verdict rests on this problem */
    hb_estimate speedup, without_transfers;
} hb_alternative;

typedef HB_LIST(hb_alternative) hb_alternatives;

typedef struct {
    const hb_paper *paper;
    const hb_claim *claim;
    hb_claim_verdict verdict;
    const char *reason;       /* where the interval does not say it, else NULL */
    bool indicative;          /* the scale was `quick` */
    bool substitute_hardware; /* the points come from other hardware than the claim needs */
    hb_claim_points points;
    hb_claim_points passed_over; /* the other problems, where only the best is judged */
    hb_alternatives alternatives;
    hb_texts differs, substitutes;
    double timeout_needed; /* where a baseline's time-out kept the claim from passing; else NaN */
    hb_cases to_repeat;    /* those that the claim wants measured again, in fresh processes */
} hb_evaluation;

typedef HB_LIST(hb_evaluation *) hb_evaluations;

hb_evaluation *hb_evaluate_claim(hb_arena *arena, const hb_run_record *run, const hb_paper *paper,
                                 const hb_claim *claim);

/* Of every claim; none unless the run is a reproduction. */
hb_evaluations hb_evaluate_claims(hb_arena *arena, const hb_run_record *run);

/* HB_BAD_INPUT unless the planned cases can put the claim to the test. */
hb_status hb_claim_check(hb_cases cases, const hb_paper *paper, const hb_claim *claim);

/* Whether a time or an energy, or a ratio of two, has a side of a single sample. Either case may be NULL. */
bool hb_rests_on_one_sample(hb_estimate estimate, const hb_case *subject, const hb_case *baseline);

/* As the `claims` of a JSON document. */
hb_value hb_evaluations_value(hb_arena *arena, hb_evaluations evaluations);
