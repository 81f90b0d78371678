/* Lloyd's algorithm on any float32 rows. Spectral clustering runs it on its embedding. */
#pragma once

#include "algos/answer.h"
#include "algos/search/search.h"

/* A row of the history, which has one for each iteration. The sum of the labels tells one iteration's from
 * another's, so that a check can follow a run that is too long to repeat. */
enum { HB_HISTORY_MOVED, HB_HISTORY_LABEL_SUM, HB_HISTORY_WIDTH };

/* How a run ended. */
typedef struct {
    double inertia;
    int64_t iterations, empty_clusters;
    bool converged; /* else it stopped at `iters` */
} hb_lloyd_outcome;

typedef struct {
    /* The last run's result. */
    hb_rows *labels; /* int32_t */
    double *centres; /* k × cols, on the device */
    hb_lloyd_outcome outcome;
    int64_t *history; /* on the host */

    /* After hb_lloyd_begin_phases, on the device: the rows searched in `assign` and in `finish`. */
    int64_t *searched_rows;

    hb_search search;
    bool searched; /* it already has the nearest of the centres as they are */
    int64_t k, cols, history_room;
    double *changes, *totals, *report, *host_report;
    double least_shift, *host_centres, *earlier_centres; /* after hb_lloyd_set_tolerance */
} hb_lloyd;

/* Allocates once for any number of runs. */
hb_status hb_lloyd_open(hb_exec *exec, hb_rows *points, int64_t k, hb_lloyd *lloyd);

/* Makes runs stop once the centres' squared steps add up to less than `tolerance` times the columns' mean
 * variance. Call it before the centres are set, and before hb_lloyd_begin_phases. */
hb_status hb_lloyd_set_tolerance(hb_exec *exec, hb_lloyd *lloyd, double tolerance);

/* Between these two calls the steps are timed apart; else they count in the caller's phase. The second
 * declares the searches' work, leaving out the rows that they skipped, and enters the phase HB_DOWNLOAD. */
hb_status hb_lloyd_begin_phases(hb_exec *exec, hb_lloyd *lloyd);
hb_status hb_lloyd_end_phases(hb_exec *exec, hb_lloyd *lloyd);

/* Makes these host rows the centres from number `first` on. */
hb_status hb_lloyd_set_centres(hb_exec *exec, hb_lloyd *lloyd, const float *rows, int64_t first,
                               int64_t count);

/* Iterates until no label changes, the tolerance is met, or `iters` times. */
hb_status hb_lloyd_run(hb_exec *exec, hb_lloyd *lloyd, int64_t iters);

/* Whether the tolerance is met by the step from the earlier centres to these, which then replace them. */
bool hb_lloyd_step_is_small(hb_lloyd *lloyd, const double *centres);

/* Labels the rows by the centres as they are, and measures the inertia and the empty clusters. */
hb_status hb_lloyd_label(hb_exec *exec, hb_lloyd *lloyd);

/* The nearest centre to each of some other rows. */
hb_status hb_lloyd_predict(hb_exec *exec, const hb_lloyd *lloyd, hb_rows *others, hb_rows **labels);

/* The size and mean of each of `count` groups, any number of them, by the labels as they are. On the host. */
hb_status hb_lloyd_measure(hb_exec *exec, const hb_lloyd *lloyd, int64_t count, double *sizes, float *means);

void hb_lloyd_add_metrics(hb_lloyd_outcome outcome, hb_answer *answer);
