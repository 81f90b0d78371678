/* Burn-in's merges. They need only the moments: the next map step relabels the rows. */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <float.h>

enum { VALUES_IN_TASK = 4096, PAIRS_IN_TASK = 256, TRUSTED_ROWS = 16, LANES = 16 };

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
    int64_t used;
    candidate *candidates;
    float *outlines;      /* each cluster's means and then its scatters, roughly, in the sample's units */
    float *gains;         /* of each pair's union; minus infinity if they are too far apart */
    double common;        /* the part of a cluster's evidence that depends on none of its rows */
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
HB_VECTORISED static double evidence_of(const merging *state, int64_t a, int64_t b) {
    const hb_chain *chain = state->chain;
    const hb_pair pair = hb_pair_of(chain, a, b);
    const double count = pair.a.count + (a == b ? 0 : pair.b.count);
    const double own = a == b ? 0.5 : 1; /* a cluster is two halves of itself */
    hb_log_sum rates = {0, 1}, pulls = {0, 1};
    for (int64_t first = 0; first < pair.cols; first += HB_STRIP_COLS) {
        const int cols = hb_strip_cols(pair.cols, first);
        double strip_rates[HB_STRIP_COLS], strip_pulls[HB_STRIP_COLS];
        for (int i = 0; i < cols; i++) {
            const hb_tally pooled = hb_pool(&pair, first + i);
            strip_pulls[i] = hb_pull(&pair.priors, first + i, count);
            strip_rates[i] =
                hb_posterior_rate(&pair.priors, first + i,
                                  (hb_tally){count, pooled.mean, own * pooled.scatter}, strip_pulls[i]);
        }
        hb_add_logarithms(&rates, strip_rates, cols);
        hb_add_logarithms(&pulls, strip_pulls, cols);
    }
    const double shape = HB_PRIOR_SHAPE + count / 2;
    return state->common + log_gamma(count) + (double)chain->cols * log_gamma(shape) -
           shape * (hb_log_total(rates) - state->log_rates) + hb_log_total(pulls) / 2;
}

static float *outline_of(const merging *state, int64_t k) {
    return state->outlines + 2 * k * hb_round_up(state->chain->cols, LANES);
}

/* The scatters include the least variance, and far more than rounding can put between two means. Columns
 * beyond the last stay 0. */
HB_VECTORISED static void draw_outline(const merging *state, int64_t k) {
    const hb_pair alone = hb_pair_of(state->chain, k, k);
    float *means = outline_of(state, k), *scatters = means + hb_round_up(alone.cols, LANES);
#pragma omp simd
    for (int64_t c = 0; c < alone.cols; c++) {
        const double unit = alone.priors.units[c], mean = alone.a.means[c],
                     scatter =
                         alone.a.scatters[c] + alone.a.count * hb_least_variance(&alone.priors, c, mean);
        means[c] = hb_sample_value(&alone.priors, c, mean - alone.priors.centres[c]);
        const double scaled = scatter * unit * unit + alone.a.count * 0x1p-36 * means[c] * means[c];
        scatters[c] = scaled < 1e37 ? (float)scaled : INFINITY;
    }
}

/* A cluster's slack is how far its evidence lies below its greatest likelihood. */
HB_VECTORISED static void weigh(const merging *state, int64_t k) {
    const hb_chain *chain = state->chain;
    const hb_pair alone = hb_pair_of(chain, k, k);
    const double count = alone.a.count, evidence = evidence_of(state, k, k);
    hb_log_sum variances = {0, 1};
    for (int64_t first = 0; first < alone.cols; first += HB_STRIP_COLS) {
        const int cols = hb_strip_cols(alone.cols, first);
        double ratios[HB_STRIP_COLS];
        for (int i = 0; i < cols; i++) {
            ratios[i] = hb_mean_variance(&alone, first + i) / alone.priors.scales[first + i];
        }
        hb_add_logarithms(&variances, ratios, cols);
    }
    const double greatest = count * (log(count) - 1 - ((double)chain->cols + hb_log_total(variances)) / 2);
    draw_outline(state, k);
    state->candidates[k].evidence = evidence;
    state->candidates[k].slack = log(chain->alpha) / 2 + greatest - evidence;
}

/* Rules most pairs out after a few columns. A union wins at most both clusters' slack and the entropy of
 * their labels, which is at most 2√(pq) bits a row. Each column whose variance it widens by the part x loses
 * it log(1 + x) / 2 a row, which is at least x / (2 + x). */
HB_VECTORISED static bool too_far_apart(const merging *state, int64_t a, int64_t b) {
    const double *counts = state->chain->moments.counts, count = counts[a] + counts[b],
                 balance = counts[a] * counts[b] / count;
    const float room = (float)((state->candidates[a].slack + state->candidates[b].slack) / count +
                               2 * M_LN2 * sqrt(balance / count));
    const int64_t width = hb_round_up(state->chain->cols, LANES);
    const float *first = outline_of(state, a), *second = outline_of(state, b), half = (float)(balance / 2);
    float losses[LANES] = {0};
    for (int64_t c = 0; c < width;) {
        for (const int64_t end = hb_min(c + HB_STRIP_COLS, width); c < end; c += LANES) {
#pragma omp simd
            for (int64_t i = 0; i < LANES; i++) {
                const float gap = first[c + i] - second[c + i], between = half * gap * gap;
                losses[i] += between / (first[width + c + i] + second[width + c + i] + between + FLT_MIN);
            }
        }
        float quarters[4];
        for (int i = 0; i < 4; i++) {
            quarters[i] = (losses[i] + losses[i + 8]) + (losses[i + 4] + losses[i + 12]);
        }
        if ((quarters[0] + quarters[2]) + (quarters[1] + quarters[3]) > room) {
            return true;
        }
    }
    return false;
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
        state->unearned += log(fmax(hb_column_variance(chain, c) / chain->priors.spreads[c], 1)) / 2;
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
    for (int64_t i = begin; i < end; i++) {
        const int64_t k = ((const merging *)context)->used - 1 - i; /* the longest tasks first */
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
HB_VECTORISED static void merge(merging *state, int64_t grown, int64_t absorbed) {
    const int64_t used = state->used;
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
    hb_parallel_for(state->chain->threads, count, hb_divide_up(VALUES_IN_TASK, state->chain->cols + 64),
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
    merging state = {.chain = chain,
                     .used = used,
                     .common = log(chain->alpha) - (double)chain->cols * log_gamma(HB_PRIOR_SHAPE)};
    HB_TRY(HB_NEW(&scratch, state.candidates, used));
    HB_TRY(HB_NEW(&scratch, state.near, used));
    HB_TRY(HB_NEW(&scratch, state.outlines, 2 * used * hb_round_up(chain->cols, LANES)));
    HB_TRY(HB_NEW(&scratch, state.gains, used * (used - 1) / 2));
    for (int64_t c = 0; c < chain->cols; c++) {
        state.log_rates += log(HB_PRIOR_SHAPE * chain->priors.scales[c]);
    }
    find_unearned_gains(&state);
    hb_parallel_for(chain->threads, used, hb_divide_up(VALUES_IN_TASK, chain->cols + 64), weigh_all, &state);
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
            merge(&state, candidates[best].partner, best);
        }
    }
    hb_chain_sort(chain); /* an empty cluster early on the stick would get more than its share of rows */
    return HB_OK;
}
