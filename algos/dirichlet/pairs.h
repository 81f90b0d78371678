/* Two clusters of the chain's moments, seen together. */
#pragma once

#include "algos/dirichlet/chain.h"

/* The mean and scatter of both as one, in one column. */
static inline void hb_pool(const hb_chain *chain, int64_t a, int64_t b, int64_t column, double *mean,
                           double *scatter) {
    const hb_moments *moments = &chain->moments;
    const int64_t i = a * chain->cols + column, j = b * chain->cols + column;
    const double share = moments->counts[b] / (moments->counts[a] + moments->counts[b]);
    const double gap = moments->means[j] - moments->means[i];
    *scatter = moments->scatters[i] + moments->scatters[j] + moments->counts[a] * share * gap * gap;
    *mean = moments->means[i] + share * gap;
}

/* Gives b's rows to a. */
static inline void hb_absorb_cluster(hb_chain *chain, int64_t a, int64_t b) {
    hb_moments *moments = &chain->moments;
    for (int64_t c = 0, i = a * chain->cols; c < chain->cols; c++, i++) {
        hb_pool(chain, a, b, c, &moments->means[i], &moments->scatters[i]);
    }
    moments->counts[a] += moments->counts[b];
    moments->counts[b] = 0;
}

static inline double hb_mean_variance(const hb_chain *chain, int64_t a, int64_t b, int64_t column) {
    const hb_moments *moments = &chain->moments;
    const int64_t i = a * chain->cols + column, j = b * chain->cols + column;
    return moments->scatters[i] * (0.5 / moments->counts[a]) +
           moments->scatters[j] * (0.5 / moments->counts[b]) +
           hb_least_variance(&chain->priors[column], moments->means[i]);
}

/* Between their means, in their mean variances. The sum stops once it is past `limit`. */
static inline double hb_squared_distance(const hb_chain *chain, int64_t a, int64_t b, double limit) {
    const double *from = chain->moments.means + a * chain->cols, *to = chain->moments.means + b * chain->cols;
    double sum = 0;
    for (int64_t c = 0; c < chain->cols && sum <= limit; c++) {
        sum += (to[c] - from[c]) * (to[c] - from[c]) / hb_mean_variance(chain, a, b, c);
    }
    return sum;
}

/* One column of the line from a's mean to b's, in the sample's units. A row's place on the line is the sum of
 * (value - origin) × precision × gap, which is the squared distance at b.
 *
 * One step in the column moves a row by `stride`. Each row is moved at random within the longest stride, or
 * the gaps between a column's steps would pass for valleys. */
typedef struct {
    float origin, gap, precision, stride;
} hb_line;

static inline hb_line hb_line_between(const hb_chain *chain, int64_t a, int64_t b, int64_t column) {
    const hb_prior *prior = &chain->priors[column];
    const float origin = hb_sample_value(prior, chain->moments.means[a * chain->cols + column]);
    const float gap = hb_sample_value(prior, chain->moments.means[b * chain->cols + column]) - origin;
    const double precision = prior->spread / hb_mean_variance(chain, a, b, column);
    const float bounded = (float)(precision < 1e30 ? precision : 1e30);
    return (hb_line){origin, gap, bounded, (float)prior->step * bounded * fabsf(gap)};
}
