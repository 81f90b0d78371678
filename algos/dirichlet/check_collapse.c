/* A kernel that gives every row one label leaves a model under which those labels are a fair draw. Only the
 * data can tell, so a sample of it is cut into cells, each of the rows nearest to one seed. A normal group
 * gains nothing from that: its cells' labels cost more nats than their smaller variances save. */
#include "algos/checking.h"
#include "algos/dirichlet/check.h"
#include "core/sort.h"

#include <math.h>

enum { MOST_ROWS = 2048, MOST_CELLS = 16, ROWS_PER_CELL = 32 };
static const double plain_gain = 1; /* nats a row */

typedef struct {
    const hb_mixture_claim *claim;
    hb_sample sample;
    int cells;
    int cell_of[MOST_ROWS];
    double sizes[MOST_CELLS]; /* 0 for a cell so small that it may hold mere outliers */
} partition;

static const float *row_of(const partition *cut, int64_t index) {
    const hb_matrix *points = &cut->claim->problem->train;
    return points->values + hb_sample_row(&cut->sample, index) * points->cols;
}

/* Squared, in each column's deviations. */
static double distance_between(const hb_mixture_claim *claim, const float *x, const float *y) {
    double sum = 0;
    for (int64_t c = 0; c < claim->problem->train.cols; c++) {
        const double difference = (double)x[c] - y[c], variance = claim->column_variances[c];
        sum += variance > 0 ? difference * difference / variance : 0;
    }
    return sum;
}

/* Each seed is the row farthest from those before it. */
static void cut_into_cells(partition *cut) {
    double nearest[MOST_ROWS] = {0};
    int64_t seed = 0;
    for (int cell = 0; cell < cut->cells; cell++) {
        const float *centre = row_of(cut, seed);
        seed = 0;
        for (int64_t i = 0; i < cut->sample.count; i++) {
            const double distance = distance_between(cut->claim, row_of(cut, i), centre);
            if (cell == 0 || distance < nearest[i]) {
                nearest[i] = distance;
                cut->cell_of[i] = cell;
            }
            seed = nearest[i] > nearest[seed] ? i : seed;
        }
    }
    for (int64_t i = 0; i < cut->sample.count; i++) {
        cut->sizes[cut->cell_of[i]]++;
    }
    for (int cell = 0; cell < cut->cells; cell++) {
        cut->sizes[cell] *= cut->sizes[cell] >= ROWS_PER_CELL / 2.0;
    }
}

/* A value stands for its whole step, so cells that only part a column's levels save nothing. */
static double grain_of(const partition *cut, int64_t column) {
    double sorted[MOST_ROWS], step = 0;
    for (int64_t i = 0; i < cut->sample.count; i++) {
        sorted[i] = row_of(cut, i)[column];
    }
    hb_sort_rising(sorted, cut->sample.count);
    for (int64_t i = 1; i < cut->sample.count; i++) {
        const double gap = sorted[i] - sorted[i - 1];
        step = gap > 0 && (step == 0 || gap < step) ? gap : step;
    }
    return step * step / 9;
}

/* Nats a row, from the variances within the cells and over all of them, both unbiased. */
static double saving_in_column(const partition *cut, int64_t column, double rows, double cells) {
    const double centre = cut->claim->column_means[column];
    double sums[MOST_CELLS] = {0}, total = 0, squares = 0, explained = 0;
    for (int64_t i = 0; i < cut->sample.count; i++) {
        const double value = cut->sizes[cut->cell_of[i]] ? row_of(cut, i)[column] - centre : 0;
        sums[cut->cell_of[i]] += value;
        total += value;
        squares += value * value;
    }
    for (int cell = 0; cell < cut->cells; cell++) {
        explained += cut->sizes[cell] ? sums[cell] * sums[cell] / cut->sizes[cell] : 0;
    }
    const double grain = grain_of(cut, column), overall = (squares - total * total / rows) / (rows - 1);
    const double within = (squares - explained) / (rows - cells);
    /* A column that is constant in these cells leaves only rounding. */
    return overall > 1e-9 * cut->claim->column_variances[column]
               ? log((overall + grain) / (fmax(within, 1e-6 * overall) + grain)) / 2
               : 0;
}

void hb_judge_single_cluster(const hb_mixture_claim *claim, hb_verdict *verdict) {
    const hb_problem *problem = claim->problem;
    partition cut = {claim,
                     .sample = {hb_min(problem->train.rows, MOST_ROWS), problem->train.rows, problem->seed}};
    cut.cells = (int)hb_min(hb_min(MOST_CELLS, cut.sample.count / ROWS_PER_CELL),
                            (int64_t)problem->params.values[HB_DIRICHLET_MAX_CLUSTERS]);
    cut_into_cells(&cut);
    double rows = 0, cells = 0, gain = 0;
    for (int cell = 0; cell < cut.cells; cell++) {
        rows += cut.sizes[cell];
        cells += cut.sizes[cell] > 0;
    }
    for (int cell = 0; cell < cut.cells; cell++) {
        gain += cut.sizes[cell] ? cut.sizes[cell] / rows * log(cut.sizes[cell] / rows) : 0;
    }
    for (int64_t c = 0; cells > 1 && c < problem->train.cols; c++) {
        gain += saving_in_column(&cut, c, rows, cells);
    }
    if (!(gain <= plain_gain)) {
        hb_verdict_reject(verdict, "all rows are in one cluster, though %.0f would save %.3g nats a row",
                          cells, gain);
    }
}
