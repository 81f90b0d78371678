/* Sorts cases into the sets that one figure can compare. */
#pragma once

#include "plots/names.h"
#include "results/claims/evaluate.h"

typedef struct {
    const hb_case *one;
    const char *label;    /* points of one label form a curve */
    double x;             /* its place on the set's axis; 0 where there is no axis */
    hb_estimate estimate; /* for hb_draw_estimates */
    int64_t side;         /* from 1, where machines or runs stand side by side; else 0 */
    bool one_sample;      /* its estimate rests on a single sample */
} hb_point;

typedef HB_LIST(hb_point) hb_points;

/* Cases that differ only in their implementation and along the axis. */
typedef struct {
    const char *subject;
    const char *setting;   /* what they have in common, in words */
    const char *axis;      /* NULL where each case gets a row */
    hb_points points;      /* by rising x, then in the run's order */
    hb_values variables;   /* for the gnuplot script, laid over those of its drawing */
    const char *metric;    /* for hb_draw_metric */
    hb_cases baselines;    /* which the points rest on, and which have no point */
    hb_evaluations claims; /* in place of points, for the pictures of a whole reproduction */
} hb_series_set;

typedef HB_LIST(hb_series_set *) hb_series_sets;

/* Keeps the points in order. */
void hb_series_insert(hb_arena *arena, hb_series_set *set, hb_point point);

/* A point for each case, labelled among them all. */
hb_points hb_points_of(hb_arena *arena, hb_cases cases);

/* Sets of the points that have an acceptable answer. The axis is the rows if they vary, else the columns,
 * else a numeric parameter. */
hb_series_sets hb_sort_into_sets(hb_arena *arena, hb_points points);

/* The points of those sets again, along the threads, the ranks, each tuning value, and each further parameter
 * of a user's program. Of the problems that were swept in one way, the largest stands for all. */
hb_series_sets hb_further_sweeps(hb_arena *arena, hb_series_sets sets);

/* A case's place along "rows", "columns", "threads", "ranks" or a parameter. NaN if it has none. */
double hb_place_along(const hb_case *one, const char *axis);

/* Its label without that part, for a curve along it. */
const char *hb_label_along(hb_arena *arena, const hb_surroundings *among, const hb_case *one,
                           const char *axis);

/* Its setting without that part, in words. */
const char *hb_setting_without(hb_arena *arena, const hb_case *one, const char *axis);

/* The label, which also says if the case is approximate. */
const char *hb_label_if_approximate(hb_arena *arena, const char *label, const hb_case *one);

/* A paper's figure, from the cases of hb_figure_cases. Baselines that `show` leaves out get no point. */
hb_series_set *hb_paper_series(hb_arena *arena, const hb_paper_figure *figure, hb_cases shown);

/* HB_BAD_INPUT unless these planned cases can make the figure. */
hb_status hb_paper_figure_check(const hb_paper_figure *figure, hb_cases shown);
