/* The reduce step: a new model from the moments. */
#include "algos/dirichlet/steps.h"
#include "algos/dirichlet/variates.h"
#include "variants/threads.h"
#include "variants/vectors.h"

enum { VALUES_IN_TASK = 1024, STICK_COST = 32 }; /* a stick takes as long as so many values */

/* Cluster k breaks beta(1 + its count, alpha + the later counts) off the stick, and the last takes the rest.
 * The later counts wait in `log_rests`. */
static void count_later(hb_chain *chain, const double *counts) {
    double later = 0;
    for (int64_t k = chain->clusters - 1; k >= 0; k--) {
        chain->log_rests[k] = later;
        later += counts[k];
    }
}

static void break_stick(const hb_chain *chain, int64_t k, double count) {
    hb_sequence sequence = hb_sequence_of(chain->seed, chain->sweep, HB_FOR_STICK, k);
    const double taken = hb_draw_log_gamma(&sequence, 1 + count);
    const double left = hb_draw_log_gamma(&sequence, chain->alpha + chain->log_rests[k]);
    const double both = fmax(taken, left) + log1p(exp(-fabs(taken - left)));
    chain->model.log_weights[k] = k < chain->clusters - 1 ? taken - both : 0;
    chain->log_rests[k] = left - both;
}

/* From shares of what earlier clusters left to shares of the whole stick. */
static void lay_sticks(hb_chain *chain) {
    double log_rest = 0;
    for (int64_t k = 0; k < chain->clusters; k++) {
        chain->model.log_weights[k] += log_rest;
        log_rest += chain->log_rests[k];
    }
}

/* The variates wait in the model's places. */
HB_VECTORISED static void draw_shape(const hb_chain *chain, int64_t k) {
    const hb_cluster own = hb_cluster_at(chain, k);
    const hb_priors priors = chain->priors;
    const int64_t cols = chain->cols;
    double *means = chain->model.means + k * cols, *variances = chain->model.variances + k * cols;
    hb_sequence sequence = hb_sequence_of(chain->seed, chain->sweep, HB_FOR_SHAPE, k);
    hb_draw_gammas_and_normals(&sequence, HB_PRIOR_SHAPE + own.count / 2, cols, variances, means);
    const double *row_means = own.count > 0 ? own.means : priors.centres, scattered = own.count > 0;
    const double *scatters = own.count > 0 ? own.scatters : priors.scales; /* any finite values */
#pragma omp simd
    for (int64_t c = 0; c < cols; c++) {
        const hb_tally rows = {own.count, row_means[c], scattered * scatters[c]};
        const double share = 1 / (priors.strengths[c] + own.count), pull = priors.strengths[c] * share;
        variances[c] = hb_posterior_rate(&priors, c, rows, pull) / variances[c];
        means[c] = rows.mean + pull * (priors.centres[c] - rows.mean) + sqrt(variances[c] * share) * means[c];
    }
}

static void draw_clusters(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_chain *chain = context;
    for (int64_t k = begin; k < end; k++) {
        draw_shape(chain, k);
        break_stick(chain, k, chain->moments.counts[k]);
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
                    fmax(chain->moments.scatters[i] / count, hb_least_variance(&chain->priors, c, mean));
            }
        }
    }
}

void hb_chain_reduce(hb_chain *chain) {
    if (chain->method == HB_METHOD_MAHOUT) {
        estimate_shapes(chain);
        count_later(chain, chain->lifetime_counts);
        for (int64_t k = 0; k < chain->clusters; k++) {
            break_stick(chain, k, chain->lifetime_counts[k]);
        }
    } else {
        count_later(chain, chain->moments.counts);
        hb_parallel_for(chain->threads, chain->clusters,
                        hb_divide_up(VALUES_IN_TASK, chain->cols + STICK_COST), draw_clusters, chain);
    }
    lay_sticks(chain);
}
