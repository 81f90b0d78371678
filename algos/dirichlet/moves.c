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

/* The prior lets means reach far beyond the data, which costs every cluster much of its evidence, and would
 * merge small groups that are plainly apart. So a merge gets no credit for that reach, nor for what extreme
 * values add to it. */
static double unearned_gain(const hb_chain *chain) {
    double gain = log(HB_PRIOR_VOLUME);
    for (int64_t c = 0; c < chain->cols; c++) {
        gain += log(fmax(hb_column_variance(chain, c) / chain->priors[c].spread, 1)) / 2;
    }
    return gain;
}

/* While merging, a cluster's place in the ranking holds its best partner among the earlier clusters, with the
 * gain of that union as its key. The key is 0 if no union gains. */
typedef struct {
    hb_chain *chain;
    double unearned;
    int64_t grown, absorbed; /* the clusters of the last merge */
} merging;

/* The gain is by the row, or a large cluster would swallow its neighbours before their fragments have joined.
 */
static void consider(const merging *state, int64_t k, int64_t partner) {
    const hb_chain *chain = state->chain;
    const double *counts = chain->moments.counts;
    if (counts[k] > 0 && counts[partner] > 0) {
        const double gain = (evidence_of(chain, k, partner) - chain->evidence[k] - chain->evidence[partner] -
                             state->unearned) /
                            (counts[k] + counts[partner]);
        if (gain > chain->ranking[k].key && !hb_valley_between(chain, k, partner)) {
            chain->ranking[k] = (hb_ranked){gain, partner};
        }
    }
}

static void find_partners(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const merging *state = context;
    for (int64_t k = begin; k < end; k++) {
        state->chain->ranking[k] = (hb_ranked){0, -1};
        for (int64_t partner = 0; partner < k; partner++) {
            consider(state, k, partner);
        }
    }
}

static void update_partners(void *context, int64_t begin, int64_t end, int thread) {
    const merging *state = context;
    for (int64_t k = begin; k < end; k++) {
        const int64_t partner = state->chain->ranking[k].cluster;
        if (k == state->grown || partner == state->grown || partner == state->absorbed) {
            find_partners(context, k, k + 1, thread);
        } else if (k > state->grown) {
            consider(state, k, state->grown);
        }
    }
}

/* Merges the best pair of all, for as long as one gains. */
void hb_chain_merge(hb_chain *chain) {
    hb_moments *moments = &chain->moments;
    const int64_t used = hb_chain_sort(chain), cols = chain->cols, grain = hb_divide_up(VALUES_IN_TASK, cols);
    merging state = {.chain = chain, .unearned = unearned_gain(chain)};
    for (int64_t k = 0; k < used; k++) {
        chain->evidence[k] = evidence_of(chain, k, k);
    }
    hb_parallel_for(chain->threads, used, hb_divide_up(grain, used), find_partners, &state);
    for (;;) {
        int64_t best = 0;
        for (int64_t k = 1; k < used; k++) {
            best = chain->ranking[k].key > chain->ranking[best].key ? k : best;
        }
        if (best == 0) {
            break;
        }
        const int64_t k = state.grown = chain->ranking[best].cluster;
        for (int64_t c = 0; c < cols; c++) {
            pool(chain, k, best, c, &moments->means[k * cols + c], &moments->scatters[k * cols + c]);
        }
        moments->counts[k] += moments->counts[best];
        moments->counts[state.absorbed = best] = 0;
        chain->evidence[k] = evidence_of(chain, k, k);
        hb_parallel_for(chain->threads, used, grain, update_partners, &state);
    }
    hb_chain_sort(chain); /* an empty cluster early on the stick would get more than its share of rows */
}

/* How many times a cluster's variance exceeds the usual one. */
static double excess(const hb_chain *chain, int64_t k, int64_t column) {
    return chain->moments.scatters[k * chain->cols + column] /
           (chain->moments.counts[k] * chain->priors[column].scale);
}

/* Cuts a cluster across its widest column: at its mean as if it were normal, or into more slices as if it
 * were even. Some noise in the widths lets a later try take another column. */
static void slice(hb_chain *chain, int64_t k, int64_t slices, int64_t vacant) {
    hb_moments *moments = &chain->moments;
    hb_sequence sequence = hb_sequence_of(chain->seed, chain->sweep, HB_FOR_SPLIT, k);
    const int64_t cols = chain->cols;
    int64_t widest = 0;
    double most = 0;
    for (int64_t c = 0; c < cols; c++) {
        const double width = excess(chain, k, c) * (1 + hb_next_uniform(&sequence) / 2);
        widest = width > most ? c : widest;
        most = fmax(width, most);
        moments->scatters[k * cols + c] /= (double)slices;
    }
    moments->counts[k] /= (double)slices;
    const double mean = moments->means[k * cols + widest],
                 deviation = sqrt(moments->scatters[k * cols + widest] / moments->counts[k]),
                 step = deviation * (slices == 2 ? 2 * sqrt(M_2_PI) : sqrt(12) / (double)slices);
    moments->scatters[k * cols + widest] *= slices == 2 ? 1 - M_2_PI : 1 / (double)(slices * slices);
    for (int64_t i = 0; i < slices; i++) {
        const int64_t place = i ? vacant + i - 1 : k;
        if (i) {
            hb_copy_cluster(cols, moments, place, moments, k);
        }
        moments->means[place * cols + widest] = mean + step * ((double)i - (double)(slices - 1) / 2);
    }
}

/* Splits on trial, widest first, into the empty clusters. A later merge undoes mistakes. */
void hb_chain_split(hb_chain *chain, int64_t most_slices) {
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
        const double count = chain->moments.counts[chain->ranking[i].cluster];
        const int64_t room = (chain->clusters - vacant) / (used - i) + 1,
                      slices =
                          hb_max(2, hb_min(hb_min(room, most_slices), (int64_t)count / HB_ROWS_FOR_CLUSTER));
        if (count > 1) {
            slice(chain, chain->ranking[i].cluster, slices, vacant);
            vacant += slices - 1;
        }
    }
}
