/* Burn-in's merges. They need only the moments: the next map step relabels the rows. */
#include "algos/dirichlet/log_sum.h"
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"

enum { VALUES_IN_TASK = 1024, PAIRS_IN_TASK = 256, TRUSTED_ROWS = 16 };

/* The posterior charges for the label of a row that either cluster could have. A merge must gain this many
 * nats for each bit of label that it saves, which keeps equal groups apart from about 3 deviations on. */
static const double overlap_toll = 0.1;

/* Of one cluster. */
typedef struct {
    double evidence, slack;
    double gain;     /* of its best union with an earlier cluster, or 0 if none gains */
    int64_t partner; /* in that union */
} candidate;

typedef struct {
    hb_chain *chain;
    candidate *candidates;
    float *gains;         /* of each pair's union; minus infinity if they are too far apart */
    double log_rates;     /* of the priors' rates, summed over the columns */
    int64_t grown, *near; /* the cluster that the last merge made, and those that either part was near */
    double unearned, unearned_if_trusted;
} merging;

static double log_gamma(double x) {
    int sign; /* lgamma would put it in a global */
    return lgamma_r(x, &sign);
}

/* What clusters a and b as one, or a alone if they are the same, add to the log posterior of the partition.
 * Means, variances and weights are integrated out, and terms that every partition has are left out. */
static double evidence_of(const merging *state, int64_t a, int64_t b) {
    const hb_chain *chain = state->chain;
    const hb_moments *moments = &chain->moments;
    const double count = moments->counts[a] + (a == b ? 0 : moments->counts[b]);
    hb_log_sum rates = {0, 1}, pulls = {0, 1};
    for (int64_t c = 0; c < chain->cols; c++) {
        const hb_prior *prior = &chain->priors[c];
        double mean = moments->means[a * chain->cols + c], scatter = moments->scatters[a * chain->cols + c];
        if (a != b) {
            hb_pool(chain, a, b, c, &mean, &scatter);
        }
        hb_add_logarithm(&rates, hb_posterior_rate(prior, count, mean, scatter));
        hb_add_logarithm(&pulls, prior->strength / (prior->strength + count));
    }
    const double shape = HB_PRIOR_SHAPE + count / 2;
    return log(chain->alpha) + log_gamma(count) +
           (double)chain->cols * (log_gamma(shape) - log_gamma(HB_PRIOR_SHAPE)) -
           shape * (hb_log_total(rates) - state->log_rates) + hb_log_total(pulls) / 2;
}

/* A cluster's slack is how far its evidence lies below its greatest likelihood. */
static void weigh(const merging *state, int64_t k) {
    const hb_chain *chain = state->chain;
    const double count = chain->moments.counts[k], evidence = evidence_of(state, k, k);
    hb_log_sum variances = {0, 1};
    for (int64_t c = 0; c < chain->cols; c++) {
        hb_add_logarithm(&variances, hb_mean_variance(chain, k, k, c) / chain->priors[c].scale);
    }
    const double greatest = count * (log(count) - 1 - ((double)chain->cols + hb_log_total(variances)) / 2);
    state->candidates[k].evidence = evidence;
    state->candidates[k].slack = log(chain->alpha) / 2 + greatest - evidence;
}

/* Rules most pairs out after a few columns. A union wins at most both clusters' slack and the entropy of
 * their labels, which is at most 2√(pq) bits a row. Each column whose variance it widens by the part x loses
 * it log(1 + x) / 2 a row, which is at least x / (2 + x). */
static bool too_far_apart(const merging *state, int64_t a, int64_t b) {
    const hb_chain *chain = state->chain;
    const hb_moments *moments = &chain->moments;
    const double count = moments->counts[a] + moments->counts[b],
                 balance = moments->counts[a] * moments->counts[b] / count;
    double room =
        (state->candidates[a].slack + state->candidates[b].slack) / count + 2 * M_LN2 * sqrt(balance / count);
    for (int64_t c = 0, i = a * chain->cols, j = b * chain->cols; c < chain->cols && room >= 0;
         c++, i++, j++) {
        const double gap = moments->means[i] - moments->means[j], between = balance * gap * gap,
                     within =
                         moments->scatters[i] + moments->scatters[j] +
                         count * hb_least_variance(&chain->priors[c], fabs(moments->means[i]) + fabs(gap));
        room -= between / (2 * within + between);
    }
    return room < 0;
}

/* The prior lets means reach far beyond the data, which costs every cluster much of its evidence, and would
 * merge small groups that are plainly apart. So a merge gets no credit for that reach, nor for what extreme
 * values add to it. Where many columns make the reach a far larger volume, a cluster of few rows keeps paying
 * for the rest, or each odd row would stay a cluster. */
static void find_unearned_gains(merging *state) {
    const hb_chain *chain = state->chain;
    state->unearned = log(HB_PRIOR_VOLUME);
    state->unearned_if_trusted = fdim((double)chain->cols * log(HB_PRIOR_REACH), log(HB_PRIOR_VOLUME));
    for (int64_t c = 0; c < chain->cols; c++) {
        state->unearned += log(fmax(hb_column_variance(chain, c) / chain->priors[c].spread, 1)) / 2;
    }
}

/* The gain is by the row, or a large cluster would swallow its neighbours before their fragments have joined.
 */
static double gain_of(const merging *state, int64_t a, int64_t b) {
    if (too_far_apart(state, a, b)) {
        return -INFINITY;
    }
    const double *counts = state->chain->moments.counts;
    const double count = counts[a] + counts[b], fewer = fmin(counts[a], counts[b]), share = fewer / count;
    const double gain = evidence_of(state, a, b) - state->candidates[a].evidence -
                        state->candidates[b].evidence - state->unearned -
                        state->unearned_if_trusted * fmin((fewer - 1) / TRUSTED_ROWS, 1);
    return gain > 0 ? gain / count + overlap_toll * (share * log2(share) + (1 - share) * log2(1 - share)) : 0;
}

static float *gain_at(const merging *state, int64_t a, int64_t b) {
    return state->gains + hb_max(a, b) * (hb_max(a, b) - 1) / 2 + hb_min(a, b);
}

static void find_partner(const merging *state, int64_t k) {
    const float *gains = gain_at(state, k, 0);
    float most = 0;
    int64_t partner = -1;
    for (int64_t other = 0; other < k; other++) {
        partner = gains[other] > most ? other : partner;
        most = gains[other] > most ? gains[other] : most;
    }
    state->candidates[k].gain = most;
    state->candidates[k].partner = partner;
}

static void weigh_all(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    for (int64_t k = begin; k < end; k++) {
        weigh(context, k);
    }
}

static void find_partners(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    for (int64_t k = begin; k < end; k++) {
        for (int64_t partner = 0; partner < k; partner++) {
            *gain_at(context, k, partner) = (float)gain_of(context, k, partner);
        }
        find_partner(context, k);
    }
}

static void renew_gains(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const merging *state = context;
    for (int64_t i = begin; i < end; i++) {
        *gain_at(state, state->near[i], state->grown) = (float)gain_of(state, state->near[i], state->grown);
    }
}

/* What was too far from both parts is not tried with their union until the next call of hb_chain_merge. */
static void merge(merging *state, int64_t used, int64_t grown, int64_t absorbed) {
    hb_absorb_cluster(state->chain, grown, absorbed);
    weigh(state, grown);
    *gain_at(state, grown, absorbed) = -INFINITY;
    int64_t count = 0;
    for (int64_t k = 0; k < used; k++) {
        if (k != grown && k != absorbed) {
            state->near[count] = k;
            count += *gain_at(state, k, grown) > -INFINITY || *gain_at(state, k, absorbed) > -INFINITY;
            *gain_at(state, k, absorbed) = -INFINITY;
        }
    }
    state->grown = grown;
    hb_parallel_for(state->chain->threads, count, hb_divide_up(VALUES_IN_TASK, state->chain->cols + 8),
                    renew_gains, state);
    for (int64_t k = grown; k < used; k++) {
        const candidate *held = &state->candidates[k];
        if (k == grown || held->partner == grown || held->partner == absorbed ||
            *gain_at(state, k, grown) > held->gain) {
            find_partner(state, k);
        }
    }
}

/* Merges the best pair of all that has no valley, for as long as one gains. */
hb_status hb_chain_merge(hb_chain *chain) {
    const int64_t used = hb_chain_sort(chain);
    HB_SCOPED_ARENA(scratch);
    merging state = {.chain = chain};
    HB_TRY(HB_NEW(&scratch, state.candidates, used));
    HB_TRY(HB_NEW(&scratch, state.near, used));
    HB_TRY(HB_NEW(&scratch, state.gains, used * (used - 1) / 2));
    for (int64_t c = 0; c < chain->cols; c++) {
        state.log_rates += log(HB_PRIOR_SHAPE * chain->priors[c].scale);
    }
    find_unearned_gains(&state);
    hb_parallel_for(chain->threads, used, hb_divide_up(VALUES_IN_TASK, chain->cols), weigh_all, &state);
    hb_parallel_for(chain->threads, used, hb_divide_up(PAIRS_IN_TASK, used), find_partners, &state);
    for (const candidate *candidates = state.candidates;;) {
        int64_t best = 0;
        for (int64_t k = 1; k < used; k++) {
            best = candidates[k].gain > candidates[best].gain ? k : best;
        }
        if (best == 0) {
            break;
        }
        if (hb_valley_between(chain, best, candidates[best].partner)) {
            *gain_at(&state, best, candidates[best].partner) = 0;
            find_partner(&state, best);
        } else {
            merge(&state, used, candidates[best].partner, best);
        }
    }
    hb_chain_sort(chain); /* an empty cluster early on the stick would get more than its share of rows */
    return HB_OK;
}
