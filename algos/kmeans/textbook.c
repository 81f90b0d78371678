/* k-means in plain float64 loops. */
#include "algos/checking.h"
#include "algos/kmeans/kmeans.h"
#include "algos/kmeans/plain_start.h"

#include <math.h>
#include <string.h>

typedef struct {
    const float *points;
    int64_t rows, cols, k;
    double *centres, *sums;
    int32_t *labels;
    int64_t *sizes;
    double inertia, least_shift;
} clustering;

static double distance(const clustering *state, int64_t row, int64_t cluster) {
    double sum = 0;
    for (int64_t c = 0; c < state->cols; c++) {
        const double difference =
            state->points[row * state->cols + c] - state->centres[cluster * state->cols + c];
        sum += difference * difference;
    }
    return sum;
}

/* Returns whether any label changed. */
static bool assign(clustering *state) {
    bool changed = false;
    state->inertia = 0;
    memset(state->sizes, 0, (size_t)state->k * sizeof *state->sizes);
    for (int64_t row = 0; row < state->rows; row++) {
        int32_t nearest = 0;
        double least = INFINITY;
        for (int32_t cluster = 0; cluster < state->k; cluster++) {
            const double squared = distance(state, row, cluster);
            if (squared < least) {
                least = squared;
                nearest = cluster;
            }
        }
        changed |= state->labels[row] != nearest;
        state->labels[row] = nearest;
        state->sizes[nearest]++;
        state->inertia += least;
    }
    return changed;
}

/* Returns the sum of the centres' squared steps. */
static double move(clustering *state) {
    double shift = 0;
    memset(state->sums, 0, (size_t)(state->k * state->cols) * sizeof *state->sums);
    for (int64_t row = 0; row < state->rows; row++) {
        for (int64_t c = 0; c < state->cols; c++) {
            state->sums[state->labels[row] * state->cols + c] += state->points[row * state->cols + c];
        }
    }
    for (int64_t cluster = 0; cluster < state->k; cluster++) {
        for (int64_t c = 0; state->sizes[cluster] && c < state->cols; c++) {
            double *centre = &state->centres[cluster * state->cols + c];
            const double mean = state->sums[cluster * state->cols + c] / (double)state->sizes[cluster];
            shift += (mean - *centre) * (mean - *centre);
            *centre = mean;
        }
    }
    return shift;
}

static hb_lloyd_outcome iterate(clustering *state, int64_t iters) {
    hb_lloyd_outcome outcome = {0};
    bool changed = true;
    memset(state->labels, -1, (size_t)state->rows * sizeof *state->labels);
    for (; !outcome.converged && outcome.iterations < iters; outcome.iterations++) {
        changed = assign(state);
        outcome.converged = move(state) < state->least_shift || !changed;
    }
    if (changed) {
        assign(state);
    }
    for (int64_t cluster = 0; cluster < state->k; cluster++) {
        outcome.empty_clusters += state->sizes[cluster] == 0;
    }
    outcome.inertia = state->inertia;
    return outcome;
}

hb_status hb_kmeans_textbook(const hb_problem *whole, hb_answer *answer) {
    const double *params = whole->params.values, tolerance = params[HB_KMEANS_TOL];
    const int64_t rows = whole->train.rows, cols = whole->train.cols, k = (int64_t)params[HB_KMEANS_K];
    clustering state = {.points = whole->train.values,
                        .rows = rows,
                        .cols = cols,
                        .k = k,
                        .least_shift = tolerance > 0 ? tolerance * hb_mean_variance(&whole->train) : 0};
    HB_SCOPED_ARENA(scratch);
    int32_t *labels;
    double *centroids;
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, rows, 0, &labels));
    HB_TRY(hb_answer_add_array(answer, "centroids", HB_FLOAT64, k, cols, &centroids));
    HB_TRY(HB_NEW(&scratch, state.labels, rows));
    HB_TRY(HB_NEW(&scratch, state.centres, k * cols));
    HB_TRY(HB_NEW(&scratch, state.sums, k * cols));
    HB_TRY(HB_NEW(&scratch, state.sizes, k));

    const hb_plain_starter starter = {&whole->train, k, 1, hb_defined_distance};
    hb_lloyd_outcome best = {.inertia = INFINITY};
    for (int64_t number = 0; number < (int64_t)params[HB_KMEANS_STARTS]; number++) {
        HB_TRY(hb_plain_kmeans_start(starter, whole, number, state.centres));
        const hb_lloyd_outcome outcome = iterate(&state, (int64_t)params[HB_KMEANS_ITERS]);
        if (hb_kmeans_improves(outcome.inertia, best.inertia)) {
            best = outcome;
            memcpy(labels, state.labels, (size_t)rows * sizeof *labels);
            memcpy(centroids, state.centres, (size_t)(k * cols) * sizeof *centroids);
        }
    }
    hb_lloyd_add_metrics(best, answer);
    if (whole->test.rows) {
        state.points = whole->test.values;
        state.rows = whole->test.rows;
        state.centres = centroids;
        HB_TRY(hb_answer_add_array(answer, "test_labels", HB_INT32, state.rows, 0, &state.labels));
        assign(&state);
    }
    return HB_OK;
}
