/* The sample of the rows, and what it says of each column: its grain and its spread. */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <string.h>

enum { MOST_SORTED = 1024, COLUMNS_IN_TASK = 4 };

/* One row from each of equal stretches, so that sorted data is covered too. */
void hb_sample_draw(hb_chain *chain) {
    const hb_row_sample *sample = &chain->sample;
    hb_sequence sequence = hb_sequence_of(chain->seed, 0, HB_FOR_SAMPLE, 0);
    hb_random bits = {0};
    for (int64_t i = 0, begin = 0, end; i < sample->count; i++, begin = end) {
        bits = i % 2 ? bits : hb_next(&sequence);
        end = (i + 1) * chain->rows / sample->count;
        sample->rows[i] = begin + bits.words[i % 2] % (end - begin);
        sample->dithers[i] = (float)(bits.words[2 + i % 2] * 0x1p-32 - 0.5);
    }
}

/* Bits that order as unsigned numbers as the values do. */
static uint32_t key_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

/* A radix sort. qsort would take a third of a small problem's time. */
static void sort_values(float *values, int count) {
    float spare[MOST_SORTED], *from = values, *to = spare;
    for (int shift = 0; shift < 32; shift += 8) {
        int starts[257] = {0};
        for (int i = 0; i < count; i++) {
            starts[(key_of(from[i]) >> shift & 255) + 1]++;
        }
        for (int digit = 1; digit < 256; digit++) {
            starts[digit] += starts[digit - 1];
        }
        for (int i = 0; i < count; i++) {
            to[starts[key_of(from[i]) >> shift & 255]++] = from[i];
        }
        float *const sorted = to;
        to = from;
        from = sorted;
    }
}

/* The least difference between a column's sorted values, and whether they all lie whole steps apart. */
typedef struct {
    double step;
    int64_t levels;
    bool regular;
} spacing;

static spacing spacing_of(const float *sorted, int64_t count) {
    spacing found = {.step = INFINITY, .levels = 1, .regular = true};
    for (int64_t i = 1; i < count; i++) {
        const double gap = (double)sorted[i] - sorted[i - 1];
        found.step = gap > 0 && gap < found.step ? gap : found.step;
        found.levels += gap > 0;
    }
    for (int64_t i = 1; found.regular && i < count; i++) {
        const double steps = ((double)sorted[i] - sorted[i - 1]) / found.step;
        found.regular = steps > 10 || fabs(steps - round(steps)) < 0.01;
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
static void set_prior(const hb_chain *chain, const float *values, int64_t column) {
    const int count = (int)hb_min(chain->sample.count, MOST_SORTED);
    const double stride = (double)chain->sample.count / count;
    float sorted[MOST_SORTED];
    for (int i = 0; i < count; i++) {
        sorted[i] = values[(int64_t)(i * stride)];
    }
    sort_values(sorted, count);
    const double variance = hb_column_variance(chain, column),
                 bulk = (double)sorted[count - 1 - count / 8] - sorted[count / 8],
                 spread = bulk > 0 ? fmin(variance, 100 * bulk * bulk) : variance;
    const double grain = grain_of(chain, spacing_of(sorted, count), spread);
    const hb_priors *priors = &chain->priors;
    priors->centres[column] = chain->whole.means[column];
    priors->grains[column] = grain;
    priors->spreads[column] = spread + grain;
    priors->units[column] = 1 / sqrt(spread + grain);
    priors->steps[column] = 3 * sqrt(grain / (spread + grain));
}

HB_VECTORISED static void study_columns(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_chain *chain = context;
    const hb_row_sample sample = chain->sample;
    const hb_priors priors = chain->priors;
    for (int64_t r = 0; r < sample.count; r++) {
        for (int64_t c = begin; c < end; c++) {
            sample.columns[c * sample.count + r] = sample.values[r * chain->cols + c];
        }
    }
    for (int64_t c = begin; c < end; c++) {
        float *column = sample.columns + c * sample.count;
        set_prior(chain, column, c);
#pragma omp simd
        for (int64_t r = 0; r < sample.count; r++) {
            column[r] = hb_sample_value(&priors, c, column[r]);
        }
    }
}

void hb_sample_study(hb_chain *chain) {
    hb_parallel_for(chain->threads, chain->cols, COLUMNS_IN_TASK, study_columns, chain);
}
