/* k-means++ on the sample, with one pass over it for several seeds.
 *
 * A row is drawn by its squared distance as of the last pass, and kept with the share of that which the seeds
 * since then have left. A refusal brings the next pass, so each seed has exactly k-means++'s distribution. */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <float.h>

enum { STRIP = 64, AT_ONCE = 4, MOST_PENDING = 16, VALUES_IN_TASK = 1 << 16 };

/* The sample's rows, each with its nearest seed as of the last pass. */
typedef struct {
    const hb_chain *chain;
    int32_t measured, pending; /* the seeds before that pass, and since */
    float *seeds;              /* the pending ones' values */
    int32_t *labels;
    float *nearest; /* squared distances */
    double *totals; /* of them, for each strip */
} seeding;

/* Inlined for a whole strip, so that the sums stay in registers. Only the pending seeds count. */
static inline __attribute__((always_inline)) void measure_seeds(const seeding *state, int64_t first,
                                                                int count, int first_seed) {
    const hb_row_sample *sample = &state->chain->sample;
    const int64_t cols = state->chain->cols;
    float squares[AT_ONCE][STRIP] = {{0}}, *nearest = state->nearest + first;
    int32_t *labels = state->labels + first;
    for (int64_t c = 0; c < cols; c++) {
        const float *values = sample->columns + c * sample->count + first;
#pragma GCC unroll 4
        for (int s = 0; s < AT_ONCE; s++) {
            const float seed = state->seeds[(first_seed + s) * cols + c];
#pragma omp simd
            for (int r = 0; r < count; r++) {
                squares[s][r] += (values[r] - seed) * (values[r] - seed);
            }
        }
    }
#pragma GCC unroll 4
    for (int s = 0; s < AT_ONCE; s++) {
        const int32_t label = state->measured + first_seed + s, real = first_seed + s < state->pending;
#pragma omp simd
        for (int r = 0; r < count; r++) {
            const bool nearer = real & (squares[s][r] < nearest[r]);
            labels[r] = nearer ? label : labels[r];
            nearest[r] = nearer ? squares[s][r] : nearest[r];
        }
    }
}

HB_VECTORISED static void measure_strips(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const seeding *state = context;
    for (int64_t first = begin * STRIP; first < end * STRIP; first += STRIP) {
        const int count = (int)hb_min(STRIP, state->chain->sample.count - first);
        for (int seed = 0; seed < state->pending; seed += AT_ONCE) {
            if (count == STRIP) {
                measure_seeds(state, first, STRIP, seed);
            } else {
                measure_seeds(state, first, count, seed);
            }
        }
        double terms[STRIP];
        for (int r = 0; r < count; r++) {
            terms[r] = state->nearest[first + r];
        }
        state->totals[first / STRIP] = hb_strip_sum(terms, count);
    }
}

static void measure(seeding *state, int64_t strips) {
    const hb_chain *chain = state->chain;
    const int64_t values = STRIP * (chain->cols + 1) * hb_round_up(state->pending, AT_ONCE);
    hb_parallel_for(chain->threads, strips, hb_divide_up(VALUES_IN_TASK, values), measure_strips, state);
    state->measured += state->pending;
    state->pending = 0;
}

/* A row with a probability in proportion to its squared distance. */
static int64_t draw_row(const seeding *state, int64_t strips, double uniform) {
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

/* Makes the row a seed, unless a pending one is within this squared distance of it. */
HB_VECTORISED static bool offer(seeding *state, int64_t row, double least) {
    const hb_priors priors = state->chain->priors;
    const int64_t cols = state->chain->cols;
    const float *values = state->chain->sample.values + row * cols;
    float *own = state->seeds + state->pending * cols;
#pragma omp simd
    for (int64_t c = 0; c < cols; c++) {
        own[c] = hb_sample_value(&priors, c, values[c]);
    }
    for (const float *other = state->seeds; other < own; other += cols) {
        double distance = 0, terms[HB_STRIP_COLS];
        for (int64_t first = 0; first < cols && distance < least; first += HB_STRIP_COLS) {
            const int count = hb_strip_cols(cols, first);
            for (int i = 0; i < count; i++) {
                terms[i] = (own[first + i] - other[first + i]) * (own[first + i] - other[first + i]);
            }
            distance += hb_strip_sum(terms, count);
        }
        if (distance < least) {
            return false;
        }
    }
    state->pending++;
    return true;
}

hb_status hb_sample_partition(const hb_chain *chain, int32_t *labels) {
    const int64_t rows = chain->sample.count, strips = hb_divide_up(rows, STRIP),
                  seeds = hb_min(chain->clusters, hb_max(2, rows / HB_ROWS_FOR_CLUSTER));
    HB_SCOPED_ARENA(scratch);
    seeding state = {.chain = chain, .labels = labels};
    HB_TRY(HB_NEW(&scratch, state.seeds, MOST_PENDING * chain->cols));
    HB_TRY(HB_NEW(&scratch, state.nearest, rows));
    HB_TRY(HB_NEW(&scratch, state.totals, strips));
    for (int64_t r = 0; r < rows; r++) {
        state.nearest[r] = FLT_MAX;
    }
    hb_sequence sequence = hb_sequence_of(chain->seed, 0, HB_FOR_START, 0);
    offer(&state, hb_next(&sequence).words[0] % rows, 0);
    for (measure(&state, strips); state.measured < seeds; measure(&state, strips)) {
        for (bool kept = true; kept && state.pending < hb_min(MOST_PENDING, seeds - state.measured);) {
            const hb_random bits = hb_next(&sequence);
            const int64_t row = draw_row(&state, strips, hb_random_uniform(bits, 0));
            kept = offer(&state, row, hb_random_uniform(bits, 1) * state.nearest[row]);
        }
    }
    return HB_OK;
}
