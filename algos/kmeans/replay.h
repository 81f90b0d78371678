/* Lloyd's iterations for the checks: exact and threaded, on the BLAS, and sharing no code with the variants.
 */
#pragma once

#include "algos/checking.h"
#include "core/arena.h"

typedef struct {
    const hb_matrix *points;
    int64_t k;
    int threads;
    double *centres; /* k × cols. Set them before the first iteration. */
    int32_t *labels;

    int64_t block_rows;
    double *origin, *centred, *half_norms; /* the product sees rows and centres less `origin` */
    double *blocks, *scores;               /* for each thread */
    double *sums, *sizes;
    int32_t *nearest;
    int32_t *order; /* of the centres, with equal ones side by side */
} hb_replay;

hb_status hb_replay_open(hb_arena *arena, const hb_matrix *points, int64_t k, int threads, hb_replay *replay);

/* What finding one row's nearest centre costs, in the units of hb_sample_rows. */
double hb_replay_row_cost(int64_t k, int64_t cols);

/* How many passes over all the rows take a few seconds. */
double hb_replay_affordable_passes(const hb_replay *replay);

/* The nearest centre to each row of the sample, with ties to the lower index. */
void hb_replay_nearest(hb_replay *replay, const hb_matrix *rows, hb_sample sample, int32_t *nearest);

typedef struct {
    int64_t moved, label_sum;
    double shift; /* the sum of the centres' squared steps */
} hb_replayed_step;

/* One iteration. In the first of a run, every row counts as moved. */
hb_replayed_step hb_replay_step(hb_replay *replay, bool first);

/* Labels the rows by the centres as they are, and returns the inertia. */
double hb_replay_finish(hb_replay *replay);

/* A whole run, which stops early if no row moves, or if the shift is below `least_shift`. Returns the
 * inertia.
 */
double hb_replay_run(hb_replay *replay, int64_t iters, double least_shift);

double hb_inertia_of(const hb_matrix *points, const int32_t *labels, const double *centres, int threads);
