/* A gate: cases, each measured on a baseline and on the candidate until it has a verdict. See docs/gate.md.
 * A pair is one fresh process of each side. */
#pragma once

#include "harness/plan/code.h"
#include "harness/workloads/program/reference.h"
#include "results/model/run.h"
#include "results/statistics/slowdown.h"

typedef enum { HB_BASELINE, HB_CANDIDATE, HB_SIDES } hb_gate_side;

typedef enum {
    HB_GATE_PENDING, /* still being timed; in the end, not timed at all */
    HB_GATE_PASS,
    HB_GATE_REGRESSION,
    HB_GATE_INCONCLUSIVE,
    HB_GATE_SUSPECTED,  /* it looks like a regression, and the budget ended before that was confirmed */
    HB_GATE_NEW,        /* the baseline does not have it, or has no right answer to it */
    HB_GATE_SKIPPED,    /* it cannot run on this machine */
    HB_GATE_WRONG,      /* the candidate's answer */
    HB_GATE_BROKEN,     /* only the baseline completes it */
    HB_GATE_UNMEASURED, /* it should have been compared, and could not be */
    HB_GATE_VERDICTS
} hb_gate_verdict;

extern const char *const hb_gate_verdict_names[HB_GATE_VERDICTS];

/* Something that may regress. */
typedef struct {
    const char *name, *unit;
    const char *spread_source; /* --against: in words, or NULL without a spread */
    hb_slowdown_test test;
} hb_gate_metric;

typedef struct {
    hb_case *planned;         /* its outcome is the candidate's last */
    hb_case *sides[HB_SIDES]; /* the same, with the command and the folder of each side */
    const hb_case *stored;    /* --against: the run's case, if it has one */
    const char *obstacle;     /* why it cannot be compared even if both sides complete it, or NULL */
    bool added;               /* the baseline's version of the suite does not have it */
    hb_texts named_params;    /* those that the baseline is told */

    hb_samples samples[HB_SIDES]; /* one on each side for every pair, with all its metrics */
    double seconds_spent;
    HB_LIST(hb_gate_metric *) metrics; /* the time first */
    double least_visible;              /* --calibrate: the slowdown that a gate would see */

    hb_gate_verdict verdict;
    const char *reason;
    const hb_gate_metric *telling; /* the metric that the verdict is about */
} hb_gate_case;

/* The least changes that matter, as shares. Energy is not gated while its threshold is 0. */
typedef struct {
    double time, memory, energy;
} hb_thresholds;

/* What one side is. */
typedef struct {
    const char *program;         /* its hetbench; NULL where its times are stored ones */
    const hb_checkout *checkout; /* NULL for the user's own files */
    const char *commit;
    hb_values contenders; /* its own commands for them, by name */
    hb_build *build;      /* as its samples describe it */
} hb_gate_party;

typedef struct {
    hb_arena *arena;
    const char *scratch;
    hb_gate_party sides[HB_SIDES];
    hb_thresholds thresholds;
    double budget, deadline;
    double opened;        /* before any build, by the clock of files' times */
    double setup_seconds; /* what it took this process to start and to read all the data */
    bool accept_answers;
    bool quiet; /* about each case's end */

    hb_cases planned;
    HB_LIST(hb_gate_case *) cases;
    hb_references references;
    hb_texts warnings;
} hb_gate;

/* Adds a prepared case, once the gate's sides are set. */
hb_status hb_gate_add(hb_gate *gate, const hb_case *planned);

/* Takes a pair of each case in turn, until all have a verdict or the deadline has come. */
hb_status hb_gate_measure(hb_gate *gate);

static inline size_t hb_gate_pairs(const hb_gate_case *one) {
    return one->samples[HB_BASELINE].count;
}

/* Whether both sides were timed. */
static inline bool hb_gate_compared(hb_gate_verdict verdict) {
    return verdict >= HB_GATE_PASS && verdict <= HB_GATE_SUSPECTED;
}

size_t hb_gate_count(const hb_gate *gate, hb_gate_verdict verdict);
