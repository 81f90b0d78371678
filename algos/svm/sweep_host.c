/* The host's tile kernels for the interior-point method. */
#include "algos/svm/sweep.h"
#include "variants/vectors.h"

#include <cblas.h>

static void merge_peaks(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        ((double *)into)[i] = fmax(((double *)into)[i], ((const double *)from)[i]);
    }
}

const hb_merge hb_svm_merge_peaks = {.size = sizeof(double), .merge = merge_peaks};

HB_VECTORISED static void add_weighted(double *restrict sums, const double *restrict g, int64_t rank,
                                       double first, double second) {
    for (int64_t j = 0; j < rank; j++) {
        sums[j] += first * g[j];
        sums[rank + j] += second * g[j];
    }
}

HB_VECTORISED static void scale(double *restrict to, const double *restrict g, int64_t rank, double factor) {
    for (int64_t j = 0; j < rank; j++) {
        to[j] = factor * g[j];
    }
}

/* Each row of G comes from memory once, and stays in the first-level cache for its other uses. */
void hb_svm_sweep_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_sweep *sweep = arguments;
    const int64_t rank = sweep->rank;
    const bool weighs = sweep->stage == HB_SWEEP_WEIGH && rank;
    const hb_view *factor = &tile->views[HB_SWEEP_FACTOR];
    hb_svm_row *rows = tile->views[HB_SWEEP_STATE].data;
    double *sums = tile->folds[HB_SWEEP_SUMS], *scaled = tile->scratch;
    hb_svm_terms total = {{0}, {0}};
    for (int64_t r = 0; r < tile->rows; r++) {
        const double *g = rank ? (const double *)factor->data + r * factor->stride : NULL;
        const double product = cblas_ddot((int)rank, g, 1, sweep->direction, 1) + sweep->direction[rank];
        const hb_svm_terms terms = hb_svm_visit(sweep, &rows[r], product);
        hb_svm_add_terms(&total, &terms);
        add_weighted(sums, g, rank, terms.sums[0], terms.sums[1]);
        if (weighs) {
            scale(scaled + r * rank, g, rank, sqrt(terms.sums[0]));
        }
    }
    hb_sum.merge(sums + 2 * rank, total.sums, HB_SVM_SUMS);
    merge_peaks(tile->folds[HB_SWEEP_PEAKS], total.peaks, HB_SVM_PEAKS);
    if (weighs) {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, (int)rank, (int)tile->rows, 1, scaled, (int)rank,
                    1, tile->folds[HB_SWEEP_MATRIX], (int)rank + 1);
    }
}

void hb_svm_start_or_keep_on_host(const hb_tile *tile, const void *arguments) {
    for (int64_t r = 0; r < tile->rows; r++) {
        hb_svm_start_or_keep(arguments, tile, r);
    }
}

void hb_svm_border_on_host(const hb_tile *tile, const void *arguments) {
    for (int64_t column = tile->first; column < tile->first + tile->rows; column++) {
        hb_svm_border_column(arguments, column);
    }
}
