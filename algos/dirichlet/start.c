/* The first model and the priors, from one pass over the rows and a sample of them. */
#include "algos/dirichlet/steps.h"
#include "variants/vectors.h"

enum { LEAST_SAMPLE = 1024, MOST_SAMPLE = 8192, ROWS_FOR_SEED = 16 };

typedef struct {
    int64_t rows;
    float *values;
    hb_sequence sequence;
} sample;

/* One row from each of equal stretches, so that sorted data is covered too. */
static hb_status draw_sample(hb_arena *arena, const hb_chain *chain, sample *drawn) {
    const int64_t wanted = hb_min(hb_max(ROWS_FOR_SEED * chain->clusters, LEAST_SAMPLE), MOST_SAMPLE);
    *drawn = (sample){.rows = hb_min(wanted, chain->rows),
                      .sequence = hb_sequence_of(chain->seed, 0, HB_FOR_START, 0)};
    int64_t *rows;
    HB_TRY(HB_NEW(arena, rows, drawn->rows));
    HB_TRY(HB_NEW(arena, drawn->values, drawn->rows * chain->cols));
    for (int64_t i = 0; i < drawn->rows; i++) {
        const int64_t begin = i * chain->rows / drawn->rows, end = (i + 1) * chain->rows / drawn->rows;
        rows[i] = begin + hb_next(&drawn->sequence).words[0] % (end - begin);
    }
    return chain->mapper->fetch(chain->mapper, rows, drawn->rows, drawn->values);
}

/* A model of one cluster takes every row. */
static hb_status measure_whole(hb_chain *chain, const sample *drawn) {
    for (int64_t c = 0; c < chain->cols; c++) {
        chain->model.means[c] = drawn->values[c];
        chain->model.variances[c] = 1;
    }
    chain->model.clusters = 1;
    const hb_map_request request = {
        .mode = HB_MAP_BEST, .model = &chain->model, .whole = &chain->whole, .moments = &chain->whole};
    const hb_status status = chain->mapper->map(chain->mapper, &request);
    chain->model.clusters = chain->clusters;
    return status;
}

/* Values recorded in steps carry a rounding variance of step² / 12. The step is the least difference in some
 * random pairs of rows. The limit keeps a column's only two or three values from blurring into each other. */
static void start_priors(hb_chain *chain, sample *drawn) {
    for (int64_t c = 0; c < chain->cols; c++) {
        const double variance = hb_column_variance(chain, c);
        chain->priors[c] =
            (hb_prior){.centre = chain->whole.means[c], .grain = variance > 0 ? variance / 100 : 1};
    }
    for (int pair = 0; pair < LEAST_SAMPLE; pair++) {
        const hb_random bits = hb_next(&drawn->sequence);
        const float *a = drawn->values + bits.words[0] % drawn->rows * chain->cols;
        const float *b = drawn->values + bits.words[1] % drawn->rows * chain->cols;
        for (int64_t c = 0; c < chain->cols; c++) {
            const double step = (double)a[c] - b[c], grain = step * step / 12;
            chain->priors[c].grain =
                grain > 0 && grain < chain->priors[c].grain ? grain : chain->priors[c].grain;
        }
    }
}

HB_VECTORISED static double distance(const float *a, const float *b, const double *precisions, int64_t cols) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t c = 0; c < cols; c++) {
        sum += ((double)a[c] - b[c]) * ((double)a[c] - b[c]) * precisions[c];
    }
    return sum;
}

/* Labels the sample by the nearest of many k-means++ seeds, on standardised columns. */
static hb_status partition(const hb_chain *chain, sample *drawn, int32_t *labels) {
    const int64_t cols = chain->cols, seeds = hb_min(chain->clusters, hb_max(2, drawn->rows / ROWS_FOR_SEED));
    HB_SCOPED_ARENA(scratch);
    double *precisions, *nearest;
    HB_TRY(HB_NEW(&scratch, precisions, cols));
    HB_TRY(HB_NEW(&scratch, nearest, drawn->rows));
    for (int64_t c = 0; c < cols; c++) {
        precisions[c] = 1 / (hb_column_variance(chain, c) + chain->priors[c].grain);
    }
    int64_t seed = hb_next(&drawn->sequence).words[0] % drawn->rows;
    for (int32_t k = 0; k < seeds; k++) {
        double total = 0;
        for (int64_t r = 0; r < drawn->rows; r++) {
            const double squared =
                distance(drawn->values + r * cols, drawn->values + seed * cols, precisions, cols);
            if (k == 0 || squared < nearest[r]) {
                nearest[r] = squared;
                labels[r] = k;
            }
            total += nearest[r];
        }
        double target = total * hb_next_uniform(&drawn->sequence);
        for (seed = 0; seed < drawn->rows - 1 && target >= nearest[seed]; seed++) {
            target -= nearest[seed];
        }
    }
    return HB_OK;
}

/* Starts from many small clusters, since merging is surer than splitting. */
static hb_status start_gibbs(hb_arena *arena, hb_chain *chain, sample *drawn) {
    hb_moments *moments = &chain->moments;
    int32_t *labels;
    HB_TRY(HB_NEW(arena, labels, drawn->rows));
    HB_TRY(partition(chain, drawn, labels));
    for (int64_t r = 0; r < drawn->rows; r++) { /* Welford's updates */
        const double count = ++moments->counts[labels[r]];
        for (int64_t c = 0, i = labels[r] * chain->cols; c < chain->cols; c++, i++) {
            const double gap = drawn->values[r * chain->cols + c] - moments->means[i];
            moments->means[i] += gap / count;
            moments->scatters[i] += gap * gap * (count - 1) / count;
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
    sample drawn;
    HB_TRY(draw_sample(&scratch, chain, &drawn));
    HB_TRY(measure_whole(chain, &drawn));
    start_priors(chain, &drawn);
    if (chain->method == HB_METHOD_MAHOUT) {
        start_mahout(chain);
    } else {
        HB_TRY(start_gibbs(&scratch, chain, &drawn));
    }
    hb_chain_reduce(chain);
    return HB_OK;
}
