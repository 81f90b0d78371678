/* k-means in plain float64 loops. */
#include "algos/kmeans/kmeans.h"
#include "algos/kmeans/lloyd.h"
#include "core/random.h"

#include <string.h>

typedef struct {
    const float *points;
    int64_t rows, cols, k;
    double *centres, *sums;
    int32_t *labels;
    int64_t *sizes;
    double inertia;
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

static void set_centre(clustering *state, int64_t cluster, int64_t row) {
    for (int64_t c = 0; c < state->cols; c++) {
        state->centres[cluster * state->cols + c] = state->points[row * state->cols + c];
    }
}

static double uniform(uint64_t seed, int64_t round, int64_t row) {
    return hb_random_uniform(hb_random_draw(seed, HB_RANDOM_ALGORITHM, (uint32_t)round, (uint64_t)row), 0);
}

static void start_plus_plus(clustering *state, uint64_t seed, double *nearest) {
    set_centre(state, 0, (int64_t)(uniform(seed, 0, 0) * (double)state->rows));
    for (int64_t cluster = 1; cluster < state->k; cluster++) {
        int64_t winner = 0;
        double best = -1;
        for (int64_t row = 0; row < state->rows; row++) {
            const double newest = distance(state, row, cluster - 1);
            nearest[row] = cluster == 1 ? newest : fmin(nearest[row], newest);
            const double key = nearest[row] / -log(uniform(seed, cluster, row));
            if (key > best) {
                best = key;
                winner = row;
            }
        }
        set_centre(state, cluster, winner);
    }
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

static void move(clustering *state) {
    memset(state->sums, 0, (size_t)(state->k * state->cols) * sizeof *state->sums);
    for (int64_t row = 0; row < state->rows; row++) {
        for (int64_t c = 0; c < state->cols; c++) {
            state->sums[state->labels[row] * state->cols + c] += state->points[row * state->cols + c];
        }
    }
    for (int64_t cluster = 0; cluster < state->k; cluster++) {
        for (int64_t c = 0; state->sizes[cluster] && c < state->cols; c++) {
            state->centres[cluster * state->cols + c] =
                state->sums[cluster * state->cols + c] / (double)state->sizes[cluster];
        }
    }
}

hb_status hb_kmeans_textbook(const hb_problem *whole, hb_answer *answer) {
    const double *params = whole->params.values;
    clustering state = {.points = whole->train.values,
                        .rows = whole->train.rows,
                        .cols = whole->train.cols,
                        .k = (int64_t)params[HB_KMEANS_K]};
    HB_SCOPED_ARENA(scratch);
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, state.rows, 0, &state.labels));
    HB_TRY(hb_answer_add_array(answer, "centroids", HB_FLOAT64, state.k, state.cols, &state.centres));
    HB_TRY(HB_NEW(&scratch, state.sums, state.k * state.cols));
    HB_TRY(HB_NEW(&scratch, state.sizes, state.k));

    if (params[HB_KMEANS_INIT] == HB_INIT_FIRST) {
        for (int64_t cluster = 0; cluster < state.k; cluster++) {
            set_centre(&state, cluster, cluster);
        }
    } else {
        double *nearest;
        HB_TRY(HB_NEW(&scratch, nearest, state.rows));
        start_plus_plus(&state, whole->seed, nearest);
    }
    memset(state.labels, -1, (size_t)state.rows * sizeof *state.labels);
    int64_t iterations = 0, empty = 0;
    bool changed = true;
    for (; changed && iterations < (int64_t)params[HB_KMEANS_ITERS]; iterations++) {
        changed = assign(&state);
        move(&state);
    }
    if (changed) {
        assign(&state);
    }
    for (int64_t cluster = 0; cluster < state.k; cluster++) {
        empty += state.sizes[cluster] == 0;
    }
    hb_answer_add_metric(answer, "inertia", HB_METRIC_REAL, state.inertia);
    hb_answer_add_metric(answer, "iterations", HB_METRIC_INTEGER, (double)iterations);
    hb_answer_add_metric(answer, "empty_clusters", HB_METRIC_INTEGER, (double)empty);
    return HB_OK;
}
