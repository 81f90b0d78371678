/* The first model and the priors, from one pass over the rows and a sample of them. */
#include "algos/dirichlet/steps.h"
#include "core/sort.h"
#include "variants/vectors.h"

enum { MOST_SORTED = 1024 };

typedef struct {
    int64_t rows;
    float *values;
    hb_sequence sequence;
} sample;

/* One row from each of equal stretches, so that sorted data is covered too. */
static hb_status draw_sample(hb_arena *arena, const hb_chain *chain, sample *drawn) {
    *drawn =
        (sample){.rows = chain->sample_rows, .sequence = hb_sequence_of(chain->seed, 0, HB_FOR_START, 0)};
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

/* The least difference between a column's sorted values, and whether they all lie whole steps apart. */
typedef struct {
    double step;
    int64_t levels;
    bool regular;
} spacing;

static spacing spacing_of(const double *sorted, int64_t count) {
    spacing found = {.step = INFINITY, .levels = 1, .regular = true};
    for (int64_t i = 1; i < count; i++) {
        if (sorted[i] > sorted[i - 1]) {
            found.step = fmin(found.step, sorted[i] - sorted[i - 1]);
            found.levels++;
        }
    }
    for (int64_t i = 1; i < count; i++) {
        const double steps = (sorted[i] - sorted[i - 1]) / found.step;
        found.regular &= steps > 10 || fabs(steps - round(steps)) < 0.01;
    }
    return found;
}

/* A value that is recorded in steps stands for its whole step, which has the variance step² / 12. With that,
 * a cluster for each level of a rating ties with one for all of them, so the grain is a little more. Values
 * that are unevenly spaced, or only two that are not 1 apart, are more likely groups: their grain is kept too
 * fine to blur them. So is Mahout's, whose loop has no grain but to keep its densities finite. */
static double grain_of(const hb_chain *chain, spacing values, double variance) {
    if (variance == 0) {
        return 1;
    }
    const bool in_steps = values.regular && (values.levels > 2 || values.step == 1);
    return in_steps && chain->method == HB_METHOD_GIBBS
               ? values.step * values.step / 9
               : fmin(values.step * values.step / 12, variance / 100);
}

/* The spread is bounded by the range of the middle three quarters, which no fill value reaches. */
static hb_status start_priors(hb_chain *chain, const sample *drawn) {
    const int64_t count = hb_min(drawn->rows, MOST_SORTED);
    HB_SCOPED_ARENA(scratch);
    double *sorted;
    HB_TRY(HB_NEW(&scratch, sorted, count));
    for (int64_t c = 0; c < chain->cols; c++) {
        for (int64_t i = 0; i < count; i++) {
            sorted[i] = drawn->values[i * drawn->rows / count * chain->cols + c];
        }
        hb_sort_rising(sorted, count);
        const double variance = hb_column_variance(chain, c),
                     bulk = sorted[count - 1 - count / 8] - sorted[count / 8],
                     spread = bulk > 0 ? fmin(variance, 100 * bulk * bulk) : variance;
        const double grain = grain_of(chain, spacing_of(sorted, count), spread);
        chain->priors[c] =
            (hb_prior){.centre = chain->whole.means[c], .grain = grain, .spread = spread + grain};
    }
    return HB_OK;
}

/* The gaps between a column's steps must not pass for valleys. */
static void keep_sample(hb_chain *chain, sample *drawn) {
    for (int64_t c = 0; c < chain->cols; c++) {
        const double step = 3 * sqrt(chain->priors[c].grain);
        hb_random bits = {0};
        for (int64_t r = 0; r < drawn->rows; r++) {
            bits = r % 4 ? bits : hb_next(&drawn->sequence);
            chain->sample[c * drawn->rows + r] =
                (float)(drawn->values[r * chain->cols + c] + step * (bits.words[r % 4] * 0x1p-32 - 0.5));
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
    const int64_t cols = chain->cols,
                  seeds = hb_min(chain->clusters, hb_max(2, drawn->rows / HB_ROWS_FOR_CLUSTER));
    HB_SCOPED_ARENA(scratch);
    double *precisions, *nearest;
    HB_TRY(HB_NEW(&scratch, precisions, cols));
    HB_TRY(HB_NEW(&scratch, nearest, drawn->rows));
    for (int64_t c = 0; c < cols; c++) {
        precisions[c] = 1 / chain->priors[c].spread;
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
    HB_TRY(start_priors(chain, &drawn));
    if (chain->method == HB_METHOD_MAHOUT) {
        start_mahout(chain);
    } else {
        HB_TRY(start_gibbs(&scratch, chain, &drawn));
        keep_sample(chain, &drawn);
    }
    hb_chain_reduce(chain);
    return HB_OK;
}
