#include "algos/kmeans/plain_start.h"
#include "algos/kmeans/kmeans.h"
#include "core/random.h"
#include "variants/threads.h"

enum { GRAIN = 1024 };

static void widen(const float *values, int64_t count, double *wide) {
    for (int64_t i = 0; i < count; i++) {
        wide[i] = values[i];
    }
}

static double uniform(uint64_t seed, int64_t round, int64_t row) {
    return hb_random_uniform(hb_random_draw(seed, HB_RANDOM_ALGORITHM, (uint32_t)round, (uint64_t)row), 0);
}

typedef struct {
    hb_plain_starter starter;
    uint64_t seed;
    int64_t round;
    const double *newest;
    double *nearest, *keys; /* for each row */
} drawing;

static void enter_rows(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const drawing *draw = context;
    const hb_matrix *points = draw->starter.points;
    for (int64_t row = begin; row < end; row++) {
        const double distance =
            draw->starter.distance(draw->newest, points->values + row * points->cols, points->cols);
        draw->nearest[row] = draw->round == 1 ? distance : fmin(draw->nearest[row], distance);
        draw->keys[row] = draw->nearest[row] / -log(uniform(draw->seed, draw->round, row));
    }
}

static hb_status start_plus_plus(hb_plain_starter starter, uint64_t seed, double *centres) {
    const hb_matrix *points = starter.points;
    const int64_t cols = points->cols;
    HB_SCOPED_ARENA(scratch);
    drawing draw = {.starter = starter, .seed = seed};
    HB_TRY(HB_NEW(&scratch, draw.nearest, points->rows));
    HB_TRY(HB_NEW(&scratch, draw.keys, points->rows));
    widen(points->values + (int64_t)(uniform(seed, 0, 0) * (double)points->rows) * cols, cols, centres);
    for (draw.round = 1; draw.round < starter.k; draw.round++) {
        draw.newest = centres + (draw.round - 1) * cols;
        hb_parallel_for(starter.threads, points->rows, GRAIN, enter_rows, &draw);
        int64_t winner = 0;
        for (int64_t row = 0; row < points->rows; row++) {
            winner = draw.keys[row] > draw.keys[winner] ? row : winner;
        }
        widen(points->values + winner * cols, cols, centres + draw.round * cols);
    }
    return HB_OK;
}

hb_status hb_plain_start(hb_plain_starter starter, hb_init init, uint64_t seed, double *centres) {
    if (init == HB_INIT_FIRST) {
        widen(starter.points->values, starter.k * starter.points->cols, centres);
        return HB_OK;
    }
    return start_plus_plus(starter, seed, centres);
}

hb_status hb_plain_kmeans_start(hb_plain_starter starter, const hb_problem *whole, int64_t number,
                                double *centres) {
    if (whole->centres.rows) {
        widen(whole->centres.values, starter.k * whole->centres.cols, centres);
        return HB_OK;
    }
    return hb_plain_start(starter, (hb_init)whole->params.values[HB_KMEANS_INIT],
                          hb_kmeans_seed(whole, number), centres);
}

double hb_plain_start_cost(hb_init init, int64_t k, int64_t cols) {
    return init == HB_INIT_FIRST ? 0 : (double)k * (2 * (double)cols + 150); /* with a draw and a logarithm */
}

double hb_mean_variance(const hb_matrix *points) {
    enum { SLAB = 256 }; /* columns at a time */
    double scatter = 0;
    for (int64_t first = 0; first < points->cols; first += SLAB) {
        const int64_t width = hb_min(SLAB, points->cols - first);
        double sums[SLAB] = {0};
        for (int64_t row = 0; row < points->rows; row++) {
            for (int64_t c = 0; c < width; c++) {
                sums[c] += points->values[row * points->cols + first + c];
            }
        }
        for (int64_t row = 0; row < points->rows; row++) {
            for (int64_t c = 0; c < width; c++) {
                const double difference =
                    points->values[row * points->cols + first + c] - sums[c] / (double)points->rows;
                scatter += difference * difference;
            }
        }
    }
    return scatter / ((double)points->rows * (double)points->cols);
}
