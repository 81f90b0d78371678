/* Whether one build is slower than another, decided from as few samples as will do. A sample is the
 * logarithm of the candidate's time over the baseline's. */
#pragma once

#include "core/status.h"
#include "results/statistics/summary.h"

enum { HB_MOST_PAIRS = 1000, HB_FEWEST_PAIRS = 6 };

typedef enum {
    HB_UNDECIDED,
    HB_NO_SLOWDOWN,
    HB_SLOWDOWN,
    HB_SUSPECTED, /* the samples point to a slowdown, and there were too few to confirm it */
    HB_UNCLEAR
} hb_finding;

typedef struct {
    double threshold; /* the slowdown that matters, as a logarithm */
    double spread;    /* see hb_run_spread; 0 where the two sides were timed in pairs */

    hb_finding finding;
    hb_summary change; /* of the samples that the finding rests on, its interval widened to the spread */
    bool suspected;    /* the first samples showed a slowdown, and these are the fresh ones */
    int count, next_look;
    double samples[HB_MOST_PAIRS];
} hb_slowdown_test;

/* `threshold` is a share: 0.05 for 5%. */
void hb_slowdown_begin(hb_slowdown_test *test, double threshold, double spread);

/* Only while the finding is HB_UNDECIDED. */
void hb_slowdown_add(hb_slowdown_test *test, double log_ratio);

/* Finds a slowdown at once if there are three samples or more, and they show about twice the time or worse.
 * For samples that are too costly to take in the usual number. */
void hb_slowdown_look_for_doubling(hb_slowdown_test *test);

/* There will be no more samples. Afterwards the finding is not HB_UNDECIDED. */
void hb_slowdown_end(hb_slowdown_test *test);

/* Levels are sets of runs that measured the same code. This is the log-ratio within which 95% of all pairs
 * from one level lie. It is infinite unless there are as many pairs as six runs have. */
double hb_run_spread(const hb_reals *levels, size_t count);

/* A case's noise, as the samples of a build against itself, and what a gate may spend on it. */
typedef struct {
    const double *log_ratios;
    int64_t count;
    double threshold;
    int64_t pairs;
} hb_gate_noise;

/* Of gates replayed on seeded draws from the noise, the share that would report this slowdown. */
double hb_alarm_rate(const hb_gate_noise *noise, double slowdown, int gates);

/* The least slowdown, in whole percent, that nine in ten such gates report. NaN if they miss even a
 * tenfold one. */
double hb_least_visible_slowdown(const hb_gate_noise *noise);
