/* A gate: cases, each timed on a baseline and on the candidate until it has a verdict. See docs/gate.md. */
#pragma once

#include "harness/json.h"
#include "results/slowdown.h"

typedef enum { HB_BASELINE, HB_CANDIDATE, HB_SIDES } hb_side;

typedef enum {
    HB_GATE_PENDING, /* still being timed; in the end, not timed at all */
    HB_GATE_PASS,
    HB_GATE_REGRESSION,
    HB_GATE_INCONCLUSIVE,
    HB_GATE_NEW,        /* only the candidate completes it */
    HB_GATE_SKIPPED,    /* it cannot run on this machine */
    HB_GATE_WRONG,      /* the candidate's answer */
    HB_GATE_BROKEN,     /* only the baseline completes it */
    HB_GATE_UNMEASURED, /* a crash or a time-out that the candidate alone does not explain */
    HB_GATE_VERDICTS
} hb_gate_verdict;

typedef struct {
    json_t *planned;
    const json_t *stored;      /* --against: the run's case, if it has one */
    const char *spread_source; /* --against: in words, or NULL without a spread */
    bool terse; /* the baseline refused a parameter, so it is not told those at their defaults */

    json_t *samples[HB_SIDES]; /* [{seconds, phase_seconds}], an entry on both sides for each pair */
    json_t *outcome;           /* the candidate's last, as in results/store.h */
    hb_slowdown_test test;
    double least_visible; /* --calibrate: the slowdown that a gate would see */
    hb_gate_verdict verdict;
    json_t *reason; /* a string */
} hb_gate_case;

typedef struct {
    hb_arena *arena;
    const char *scratch;
    const char *programs[HB_SIDES];    /* the baseline's is NULL where its times are stored ones */
    const json_t *baseline_contenders; /* {name: command}, or NULL */
    double threshold, budget, deadline;
    double setup_seconds; /* what it took this process to start and to read all the data */
    bool strict;
    bool quiet; /* about each case's end */

    json_t *planned; /* the array of the cases' own */
    hb_gate_case *cases;
    size_t count;
    json_t *builds[HB_SIDES]; /* as their samples describe them */
    json_t *warnings;
} hb_gate;

/* Makes a gate's cases from its `planned`, which are staged. */
hb_status hb_gate_open(hb_gate *gate);

/* Takes a pair of each case in turn, until all have a verdict or the deadline has come. */
hb_status hb_gate_measure(hb_gate *gate);

/* The log-ratio of one of a case's pairs. */
double hb_gate_log_ratio(const hb_gate_case *one, size_t pair);
