/* The loop of sweeps, and the answer. */
#include "algos/dirichlet/sweeps.h"
#include "algos/dirichlet/steps.h"
#include "variants/exec.h"
#include "variants/threads.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Burn-in goes in rounds: a split, three sweeps for the parts to move apart, and two merges. */
enum { ROUND_SWEEPS = 5, MERGES_IN_ROUND = 2 };

/* Halving a row of groups gains nothing, so all but the last rounds cut finer where there is room. */
enum { MOST_SLICES = 16, SETTLING_ROUNDS = 2 };

enum { ROWS_IN_TASK = 1 << 16 };

static void enter(const hb_chain *chain, const char *phase) {
    if (chain->mapper->exec) {
        hb_phase(chain->mapper->exec, phase);
    }
}

/* A Gibbs sampler alone keeps about as many clusters as it starts with. These moves climb the posterior and
 * do not preserve it, so they stop before the last fifth of the sweeps. */
static hb_status burn_in(hb_chain *chain, int64_t iters) {
    const int64_t left = iters - hb_divide_up(iters, 5) - chain->sweep;
    if (left >= 0 && left % ROUND_SWEEPS < MERGES_IN_ROUND) {
        HB_TRY(hb_chain_merge(chain));
        hb_chain_fit_prior(chain);
    } else if (left % ROUND_SWEEPS == ROUND_SWEEPS - 1 && left < SETTLING_ROUNDS * ROUND_SWEEPS) {
        HB_TRY(hb_chain_split(chain, 2));
    } else if (left % ROUND_SWEEPS == ROUND_SWEEPS - 1) {
        HB_TRY(hb_chain_split(chain, MOST_SLICES));
        hb_chain_fit_prior(chain); /* or the old scale would widen the slices again */
    }
    return HB_OK;
}

static hb_status sweep(hb_chain *chain, int64_t iters) {
    /* label ~ weight × normal(x | mean, variance) */
    enter(chain, "map");
    HB_TRY(hb_chain_map(chain, HB_MAP_DRAW));

    /* model ~ posterior(moments) */
    enter(chain, "reduce");
    if (chain->mapper->exec) {
        const double values = (double)chain->clusters * (double)chain->cols;
        hb_work(chain->mapper->exec, HB_ARITHMETIC_FLOAT64, 12 * values, 4 * sizeof(double) * values);
    }
    if (chain->method == HB_METHOD_GIBBS) {
        HB_TRY(burn_in(chain, iters));
    }
    if (chain->method == HB_METHOD_MAHOUT || chain->sweep < iters) { /* else the model stays the draws' */
        hb_chain_reduce(chain);
    }
    return HB_OK;
}

/* Sorts the moments, and follows each of the model's components to its new place there, or to -1 if it has no
 * rows. `found` is how many clusters have. */
static hb_status sort_clusters(hb_chain *chain, int64_t *places, int64_t *found) {
    HB_SCOPED_ARENA(scratch);
    int64_t *moved;
    HB_TRY(HB_NEW(&scratch, moved, chain->clusters));
    *found = hb_chain_sort(chain);
    for (int64_t place = 0; place < chain->clusters; place++) {
        moved[chain->ranking[place].cluster] = place < *found ? place : -1;
    }
    for (int64_t k = 0; k < chain->clusters; k++) {
        places[k] = places[k] < 0 ? -1 : moved[places[k]];
    }
    return HB_OK;
}

/* From the components' moments to those of the answer's clusters, and each component's label. */
static hb_status name_clusters(hb_arena *arena, hb_chain *chain, bool joins, int64_t *labels, int64_t *found,
                               hb_answer *answer) {
    for (int64_t k = 0; k < chain->clusters; k++) {
        labels[k] = k;
    }
    HB_TRY(sort_clusters(chain, labels, found));
    if (chain->method == HB_METHOD_GIBBS && *found == chain->clusters && *found > 1) {
        snprintf(answer->warning, sizeof answer->warning,
                 "all %" PRId64
                 " components are in use, so the data may have more clusters: raise max_clusters",
                 *found);
    }
    if (joins && *found > 1) {
        HB_TRY(hb_chain_join(arena, chain, *found, labels));
        HB_TRY(sort_clusters(chain, labels, found));
    }
    return HB_OK;
}

/* The model that gave the labels and the last draws, with which a check can judge each of them. */
static hb_status add_last_model(const hb_chain *chain, const int64_t *labels, hb_answer *answer) {
    const int64_t cols = chain->cols, width = HB_LAST_MEANS + 2 * cols;
    double *row;
    HB_TRY(hb_answer_add_array(answer, "last_model", HB_FLOAT64, chain->clusters, width, &row));
    for (int64_t k = 0; k < chain->clusters; k++, row += width) {
        row[HB_LAST_LABEL] = (double)labels[k];
        row[HB_LAST_LOG_WEIGHT] = chain->model.log_weights[k];
        memcpy(row + HB_LAST_MEANS, chain->model.means + k * cols, (size_t)cols * sizeof *row);
        memcpy(row + HB_LAST_MEANS + cols, chain->model.variances + k * cols, (size_t)cols * sizeof *row);
    }
    return HB_OK;
}

/* The clusters that have rows, and the likelihood of the mixture that their moments make. */
static hb_status add_clusters(hb_chain *chain, int64_t found, hb_answer *answer) {
    const int64_t cols = chain->cols;
    const hb_moments *moments = &chain->moments;
    double *weights, *means, *variances, log_likelihood;
    HB_TRY(hb_answer_add_array(answer, "weights", HB_FLOAT64, found, 0, &weights));
    HB_TRY(hb_answer_add_array(answer, "means", HB_FLOAT64, found, cols, &means));
    HB_TRY(hb_answer_add_array(answer, "variances", HB_FLOAT64, found, cols, &variances));
    const hb_mixture fitted = {found, chain->model.log_weights, means, chain->model.variances};
    for (int64_t k = 0; k < found; k++) {
        weights[k] = moments->counts[k] / (double)chain->rows;
        fitted.log_weights[k] = log(weights[k]);
        for (int64_t c = 0, i = k * cols; c < cols; c++, i++) {
            means[i] = moments->means[i];
            variances[i] = moments->scatters[i] / moments->counts[k];
            fitted.variances[i] = hb_likelihood_variance(variances[i], hb_column_variance(chain, c));
        }
    }
    const hb_map_request request = {
        .mode = HB_MAP_MEASURE, .model = &fitted, .whole = &chain->whole, .log_likelihood = &log_likelihood};
    HB_TRY(chain->mapper->map(chain->mapper, &request));
    hb_answer_add_metric(answer, "clusters", HB_METRIC_INTEGER, (double)found);
    hb_answer_add_metric(answer, "log_likelihood", HB_METRIC_REAL, log_likelihood);
    return HB_OK;
}

typedef struct {
    int32_t *labels;
    const int64_t *component_labels;
} renumbering;

static void renumber(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const renumbering job = *(const renumbering *)context;
    for (int64_t row = begin; row < end; row++) {
        job.labels[row] = (int32_t)job.component_labels[job.labels[row]];
    }
}

static hb_status finish(hb_chain *chain, bool joins, hb_answer *answer) {
    if (chain->method == HB_METHOD_GIBBS) {
        enter(chain, HB_DOWNLOAD);
        HB_TRY(chain->mapper->add_labels(chain->mapper, "draws", answer));
    } else { /* Mahout's labels ignore the weights */
        memset(chain->model.log_weights, 0, (size_t)chain->clusters * sizeof(double));
    }

    /* label = argmax weight × normal(x | mean, variance) */
    enter(chain, "finish");
    HB_TRY(hb_chain_map(chain, HB_MAP_BEST));
    HB_SCOPED_ARENA(scratch);
    int64_t *component_labels, found;
    HB_TRY(HB_NEW(&scratch, component_labels, chain->clusters));
    HB_TRY(name_clusters(&scratch, chain, joins, component_labels, &found, answer));
    HB_TRY(add_last_model(chain, component_labels, answer));
    HB_TRY(add_clusters(chain, found, answer));

    enter(chain, HB_DOWNLOAD);
    HB_TRY(chain->mapper->add_labels(chain->mapper, "labels", answer));

    enter(chain, "finish");
    int32_t *labels = hb_answer_array(answer, "labels", HB_INT32, chain->rows, 0);
    hb_parallel_for(chain->threads, labels ? chain->rows : 0, ROWS_IN_TASK, renumber,
                    &(renumbering){labels, component_labels});
    return HB_OK;
}

hb_status hb_chain_run(const hb_mapper *mapper, const hb_problem *problem, hb_answer *answer) {
    const int64_t iters = (int64_t)problem->params.values[HB_DIRICHLET_ITERS];
    HB_SCOPED_ARENA(scratch);
    hb_chain chain;
    HB_TRY(hb_chain_open(&scratch, mapper, problem, &chain));
    HB_TRY(hb_answer_add_array(answer, "history", HB_INT64, iters, HB_SWEEP_WIDTH, &chain.history));
    HB_TRY(hb_chain_start(&chain));
    for (chain.sweep = 1; chain.sweep <= iters; chain.sweep++) {
        HB_TRY(sweep(&chain, iters));
    }
    return finish(&chain, hb_dirichlet_joins(problem), answer);
}
