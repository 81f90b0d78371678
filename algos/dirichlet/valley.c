/* The posterior of the labels favours one cluster for two groups that overlap, since a row that could be in
 * either still pays for its label. What tells two such groups from the halves of one is a valley in the
 * density between them. This looks for it in the chain's sample of the rows.
 *
 * A normal or even group's density is log-concave: halfway between two points it is at least the geometric
 * mean of theirs. So anything less is a valley, even on the slope from a dense group to a thin one. */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <stdatomic.h>

enum { LEAST_ROWS = 24, STRIP = 1024, VALUES_IN_TASK = 1 << 14 };
static const double least_distance = 2; /* in deviations. Nearer normal densities leave no valley. */
static const double significance = 1.5; /* in standard errors of the counts */

typedef struct {
    const hb_chain *chain;
    int64_t a, b;
    double squared_distance;
    atomic_int at_a, between, at_b;
} tube;

/* Counts the rows in a tube from one mean to the other: in a third of that distance about each, and between.
 */
HB_VECTORISED static void count_rows(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    tube *path = context;
    const hb_chain *chain = path->chain;
    const hb_pair pair = hb_pair_of(chain, path->a, path->b);
    const int64_t cols = chain->cols, rows = chain->sample.count;
    const float squared_radius = (float)((double)(cols - 1) + sqrt(2 * (double)cols)),
                inverse = (float)(1 / path->squared_distance);
    int at_a = 0, between = 0, at_b = 0;
    for (int64_t first = begin; first < end; first += STRIP) {
        const int64_t count = hb_min(STRIP, end - first);
        float products[STRIP] = {0}, squares[STRIP] = {0}, stride = 0;
        hb_line line;
        for (int64_t c = 0; c < cols; c++) {
            const int i = (int)(c % HB_STRIP_COLS);
            stride = i ? stride : hb_draw_line(&pair, c, stride, &line);
            const float *values = chain->sample.columns + c * rows + first;
            const float origin = line.origins[i], precision = line.precisions[i], gap = line.gaps[i];
#pragma omp simd
            for (int64_t r = 0; r < count; r++) {
                const float weighted = (values[r] - origin) * precision;
                products[r] += weighted * gap;
                squares[r] += weighted * (values[r] - origin);
            }
        }
        const float *dithers = chain->sample.dithers + first;
#pragma omp simd reduction(+ : at_a, between, at_b)
        for (int64_t r = 0; r < count; r++) {
            const float along = (products[r] + stride * dithers[r]) * inverse;
            const int inside = squares[r] - products[r] * inverse * products[r] <= squared_radius;
            at_a += inside & (fabsf(along) < 1.0F / 6);
            between += inside & (fabsf(along - 0.5F) < 1.0F / 6);
            at_b += inside & (fabsf(along - 1) < 1.0F / 6);
        }
    }
    path->at_a += at_a;
    path->between += between;
    path->at_b += at_b;
}

bool hb_valley_between(const hb_chain *chain, int64_t a, int64_t b) {
    const hb_moments *moments = &chain->moments;
    if (fmin(moments->counts[a], moments->counts[b]) * (double)chain->sample.count <
        LEAST_ROWS * (double)chain->rows) {
        return false;
    }
    const hb_pair pair = hb_pair_of(chain, a, b);
    const double squared_distance = hb_squared_distance(&pair, INFINITY);
    if (!(squared_distance >= least_distance * least_distance)) {
        return false;
    }
    const int64_t values = chain->sample.count * chain->cols;
    tube counts = {.chain = chain, .a = a, .b = b, .squared_distance = squared_distance};
    hb_parallel_for(chain->threads, chain->sample.count,
                    values <= 4 * VALUES_IN_TASK ? chain->sample.count
                                                 : hb_round_up(hb_divide_up(VALUES_IN_TASK, chain->cols), 64),
                    count_rows, &counts);
    const double expected = sqrt((double)counts.at_a * counts.at_b);
    return expected - counts.between >
           significance * sqrt((counts.at_a + counts.at_b) / 4.0 + counts.between);
}
