/* Burn-in's moves. They need only the moments: the next map step relabels the rows. */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"

enum { VALUES_IN_TASK = 2048 };

/* A sum of logarithms that takes few of them. Factors are at least 1. */
typedef struct {
    double sum, product;
} log_sum;

static void add_logarithm(log_sum *total, double factor) {
    if (total->product > 1e100) {
        *total = (log_sum){total->sum + log(total->product), 1};
    }
    total->product *= factor;
}

static double log_gamma(double x) {
    int sign; /* lgamma would put it in a global */
    return lgamma_r(x, &sign);
}

/* The mean and scatter of two clusters together, in one column. */
static void pool(const hb_chain *chain, int64_t a, int64_t b, int64_t column, double *mean, double *scatter) {
    const hb_moments *moments = &chain->moments;
    const int64_t i = a * chain->cols + column, j = b * chain->cols + column;
    const double share = moments->counts[b] / (moments->counts[a] + moments->counts[b]);
    const double gap = moments->means[j] - moments->means[i];
    *scatter = moments->scatters[i] + moments->scatters[j] + moments->counts[a] * share * gap * gap;
    *mean = moments->means[i] + share * gap;
}

/* What clusters a and b as one, or a alone if they are the same, add to the log posterior of the partition.
 * Means, variances and weights are integrated out, and terms that every partition has are left out. */
static double evidence_of(const hb_chain *chain, int64_t a, int64_t b) {
    const hb_moments *moments = &chain->moments;
    const double count = moments->counts[a] + (a == b ? 0 : moments->counts[b]);
    log_sum rates = {0, 1}, strengths = {0, 1};
    for (int64_t c = 0; c < chain->cols; c++) {
        const hb_prior *prior = &chain->priors[c];
        double mean = moments->means[a * chain->cols + c], scatter = moments->scatters[a * chain->cols + c];
        if (a != b) {
            pool(chain, a, b, c, &mean, &scatter);
        }
        add_logarithm(&rates,
                      hb_posterior_rate(prior, count, mean, scatter) / (HB_PRIOR_SHAPE * prior->scale));
        add_logarithm(&strengths, 1 + count / prior->strength);
    }
    const double shape = HB_PRIOR_SHAPE + count / 2;
    return log(chain->alpha) + log_gamma(count) +
           (double)chain->cols * (log_gamma(shape) - log_gamma(HB_PRIOR_SHAPE)) -
           shape * (rates.sum + log(rates.product)) - (strengths.sum + log(strengths.product)) / 2;
}

typedef struct {
    const hb_chain *chain;
    int64_t cluster;
} suitor;

/* Leaves in the ranking how much each union would raise the log posterior. */
static void weigh_unions(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_chain *chain = ((const suitor *)context)->chain;
    const int64_t k = ((const suitor *)context)->cluster;
    for (int64_t other = begin; other < end; other++) {
        chain->ranking[other].key =
            other != k && chain->moments.counts[other] > 0
                ? evidence_of(chain, k, other) - chain->evidence[k] - chain->evidence[other]
                : 0;
    }
}

/* The cluster whose union with k raises the posterior most, or k if none raises it. */
static int64_t best_partner(const hb_chain *chain, int64_t k, int64_t used) {
    hb_parallel_for(chain->threads, used, hb_divide_up(VALUES_IN_TASK, chain->cols), weigh_unions,
                    &(suitor){chain, k});
    int64_t best = k;
    for (int64_t other = 0; other < used; other++) {
        best = chain->ranking[other].key > chain->ranking[best].key ? other : best;
    }
    return best;
}

/* Small clusters go first, and each union goes on merging while that pays. */
void hb_chain_merge(hb_chain *chain) {
    hb_moments *moments = &chain->moments;
    const int64_t used = hb_chain_sort(chain), cols = chain->cols;
    for (int64_t k = 0; k < used; k++) {
        chain->evidence[k] = evidence_of(chain, k, k);
    }
    for (int64_t k = used - 1; k >= 0; k--) {
        for (int64_t other; moments->counts[k] > 0 && (other = best_partner(chain, k, used)) != k;) {
            for (int64_t c = 0; c < cols; c++) {
                pool(chain, k, other, c, &moments->means[k * cols + c], &moments->scatters[k * cols + c]);
            }
            moments->counts[k] += moments->counts[other];
            moments->counts[other] = 0;
            chain->evidence[k] = evidence_of(chain, k, k);
        }
    }
    hb_chain_sort(chain); /* an empty cluster early on the stick would get more than its share of rows */
}

/* How many times a cluster's variance exceeds the usual one. */
static double excess(const hb_chain *chain, int64_t k, int64_t column) {
    return chain->moments.scatters[k * chain->cols + column] /
           (chain->moments.counts[k] * chain->priors[column].scale);
}

/* Cuts a cluster at its mean across its widest column, as if it were normal. Some noise in the widths lets a
 * later try take another column. */
static void halve(hb_chain *chain, int64_t k, int64_t vacant) {
    hb_moments *moments = &chain->moments;
    hb_sequence sequence = hb_sequence_of(chain->seed, chain->sweep, HB_FOR_SPLIT, k);
    const int64_t cols = chain->cols;
    int64_t widest = 0;
    double most = 0;
    for (int64_t c = 0; c < cols; c++) {
        const double width = excess(chain, k, c) * (1 + hb_next_uniform(&sequence) / 2);
        widest = width > most ? c : widest;
        most = fmax(width, most);
        moments->scatters[k * cols + c] /= 2;
    }
    moments->counts[k] /= 2;
    const double step = sqrt(M_2_PI * moments->scatters[k * cols + widest] / moments->counts[k]);
    moments->scatters[k * cols + widest] *= 1 - M_2_PI;
    hb_copy_cluster(cols, moments, vacant, moments, k);
    moments->means[k * cols + widest] -= step;
    moments->means[vacant * cols + widest] += step;
}

/* Splits on trial, widest first, as many clusters as there are empty ones. A later merge undoes mistakes. */
void hb_chain_split(hb_chain *chain) {
    const int64_t used = hb_chain_sort(chain);
    for (int64_t k = 0; k < used; k++) {
        double width = 0;
        for (int64_t c = 0; c < chain->cols; c++) {
            width += log(fmax(excess(chain, k, c), 1));
        }
        chain->ranking[k] = (hb_ranked){width * chain->moments.counts[k], k};
    }
    hb_rank(chain->ranking, used);
    for (int64_t i = 0, vacant = used; i < used && vacant < chain->clusters; i++) {
        if (chain->moments.counts[chain->ranking[i].cluster] > 1) {
            halve(chain, chain->ranking[i].cluster, vacant++);
        }
    }
}
