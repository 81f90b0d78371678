/* The first model and the priors, from one pass over the rows and a sample of them. */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <float.h>

enum { STRIP = 64, VALUES_IN_TASK = 1 << 15 };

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

/* The sample's rows, each with its nearest seed so far. */
typedef struct {
    const hb_chain *chain;
    int32_t label; /* of the newest seed */
    float *seed;   /* its values */
    int32_t *labels;
    float *nearest; /* squared distances */
    double *totals; /* of them, for each strip */
} seeding;

/* Inlined twice, so that a whole strip's sums stay in registers. */
static inline __attribute__((always_inline)) void measure_strip(const seeding *state, int64_t first,
                                                                int count) {
    const hb_row_sample *sample = &state->chain->sample;
    float squares[STRIP] = {0}, *nearest = state->nearest + first;
    int32_t *labels = state->labels + first;
    const int32_t label = state->label;
    for (int64_t c = 0; c < state->chain->cols; c++) {
        const float *values = sample->columns + c * sample->count + first, seed = state->seed[c];
#pragma omp simd
        for (int r = 0; r < count; r++) {
            squares[r] += (values[r] - seed) * (values[r] - seed);
        }
    }
#pragma omp simd
    for (int r = 0; r < count; r++) {
        labels[r] = squares[r] < nearest[r] ? label : labels[r];
        nearest[r] = squares[r] = squares[r] < nearest[r] ? squares[r] : nearest[r];
    }
#pragma GCC unroll 6
    for (int half = STRIP / 2; half > 0; half /= 2) { /* in one order, whatever a rank's width of vector */
        for (int r = 0; r < half; r++) {
            squares[r] += squares[half + r];
        }
    }
    state->totals[first / STRIP] = squares[0];
}

HB_VECTORISED static void measure_strips(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const seeding *state = context;
    for (int64_t first = begin * STRIP; first < end * STRIP; first += STRIP) {
        if (first + STRIP <= state->chain->sample.count) {
            measure_strip(state, first, STRIP);
        } else {
            measure_strip(state, first, (int)(state->chain->sample.count - first));
        }
    }
}

/* A row with a probability in proportion to its squared distance. */
static int64_t next_seed(const seeding *state, int64_t strips, double uniform) {
    double target = 0;
    for (int64_t strip = 0; strip < strips; strip++) {
        target += uniform * state->totals[strip];
    }
    int64_t row = 0;
    for (; row / STRIP < strips - 1 && target >= state->totals[row / STRIP]; row += STRIP) {
        target -= state->totals[row / STRIP];
    }
    for (; row < state->chain->sample.count - 1 && target >= state->nearest[row]; row++) {
        target -= state->nearest[row];
    }
    return row;
}

/* Labels the sample by the nearest of many k-means++ seeds. */
static hb_status partition(const hb_chain *chain, int32_t *labels) {
    const int64_t rows = chain->sample.count, strips = hb_divide_up(rows, STRIP),
                  seeds = hb_min(chain->clusters, hb_max(2, rows / HB_ROWS_FOR_CLUSTER));
    HB_SCOPED_ARENA(scratch);
    seeding state = {.chain = chain, .labels = labels};
    HB_TRY(HB_NEW(&scratch, state.seed, chain->cols));
    HB_TRY(HB_NEW(&scratch, state.nearest, rows));
    HB_TRY(HB_NEW(&scratch, state.totals, strips));
    for (int64_t r = 0; r < rows; r++) {
        state.nearest[r] = FLT_MAX;
    }
    hb_sequence sequence = hb_sequence_of(chain->seed, 0, HB_FOR_START, 0);
    for (int64_t row = hb_next(&sequence).words[0] % rows; state.label < seeds; state.label++) {
        for (int64_t c = 0; c < chain->cols; c++) {
            state.seed[c] = chain->sample.columns[c * rows + row];
        }
        hb_parallel_for(chain->threads, strips, hb_divide_up(VALUES_IN_TASK, STRIP * chain->cols),
                        measure_strips, &state);
        row = next_seed(&state, strips, hb_next_uniform(&sequence));
    }
    return HB_OK;
}

/* Starts from many small clusters, since merging is surer than splitting. */
static hb_status start_gibbs(hb_arena *arena, hb_chain *chain, const float *values) {
    const hb_moments moments = chain->moments;
    const int64_t cols = chain->cols;
    int32_t *labels;
    HB_TRY(HB_NEW(arena, labels, chain->sample.count));
    HB_TRY(partition(chain, labels));
    for (int64_t r = 0; r < chain->sample.count; r++) { /* Welford's updates */
        const double share = 1 / ++moments.counts[labels[r]];
        for (int64_t c = 0, i = labels[r] * cols; c < cols; c++, i++) {
            const double gap = values[r * cols + c] - moments.means[i];
            moments.means[i] += gap * share;
            moments.scatters[i] += gap * gap * (1 - share);
        }
    }
    hb_chain_fit_prior(chain);
    return HB_OK;
}

/* Mahout draws standard normal means and sets each deviation to 1. This does so on standardised columns. */
static void start_mahout(hb_chain *chain) {
    for (int64_t k = 0; k < chain->clusters; k++) {
        hb_sequence sequence = hb_sequence_of(chain->seed, 0, HB_FOR_SHAPE, k);
        for (int64_t c = 0, i = k * chain->cols; c < chain->cols; c++, i++) {
            const hb_prior *prior = &chain->priors[c];
            const double variance = hb_column_variance(chain, c);
            chain->model.means[i] = prior->centre + sqrt(variance) * hb_random_normal(hb_next(&sequence));
            chain->model.variances[i] = fmax(variance, hb_least_variance(prior, prior->centre));
        }
    }
}

hb_status hb_chain_start(hb_chain *chain) {
    HB_SCOPED_ARENA(scratch);
    float *values;
    HB_TRY(HB_NEW(&scratch, values, chain->sample.count * chain->cols));
    HB_TRY(hb_sample_draw(chain, values));
    HB_TRY(measure_whole(chain, values));
    hb_sample_study(chain, values);
    if (chain->method == HB_METHOD_MAHOUT) {
        start_mahout(chain);
    } else {
        HB_TRY(start_gibbs(&scratch, chain, values));
    }
    hb_chain_reduce(chain);
    return HB_OK;
}
