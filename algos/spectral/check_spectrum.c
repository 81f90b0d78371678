#include "algos/spectral/check_spectrum.h"
#include "algos/spectral/spectral.h"
#include "core/random.h"
#include "variants/threads.h"

#include <cblas.h>
#include <inttypes.h>
#include <string.h>

enum { GRAIN = 2048, LINE = 8, LEAST_STEPS = 30, MOST_STEPS = 1000 };
static const double orthogonality = 1e-8;
static const double chance_of_a_miss = 1e-6;
static const double operations_per_thread = 3e8; /* for the search for missing eigenvalues */

typedef struct {
    const hb_claimed_spectrum *claim;
    int threads;
    int64_t pitch;  /* between the threads' sums, which keeps them on separate cache lines */
    double *sums;   /* k + 1 for each thread, then as many to work in */
    double *totals; /* k + 1 */
    double *previous, *current;
    double alpha, beta;
} inspection;

/* Runs `work` over the rows, and adds up the threads' sums. */
static void sweep(inspection *seen, void (*work)(void *, int64_t, int64_t, int)) {
    memset(seen->sums, 0, (size_t)(seen->threads * seen->pitch) * sizeof *seen->sums);
    hb_parallel_for(seen->threads, seen->claim->graph->rows, GRAIN, work, seen);
    for (int64_t i = 0; i <= seen->claim->k; i++) {
        seen->totals[i] = 0;
        for (int thread = 0; thread < seen->threads; thread++) {
            seen->totals[i] += seen->sums[thread * seen->pitch + i];
        }
    }
}

static void square_residuals(void *context, int64_t begin, int64_t end, int thread) {
    const inspection *seen = context;
    const hb_claimed_spectrum *claim = seen->claim;
    double *sums = seen->sums + thread * seen->pitch, *product = sums + claim->k;
    for (int64_t row = begin; row < end; row++) {
        hb_plain_row_product(claim->graph, row, claim->vectors, claim->k, product);
        for (int64_t i = 0; i < claim->k; i++) {
            const double residual = product[i] - claim->values[i] * claim->vectors[row * claim->k + i];
            sums[i] += residual * residual;
        }
    }
}

static void check_residuals(inspection *seen, hb_verdict *verdict) {
    const double *values = seen->claim->values;
    sweep(seen, square_residuals);
    verdict->error = 0;
    for (int64_t i = 0; i < seen->claim->k; i++) {
        const double residual = sqrt(seen->totals[i]);
        verdict->error = isnan(residual) || residual > verdict->error ? residual : verdict->error;
        if (!(residual <= HB_SPECTRAL_RESIDUAL)) {
            hb_verdict_reject(verdict, "eigenpair %" PRId64 " has a residual of %.3g", i, residual);
        }
        if (i > 0 && values[i] > values[i - 1]) {
            hb_verdict_reject(verdict, "the eigenvalues do not descend");
        }
    }
}

static hb_status check_orthonormal(const hb_claimed_spectrum *claim, hb_verdict *verdict) {
    const int k = (int)claim->k;
    HB_SCOPED_ARENA(scratch);
    double *gram;
    HB_TRY(HB_NEW(&scratch, gram, claim->k * k));
    for (int64_t row = 0; row < claim->graph->rows; row += GRAIN) {
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, k, (int)hb_min(GRAIN, claim->graph->rows - row), 1,
                    claim->vectors + row * k, k, 1, gram, k);
    }
    for (int i = 0; i < k * k; i++) {
        if (!(fabs(gram[i] - (i / k == i % k)) <= orthogonality)) {
            hb_verdict_reject(verdict, "eigenvectors %d and %d are not orthonormal: their product is %.3g",
                              i % k, i / k, gram[i]);
        }
    }
    return HB_OK;
}

/* previous = M current - β previous; sums its product with `current` */
static void advance(void *context, int64_t begin, int64_t end, int thread) {
    const inspection *seen = context;
    double alpha = 0, product;
    for (int64_t row = begin; row < end; row++) {
        hb_plain_row_product(seen->claim->graph, row, seen->current, 1, &product);
        seen->previous[row] = product - seen->beta * seen->previous[row];
        alpha += seen->previous[row] * seen->current[row];
    }
    seen->sums[thread * seen->pitch] += alpha;
}

/* previous -= α current; sums its products with the eigenvectors */
static void measure_overlaps(void *context, int64_t begin, int64_t end, int thread) {
    const inspection *seen = context;
    const int64_t k = seen->claim->k;
    double *sums = seen->sums + thread * seen->pitch;
    for (int64_t row = begin; row < end; row++) {
        const double value = seen->previous[row] -= seen->alpha * seen->current[row];
        for (int64_t i = 0; i < k; i++) {
            sums[i] += value * seen->claim->vectors[row * k + i];
        }
    }
}

/* Takes those parts out of `previous`; sums its squares */
static void remove_overlaps(void *context, int64_t begin, int64_t end, int thread) {
    const inspection *seen = context;
    const int64_t k = seen->claim->k;
    double squared = 0;
    for (int64_t row = begin; row < end; row++) {
        double value = seen->previous[row];
#pragma omp simd reduction(+ : value)
        for (int64_t i = 0; i < k; i++) {
            value -= seen->totals[i] * seen->claim->vectors[row * k + i];
        }
        seen->previous[row] = value;
        squared += value * value;
    }
    seen->sums[thread * seen->pitch] += squared;
}

/* Makes `previous` the next unit vector, orthogonal to the eigenvectors. False if too little of it is left.
 */
static bool take_next(inspection *seen) {
    sweep(seen, measure_overlaps);
    sweep(seen, remove_overlaps);
    seen->beta = sqrt(seen->totals[0]);
    if (!(seen->beta > 1e-4)) {
        return false;
    }
    double *next = seen->previous;
    for (int64_t row = 0; row < seen->claim->graph->rows; row++) {
        next[row] /= seen->beta;
    }
    seen->previous = seen->current;
    seen->current = next;
    return true;
}

/* The bare Lanczos recurrence, away from the claimed vectors. Its Ritz values never exceed the largest
 * eigenvalue there, so one above the k-th proves that a pair is missing; Sturm's count tells of it.
 * None is, once the recurrence's polynomial has grown so large at the k-th value that it would have shown. */
static hb_status check_largest(inspection *seen, uint64_t seed, hb_verdict *verdict) {
    const hb_claimed_spectrum *claim = seen->claim;
    const int64_t rows = claim->graph->rows;
    const double bar = claim->values[claim->k - 1] + 3 * HB_SPECTRAL_RESIDUAL;
    const double affordable =
        operations_per_thread * seen->threads / (double)(claim->graph->starts[rows] + 2 * rows * claim->k);
    const int64_t steps =
        bar > 1 ? 0 : hb_min(rows - claim->k, (int64_t)fmin(fmax(affordable, LEAST_STEPS), MOST_STEPS));
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, seen->previous, rows));
    HB_TRY(HB_NEW(&scratch, seen->current, rows));
    for (int64_t row = 0; row < rows; row++) {
        seen->previous[row] =
            hb_random_uniform(hb_random_draw(seed, HB_RANDOM_CHECK, 1, (uint64_t)row), 0) - 0.5;
    }
    const double proof = sqrt((double)rows) / chance_of_a_miss;
    double pivot = INFINITY, growth = 1;
    int64_t step = 0;
    for (; step < steps && pivot > 0 && growth < proof && take_next(seen); step++) {
        growth *= step ? pivot / seen->beta : 1;
        sweep(seen, advance);
        seen->alpha = seen->totals[0];
        pivot = bar - seen->alpha - seen->beta * seen->beta / pivot;
    }
    if (steps > 0 && step == steps && steps < rows - claim->k && growth < proof) {
        hb_verdict_cover(verdict,
                         "a search of %" PRId64 " steps for a missing eigenvalue, which can overlook one "
                         "close to the k-th",
                         steps);
    }
    if (!(pivot > 0)) {
        hb_verdict_reject(verdict, "an eigenvalue above %.6f is missing", claim->values[claim->k - 1]);
    }
    return HB_OK;
}

hb_status hb_check_spectrum(const hb_claimed_spectrum *claim, uint64_t seed, int threads,
                            hb_verdict *verdict) {
    inspection seen = {.claim = claim, .threads = threads, .pitch = 2 * claim->k + LINE};
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, seen.sums, threads * seen.pitch));
    HB_TRY(HB_NEW(&scratch, seen.totals, claim->k + 1));
    check_residuals(&seen, verdict);
    HB_TRY(check_orthonormal(claim, verdict));
    const int64_t ones = hb_min(claim->graph->components, claim->k);
    if (!(claim->values[ones - 1] >= 1 - HB_SPECTRAL_RESIDUAL)) {
        hb_verdict_reject(verdict, "eigenvalue 1 must appear %" PRId64 " times, once for each component",
                          ones);
    }
    return verdict->wrong[0] ? HB_OK : check_largest(&seen, seed, verdict);
}
