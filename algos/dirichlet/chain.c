#include "algos/dirichlet/chain.h"
#include "algos/dirichlet/strips.h"
#include "variants/exec.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_SAMPLE = 1024, MOST_SAMPLE = 8192, SAMPLE_VALUES = 32768, VALUES_IN_TASK = 4096 };
enum { LINE_BYTES = 64 };

static hb_status new_moments(hb_arena *arena, int64_t clusters, int64_t cols, hb_moments *moments) {
    HB_TRY(HB_NEW(arena, moments->counts, clusters));
    HB_TRY(HB_NEW(arena, moments->means, clusters * cols));
    return HB_NEW(arena, moments->scatters, clusters * cols);
}

static hb_status new_priors(hb_arena *arena, int64_t cols, hb_priors *priors) {
    double **arrays[] = {&priors->centres, &priors->strengths, &priors->scales, &priors->grains,
                         &priors->spreads, &priors->units,     &priors->steps};
    for (size_t i = 0; i < HB_COUNT(arrays); i++) {
        HB_TRY(HB_NEW(arena, *arrays[i], cols));
    }
    return HB_OK;
}

hb_status hb_new_floats(hb_arena *arena, int64_t count, float **floats) {
    *floats =
        aligned_alloc(LINE_BYTES, (size_t)hb_round_up((count + 1) * (int64_t)sizeof **floats, LINE_BYTES));
    return *floats ? hb_arena_own(arena, *floats, free)
                   : HB_FAIL(HB_NO_MEMORY, "out of host memory for the sample");
}

hb_status hb_sample_open(hb_arena *arena, hb_chain *chain, int64_t count) {
    chain->sample = (hb_row_sample){.count = count};
    HB_TRY(HB_NEW(arena, chain->sample.rows, count));
    return HB_NEW(arena, chain->sample.dithers, count);
}

hb_status hb_chain_open(hb_arena *arena, const hb_mapper *mapper, const hb_problem *problem,
                        hb_chain *chain) {
    const double *params = problem->params.values;
    const int64_t clusters = (int64_t)params[HB_DIRICHLET_MAX_CLUSTERS], cols = problem->train.cols;
    *chain = (hb_chain){.mapper = mapper,
                        .method = (hb_dirichlet_method)params[HB_DIRICHLET_METHOD],
                        .rows = problem->train.total,
                        .cols = cols,
                        .clusters = clusters,
                        .alpha = params[HB_DIRICHLET_ALPHA],
                        .seed = problem->seed,
                        .threads = mapper->exec ? hb_exec_options_of(mapper->exec)->threads : 1,
                        .model.clusters = clusters};
    const int64_t wanted = hb_max(HB_ROWS_FOR_CLUSTER * clusters, hb_max(LEAST_SAMPLE, SAMPLE_VALUES / cols));
    HB_TRY(hb_sample_open(arena, chain, hb_min(hb_min(wanted, MOST_SAMPLE), chain->rows)));
    HB_TRY(hb_new_floats(arena, cols * chain->sample.count, &chain->sample.values));
    HB_TRY(hb_new_floats(arena, cols * chain->sample.count, &chain->sample.columns));
    HB_TRY(new_priors(arena, cols, &chain->priors));
    HB_TRY(HB_NEW(arena, chain->log_rests, clusters));
    HB_TRY(HB_NEW(arena, chain->model.log_weights, clusters));
    HB_TRY(HB_NEW(arena, chain->model.means, clusters * cols));
    HB_TRY(HB_NEW(arena, chain->model.variances, clusters * cols));
    HB_TRY(HB_NEW(arena, chain->lifetime_counts, clusters));
    HB_TRY(HB_NEW(arena, chain->ranking, clusters));
    HB_TRY(new_moments(arena, clusters, cols, &chain->moments));
    HB_TRY(new_moments(arena, clusters, cols, &chain->spare));
    return new_moments(arena, 1, cols, &chain->whole);
}

hb_status hb_chain_map(hb_chain *chain, hb_map_mode mode) {
    const hb_map_request request = {mode,          chain->seed,     chain->sweep, &chain->model,
                                    &chain->whole, &chain->moments, NULL};
    HB_TRY(chain->mapper->map(chain->mapper, &request));
    for (int64_t k = 0; chain->history && mode == HB_MAP_DRAW && k < chain->clusters; k++) {
        int64_t *entry = chain->history + (int64_t)(chain->sweep - 1) * HB_SWEEP_WIDTH;
        entry[HB_SWEEP_ROWS] += (int64_t)chain->moments.counts[k];
        entry[HB_SWEEP_CLUSTERS] += chain->moments.counts[k] > 0;
    }
    return HB_OK;
}

static int by_falling_key(const void *left, const void *right) {
    const hb_ranked *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key) - (a->key > b->key) : (int)(a->cluster - b->cluster);
}

void hb_rank(hb_ranked *ranking, int64_t count) {
    qsort(ranking, (size_t)count, sizeof *ranking, by_falling_key);
}

void hb_copy_cluster(int64_t cols, hb_moments *to, int64_t place, const hb_moments *from, int64_t k) {
    to->counts[place] = from->counts[k];
    memcpy(to->means + place * cols, from->means + k * cols, (size_t)cols * sizeof(double));
    memcpy(to->scatters + place * cols, from->scatters + k * cols, (size_t)cols * sizeof(double));
}

static void copy_ranked(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    hb_chain *chain = context;
    for (int64_t k = begin; k < end; k++) {
        hb_copy_cluster(chain->cols, &chain->moments, k, &chain->spare, chain->ranking[k].cluster);
    }
}

int64_t hb_chain_sort(hb_chain *chain) {
    const hb_moments unsorted = chain->moments;
    int64_t used = 0;
    for (int64_t k = 0; k < chain->clusters; k++) {
        chain->ranking[k] = (hb_ranked){unsorted.counts[k], k};
        used += unsorted.counts[k] > 0;
    }
    hb_rank(chain->ranking, chain->clusters);
    chain->moments = chain->spare;
    chain->spare = unsorted;
    hb_parallel_for(chain->threads, chain->clusters, hb_divide_up(VALUES_IN_TASK, chain->cols), copy_ranked,
                    chain);
    return used;
}

/* The scale is a geometric mean over the rows, which one wide cluster or one outlier cannot take over. Means
 * reach far beyond the data, so that they pull no variance up, and over many times its volume, so that an
 * empty cluster seldom lands among the rows and keeps a few. */
HB_VECTORISED static void fit_columns(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_chain *chain = context;
    const hb_priors priors = chain->priors;
    const double reach = fmax(HB_PRIOR_REACH, pow(HB_PRIOR_VOLUME, 1 / (double)chain->cols));
    double logarithms[HB_STRIP_COLS] = {0}, freedom = 0;
    for (int64_t k = 0; k < chain->clusters; k++) {
        const double own = chain->moments.counts[k] - 1, *means = chain->moments.means + k * chain->cols,
                     *scatters = chain->moments.scatters + k * chain->cols;
        if (own > 0) {
            const double share = 1 / own;
#pragma omp simd
            for (int64_t c = begin; c < end; c++) {
                logarithms[c - begin] +=
                    own * hb_rough_log(scatters[c] * share + hb_least_variance(&priors, c, means[c]));
            }
            freedom += own;
        }
    }
    for (int64_t c = begin; c < end; c++) {
        const double overall =
            hb_column_variance(chain, c) + hb_least_variance(&priors, c, priors.centres[c]);
        priors.scales[c] = freedom > 0 ? exp(logarithms[c - begin] / freedom) : overall;
        priors.strengths[c] = priors.scales[c] / (reach * reach * overall);
    }
}

void hb_chain_fit_prior(hb_chain *chain) {
    const int64_t grain = hb_round_up(hb_divide_up(VALUES_IN_TASK, chain->clusters), HB_LANES);
    hb_parallel_for(chain->threads, chain->cols, hb_min(grain, HB_STRIP_COLS), fit_columns, chain);
}
