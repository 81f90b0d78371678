/* Sorts a run's cases into the sets that one figure can compare. */
#pragma once

#include "results/claims/estimate.h"

typedef struct {
    const json_t *record;
    const char *label;    /* points of one label form a curve */
    double x;             /* its place on the set's axis; 0 where there is no axis */
    hb_estimate estimate; /* for hb_draw_estimates */
} hb_point;

/* The verified cases of one algorithm and dataset that differ only in variant and along the axis. */
typedef struct {
    const char *algorithm, *dataset;
    const char *setting; /* what they have in common, in words */
    const char *axis;    /* "rows", else "columns", else a numeric parameter that varies; else NULL */
    hb_point *points;    /* by rising x, then in the run's order */
    size_t count;
    json_t *variables; /* laid over those of its drawing, or NULL */
} hb_series_set;

/* A case that has a `label` keeps it. */
hb_status hb_series_sets(hb_arena *arena, const json_t *run, hb_series_set **sets, size_t *count);

/* The set must have room for it. */
void hb_series_insert(hb_series_set *set, hb_point point);
