/* Two clusters of the chain's moments, seen together. */
#pragma once

#include "algos/dirichlet/chain.h"
#include "algos/dirichlet/strips.h"

/* One cluster's moments. */
typedef struct {
    double count, *means, *scatters;
} hb_cluster;

/* With all that a loop over its columns reads, so that the compiler need not fear that a store changes it. */
typedef struct {
    hb_cluster a, b;
    hb_priors priors;
    int64_t cols;
} hb_pair;

static inline hb_cluster hb_cluster_at(const hb_chain *chain, int64_t k) {
    const hb_moments *moments = &chain->moments;
    return (hb_cluster){moments->counts[k], moments->means + k * chain->cols,
                        moments->scatters + k * chain->cols};
}

static inline hb_pair hb_pair_of(const hb_chain *chain, int64_t a, int64_t b) {
    return (hb_pair){hb_cluster_at(chain, a), hb_cluster_at(chain, b), chain->priors, chain->cols};
}

/* Both as one. */
static inline hb_tally hb_pool(const hb_pair *pair, int64_t column) {
    const hb_cluster *a = &pair->a, *b = &pair->b;
    const double share = b->count / (a->count + b->count), gap = b->means[column] - a->means[column];
    return (hb_tally){a->count + b->count, a->means[column] + share * gap,
                      a->scatters[column] + b->scatters[column] + a->count * share * gap * gap};
}

/* Gives b's rows to a. */
static inline void hb_absorb_cluster(hb_chain *chain, int64_t a, int64_t b) {
    const hb_pair pair = hb_pair_of(chain, a, b);
    for (int64_t c = 0; c < pair.cols; c++) {
        const hb_tally pooled = hb_pool(&pair, c);
        pair.a.means[c] = pooled.mean;
        pair.a.scatters[c] = pooled.scatter;
    }
    chain->moments.counts[a] += pair.b.count;
    chain->moments.counts[b] = 0;
}

static inline double hb_mean_variance(const hb_pair *pair, int64_t column) {
    return pair->a.scatters[column] * (0.5 / pair->a.count) +
           pair->b.scatters[column] * (0.5 / pair->b.count) +
           hb_least_variance(&pair->priors, column, pair->a.means[column]);
}

/* Between their means, in their mean variances. The sum stops once it is past `limit`. */
static inline double hb_squared_distance(const hb_pair *pair, double limit) {
    double sum = 0, terms[HB_STRIP_COLS];
    for (int64_t first = 0; first < pair->cols && sum <= limit; first += HB_STRIP_COLS) {
        const int count = hb_strip_cols(pair->cols, first);
        for (int i = 0; i < count; i++) {
            const double gap = pair->b.means[first + i] - pair->a.means[first + i];
            terms[i] = gap * gap / hb_mean_variance(pair, first + i);
        }
        sum += hb_strip_sum(terms, count);
    }
    return sum;
}

/* A strip of the line from a's mean to b's, in the sample's units. A row's place on the line is the sum of
 * (value - origin) × precision × gap, which is the squared distance at b. */
typedef struct {
    float origins[HB_STRIP_COLS], gaps[HB_STRIP_COLS], precisions[HB_STRIP_COLS];
} hb_line;

/* One step in a column moves a row along the line by a stride. Returns the longest of those and of `stride`.
 * Each row is moved at random within it, or the gaps between a column's steps would pass for valleys. */
static inline float hb_draw_line(const hb_pair *pair, int64_t first, float stride, hb_line *line) {
    const int count = hb_strip_cols(pair->cols, first);
#pragma omp simd reduction(max : stride)
    for (int i = 0; i < count; i++) {
        const int64_t c = first + i;
        const double precision = pair->priors.spreads[c] / hb_mean_variance(pair, c);
        line->origins[i] = hb_sample_value(&pair->priors, c, pair->a.means[c]);
        line->gaps[i] = hb_sample_value(&pair->priors, c, pair->b.means[c]) - line->origins[i];
        line->precisions[i] = (float)(precision < 1e30 ? precision : 1e30);
        const float own = (float)pair->priors.steps[c] * line->precisions[i] * fabsf(line->gaps[i]);
        stride = own > stride ? own : stride;
    }
    return stride;
}
