/* The first model and the priors, from one pass over the rows and a sample of them. */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"
#include "variants/vectors.h"

enum { VALUES_IN_TASK = 1 << 16 };

/* A model of one cluster takes every row. */
static hb_status measure_whole(hb_chain *chain, const float *row) {
    for (int64_t c = 0; c < chain->cols; c++) {
        chain->model.means[c] = row[c];
        chain->model.variances[c] = 1;
    }
    chain->model.clusters = 1;
    const hb_map_request request = {
        .mode = HB_MAP_BEST, .model = &chain->model, .whole = &chain->whole, .moments = &chain->whole};
    const hb_status status = chain->mapper->map(chain->mapper, &request);
    chain->model.clusters = chain->clusters;
    return status;
}

typedef struct {
    const hb_chain *chain;
    const int32_t *labels;
} labelled_sample;

/* Welford's updates, of the clusters in a range. */
HB_VECTORISED static void add_sample(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_chain *chain = ((const labelled_sample *)context)->chain;
    const int32_t *labels = ((const labelled_sample *)context)->labels;
    const int64_t cols = chain->cols;
    for (int64_t r = 0; r < chain->sample.count; r++) {
        if (labels[r] < begin || labels[r] >= end) {
            continue;
        }
        const double share = 1 / ++chain->moments.counts[labels[r]];
        const hb_cluster own = hb_cluster_at(chain, labels[r]);
        const float *values = chain->sample.values + r * cols;
#pragma omp simd
        for (int64_t c = 0; c < cols; c++) {
            const double gap = values[c] - own.means[c];
            own.means[c] += gap * share;
            own.scatters[c] += gap * gap * (1 - share);
        }
    }
}

/* Starts from many small clusters, since merging is surer than splitting. */
static hb_status start_gibbs(hb_chain *chain) {
    HB_SCOPED_ARENA(scratch);
    int32_t *labels;
    HB_TRY(HB_NEW(&scratch, labels, chain->sample.count));
    HB_TRY(hb_sample_partition(chain, labels));
    const int64_t tasks =
        hb_min(chain->threads, hb_divide_up(chain->sample.count * chain->cols, VALUES_IN_TASK));
    hb_parallel_for(chain->threads, chain->clusters, hb_divide_up(chain->clusters, tasks), add_sample,
                    &(labelled_sample){chain, labels});
    hb_chain_fit_prior(chain);
    return HB_OK;
}

/* Mahout draws standard normal means and sets each deviation to 1. This does so on standardised columns. */
static void start_mahout(hb_chain *chain) {
    for (int64_t k = 0; k < chain->clusters; k++) {
        hb_sequence sequence = hb_sequence_of(chain->seed, 0, HB_FOR_SHAPE, k);
        for (int64_t c = 0, i = k * chain->cols; c < chain->cols; c++, i++) {
            const double centre = chain->priors.centres[c], variance = hb_column_variance(chain, c);
            chain->model.means[i] = centre + sqrt(variance) * hb_random_normal(hb_next(&sequence));
            chain->model.variances[i] = fmax(variance, hb_least_variance(&chain->priors, c, centre));
        }
    }
}

hb_status hb_chain_start(hb_chain *chain) {
    const hb_row_sample *sample = &chain->sample;
    hb_sample_draw(chain);
    HB_TRY(chain->mapper->fetch(chain->mapper, sample->rows, sample->count, sample->values));
    HB_TRY(measure_whole(chain, sample->values));
    hb_sample_study(chain);
    if (chain->method == HB_METHOD_MAHOUT) {
        start_mahout(chain);
    } else {
        HB_TRY(start_gibbs(chain));
    }
    hb_chain_reduce(chain);
    return HB_OK;
}
