/* A variant's score: how fast it ran the score suite, where a reference run is 100. See docs/scores.md.
 */
#pragma once

#include "results/model/run.h"
#include "results/statistics/estimate.h"

/* The version rises with any change to the cases of harness/suites/score.ini. */
enum { HB_SCORE_VERSION = 1, HB_SCORE_ALGORITHMS = 6 };

/* The suite's variants, ended by NULL. */
extern const char *const hb_score_variants[];

typedef struct {
    const char *name;
    const hb_run_record *run;
} hb_reference;

typedef HB_LIST(hb_reference) hb_reference_list;

/* One algorithm's part. */
typedef struct {
    const hb_case *one, *reference;
    hb_estimate score;
} hb_score_part;

typedef struct {
    const char *variant;
    hb_reference base;  /* the run that is 100 */
    hb_estimate score;  /* has no kind where there is a `reason` */
    const char *reason; /* why there is no score */
    bool skipped;       /* the variant does not run on that machine */
    HB_LIST(hb_score_part) parts;
    double watts;              /* the geometric mean; NaN unless all the cases were metered alike */
    const char *energy_source; /* what the watts cover */
} hb_score;

typedef HB_LIST(hb_score) hb_scores;

/* There is a score only if `base` has a whole result for the variant, from the same version of the suite. */
hb_score hb_score_variant(hb_arena *arena, const hb_run_record *run, const char *variant, hb_reference base);

/* A score for each variant of which the run has cases. */
hb_scores hb_score_run(hb_arena *arena, const hb_run_record *run, hb_reference base);

/* One of the `scores` of `score --json`. The price is that of an hour, or NaN. */
hb_values hb_score_values(hb_arena *arena, hb_score score, double price);
