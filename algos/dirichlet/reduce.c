/* The reduce step: a new model from the moments. */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"

enum { VALUES_IN_TASK = 256 };

typedef struct {
    double gamma, normal;
} variates;

/* Marsaglia and Tsang's method, for a shape of 1 or more. Box and Muller's makes two independent normal
 * values at once, of which it needs only one. */
static inline __attribute__((always_inline)) variates draw_gamma_and_normal(hb_sequence *sequence,
                                                                            double shape) {
    const double d = shape - 1.0 / 3, step = 1 / sqrt(9 * d);
    for (;;) {
        const hb_random bits = hb_next(sequence);
        const float radius = sqrtf(-2 * logf(((float)bits.words[0] + 0.5F) * 0x1p-32F)),
                    angle = (float)bits.words[1] * (float)(2 * M_PI * 0x1p-32);
        const double x = radius * cosf(angle), normal = radius * sinf(angle),
                     uniform = hb_random_uniform(bits, 1);
        const double root = 1 + step * x, v = root * root * root;
        if (v > 0 &&
            (uniform < 1 - 0.0331 * x * x * x * x || log(uniform) < x * x / 2 + d * (1 - v + log(v)))) {
            return (variates){d * v, normal};
        }
    }
}

/* For any shape. A small one's draws underflow, but their logarithms do not. */
static double draw_log_gamma(hb_sequence *sequence, double shape) {
    const double boost = shape < 1 ? log(hb_next_uniform(sequence)) / shape : 0;
    return boost + log(draw_gamma_and_normal(sequence, shape < 1 ? shape + 1 : shape).gamma);
}

/* Cluster k breaks beta(1 + its count, alpha + the later counts) off the stick, and the last takes the rest.
 */
static void draw_weights(hb_chain *chain, const double *counts) {
    double later = 0, log_rest = 0;
    for (int64_t k = 0; k < chain->clusters; k++) {
        later += counts[k];
    }
    for (int64_t k = 0; k < chain->clusters - 1; k++) {
        hb_sequence sequence = hb_sequence_of(chain->seed, chain->sweep, HB_FOR_STICK, k);
        later = fmax(later - counts[k], 0);
        const double taken = draw_log_gamma(&sequence, 1 + counts[k]);
        const double left = draw_log_gamma(&sequence, chain->alpha + later);
        const double both = fmax(taken, left) + log1p(exp(-fabs(taken - left)));
        chain->model.log_weights[k] = log_rest + taken - both;
        log_rest += left - both;
    }
    chain->model.log_weights[chain->clusters - 1] = log_rest;
}

static void draw_shapes(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_chain *chain = context;
    for (int64_t k = begin; k < end; k++) {
        hb_sequence sequence = hb_sequence_of(chain->seed, chain->sweep, HB_FOR_SHAPE, k);
        const double count = chain->moments.counts[k];
        for (int64_t c = 0, i = k * chain->cols; c < chain->cols; c++, i++) {
            const hb_prior *prior = &chain->priors[c];
            const double mean = chain->moments.means[i], strength = prior->strength + count;
            const double rate =
                hb_posterior_rate(prior, count, mean, count > 0 ? chain->moments.scatters[i] : 0);
            const variates drawn = draw_gamma_and_normal(&sequence, HB_PRIOR_SHAPE + count / 2);
            const double variance = rate / drawn.gamma;
            const double expected =
                count > 0 ? mean + prior->strength / strength * (prior->centre - mean) : prior->centre;
            chain->model.variances[i] = variance;
            chain->model.means[i] = expected + sqrt(variance / strength) * drawn.normal;
        }
    }
}

/* An empty cluster stays as it is, and one row says nothing of a variance. */
static void estimate_shapes(hb_chain *chain) {
    for (int64_t k = 0; k < chain->clusters; k++) {
        const double count = chain->moments.counts[k];
        chain->lifetime_counts[k] += count;
        for (int64_t c = 0, i = k * chain->cols; count > 0 && c < chain->cols; c++, i++) {
            const double mean = chain->model.means[i] = chain->moments.means[i];
            if (count > 1) {
                chain->model.variances[i] =
                    fmax(chain->moments.scatters[i] / count, hb_least_variance(&chain->priors[c], mean));
            }
        }
    }
}

void hb_chain_reduce(hb_chain *chain) {
    if (chain->method == HB_METHOD_MAHOUT) {
        estimate_shapes(chain);
        draw_weights(chain, chain->lifetime_counts);
    } else {
        hb_parallel_for(chain->threads, chain->clusters, hb_divide_up(VALUES_IN_TASK, chain->cols),
                        draw_shapes, chain);
        draw_weights(chain, chain->moments.counts);
    }
}
