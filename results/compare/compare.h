/* One run against another, and contenders against hetbench. docs/compare.md has the rules and the fields. */
#pragma once

#include "results/compare/roofline.h"
#include "results/statistics/estimate.h"

/* Two cases of one problem. Each ratio is B's over A's, and has no kind where the two give none. */
typedef struct {
    const hb_case *a, *b;
    hb_estimate time, compute;
    double joules_a, joules_b;
    const char *covers; /* what both joules cover; NULL unless they were metered alike */
} hb_pair;

typedef HB_LIST(hb_pair) hb_pairs;

/* A geometric mean. Bounds from time-outs stay out of it. */
typedef struct {
    const char *name; /* of the variant, or of what the energy covers */
    int64_t cases;
    hb_estimate ratio;
} hb_mean;

typedef HB_LIST(hb_mean) hb_means;

typedef struct {
    const hb_case *one;
    bool of_b;
    const char *cause, *why;
} hb_unmatched;

/* A fact of the two machines or builds. Its name is a path, such as cpu.cores. */
typedef struct {
    const char *name;
    hb_value a, b;
} hb_difference;

typedef HB_LIST(hb_difference) hb_differences;

typedef struct {
    const hb_run_record *a, *b;
    hb_pairs matched, fastest;
    hb_mean geometric_mean, fastest_mean;
    hb_means variant_means, energy_means;
    HB_LIST(hb_unmatched) unmatched;
    hb_differences hardware, software;
    const char *references[2]; /* the names of A and B, where they are references; the caller sets them */
} hb_comparison;

hb_comparison hb_compare_runs(hb_arena *arena, const hb_run_record *a, const hb_run_record *b);

/* Sets `hardware` and `software`, which only a full account of two runs needs. */
void hb_find_differences(hb_arena *arena, hb_comparison *comparison);

/* Each contender, as B, with the tuned variant that solved the same problem with the same means. */
hb_pairs hb_compare_contenders(hb_arena *arena, const hb_run_record *run);

/* Such a pair is judged by its compute times where it has them. */
static inline hb_estimate hb_contender_ratio(hb_pair pair) {
    return pair.compute.kind ? pair.compute : pair.time;
}

/* What `compare --json` prints, and the `contenders` of `report --json`. */
hb_values hb_comparison_values(hb_arena *arena, const hb_comparison *comparison);
hb_value hb_contenders_value(hb_arena *arena, hb_pairs pairs);
