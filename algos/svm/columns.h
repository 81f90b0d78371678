/* What the passes that evaluate the kernel function agree on: extending the factor, and deciding. */
#pragma once

#include "algos/search/sparse/index.h"
#include "algos/svm/svm.h"

#include <math.h>
#include <string.h>

HB_BEGIN_C

/* The rows that a tile's rows are compared with, a panel at a time. */
typedef struct {
    hb_svm_kernel kernel;
    hb_svm_design design;
    const float *points;
    int64_t count, cols;
    int64_t panel; /* HB_SVM_CANDIDATES, or more of dense ones */
    hb_sparse_index
        index; /* of sparse ones, which have no points and 0 columns: a panel for each comparison */
} hb_svm_references;

/* Those of one comparison. `first` is a multiple of the panel. */
static inline hb_svm_references hb_svm_part_of(const hb_svm_references *all, int64_t first) {
    hb_svm_references part = *all;
    part.count = hb_min(all->panel, all->count - first);
    if (all->index.panels) {
        part.index.panels += first / HB_SVM_CANDIDATES;
    } else {
        part.points += first * all->cols;
    }
    return part;
}

/* Scratch for one comparison: both sides in float64, their squared norms, and the kernel's values. */
typedef struct {
    double *rows, *references, *row_norms, *reference_norms, *values;
    hb_view sparse; /* the rows, where this has offsets */
} hb_svm_comparison;

static inline hb_svm_comparison hb_svm_take_comparison(void **scratch, int64_t rows,
                                                       const hb_svm_references *references) {
    const int64_t count = hb_min(references->count, references->panel);
    hb_svm_comparison taken;
    memset(&taken, 0, sizeof taken);
    taken.rows = (double *)hb_take(scratch, rows * references->cols, sizeof(double));
    taken.references = (double *)hb_take(scratch, count * references->cols, sizeof(double));
    taken.row_norms = (double *)hb_take(scratch, rows, sizeof(double));
    taken.reference_norms = (double *)hb_take(scratch, count, sizeof(double));
    taken.values = (double *)hb_take(scratch, rows * count, sizeof(double));
    return taken;
}

/* A pass with that scratch. */
static inline hb_pass hb_svm_comparing_pass(const hb_kernel *kernel, const hb_svm_references *references) {
    const int64_t count = hb_min(references->count, references->panel), size = sizeof(double);
    hb_pass pass;
    memset(&pass, 0, sizeof pass);
    pass.kernel = kernel;
    pass.scratch_bytes = HB_SCRATCH_PADDING + count * (references->cols + 1) * size;
    pass.scratch_bytes_per_row = (references->cols + 1 + count) * size;
    return pass;
}

/* Of an RBF value from x·y. `magnification` is gamma·(|x|² + |y|²), by which the exponent's errors grow. */
HB_INLINE bool hb_svm_keeps_digits(double magnification, double value) {
    return (magnification * value <= 32) & (magnification <= 1e12);
}

/* K(x, y) from x·y and |x|² + |y|², or NaN where that would lose the distance's digits. */
HB_INLINE double hb_svm_quick_value(const hb_svm_kernel *kernel, double product, double norms) {
    if (kernel->kind == HB_SVM_LINEAR) {
        return product;
    }
    if (kernel->kind == HB_SVM_POLY) {
        const double base = kernel->gamma * product + kernel->coef0;
        double power = base;
        for (int i = 1; i < kernel->degree; i++) {
            power *= base;
        }
        return power;
    }
    const double value = exp(-kernel->gamma * (norms - 2 * product));
    return hb_svm_keeps_digits(kernel->gamma * norms, value) ? value : NAN;
}

/* The RBF kernel's, where the quick value fails. */
HB_INLINE double hb_svm_value_by_differences(const hb_svm_kernel *kernel, const double *x, const double *y,
                                             int64_t cols) {
    double distance = 0;
    for (int64_t c = 0; c < cols; c++) {
        distance += (x[c] - y[c]) * (x[c] - y[c]);
    }
    return exp(-kernel->gamma * distance);
}

HB_INLINE double hb_svm_sparse_value(const hb_svm_references *references, double product, hb_sparse_row x,
                                     double norm, int64_t reference) {
    const hb_sparse_index *index = &references->index;
    const double value = hb_svm_quick_value(&references->kernel, product, norm + index->norms[reference]);
    return isnan(value) ? exp(-references->kernel.gamma *
                              hb_sparse_distance(x, hb_matrix_row(&index->rows, reference)))
                        : value;
}

/* A row's diagonal entries of K - GGᵀ and of K. */
typedef struct {
    double residual, diagonal;
} hb_svm_residual;

#define HB_SVM_INDEX_MASK ((UINT64_C(1) << HB_SVM_INDEX_BITS) - 1)
#define HB_SVM_UNSCRAMBLE UINT64_C(0x1c39c1d8733) /* HB_SVM_SCRAMBLE's inverse, within that mask */

/* A row's place in the order of pivots: its rounded residual, then its scrambled index. 0 if negligible. */
HB_INLINE uint64_t hb_svm_key(hb_svm_residual entry, int64_t row) {
    if (!(entry.residual > HB_SVM_NEGLIGIBLE * entry.diagonal)) {
        return 0;
    }
    const int dropped = 52 - HB_SVM_RESIDUAL_BITS;
    uint64_t bits;
    memcpy(&bits, &entry.residual, sizeof bits);
    const uint64_t level = (bits + (UINT64_C(1) << (dropped - 1))) >> dropped;
    return level << HB_SVM_INDEX_BITS | (~((uint64_t)row * HB_SVM_SCRAMBLE) & HB_SVM_INDEX_MASK);
}

HB_INLINE int64_t hb_svm_row_of_key(uint64_t key) {
    return (int64_t)(~key * HB_SVM_UNSCRAMBLE & HB_SVM_INDEX_MASK);
}

/* The largest keys, descending. */
typedef struct {
    uint64_t keys[HB_SVM_CANDIDATES];
} hb_svm_leaders;

extern const hb_merge hb_svm_merge_leaders;

/* G[:, done:] = (K(X, pivots) - G[:, :done]·knownᵀ)·inverseᵀ. With no pivots it starts the residuals.
 * Folds the leaders, and two sums. */
typedef struct {
    hb_svm_references pivots;
    int64_t done;
    const double *known;   /* the pivots' rows of G so far: pivots × done */
    const double *inverse; /* of the block's own triangle of L: pivots × pivots */
    bool fused;            /* on CUDA: see fused_columns.cu */
} hb_svm_extend_arguments;

/* The scratch that a fused pass takes in place of a comparison's, or 0 if this GPU or build has none. */
int64_t hb_svm_fused_bytes(const hb_svm_extend_arguments *extend);

enum { HB_EXTEND_POINTS, HB_EXTEND_RESIDUALS, HB_EXTEND_KNOWN, HB_EXTEND_FRESH };
enum { HB_EXTEND_LEADERS, HB_EXTEND_SUMS };
enum {
    HB_EXTEND_TRACE,      /* of K - GGᵀ */
    HB_EXTEND_LOGARITHMS, /* of K's diagonal, with no pivots only */
    HB_EXTEND_SUM_COUNT
};

/* The RBF kernel's residuals all start at 1. */
static inline bool hb_svm_reads_rows(const hb_svm_references *pivots) {
    return pivots->count > 0 || pivots->kernel.kind != HB_SVM_RBF;
}

/* A row's part in the pass, once the new columns have `explained` this much more of it. Adds to `sums`. */
HB_INLINE void hb_svm_update_residual(const hb_svm_references *pivots, double norm, double explained,
                                      hb_svm_residual *entry, double *sums) {
    if (pivots->count == 0) {
        entry->diagonal =
            pivots->kernel.kind == HB_SVM_RBF ? 1 : hb_svm_quick_value(&pivots->kernel, norm, 0);
        entry->residual = entry->diagonal;
        sums[HB_EXTEND_LOGARITHMS] += entry->diagonal > 0 ? log(entry->diagonal) : 0;
    }
    entry->residual -= explained;
    sums[HB_EXTEND_TRACE] += fmax(entry->residual, 0.0);
}

/* The kernel's values among some dense rows, as one item. */
typedef struct {
    hb_svm_references rows;
    double *values;
} hb_svm_mutual_arguments;

/* Both sides are the references. */
static inline hb_svm_comparison hb_svm_take_mutual(void *scratch, const hb_svm_mutual_arguments *mutual) {
    hb_svm_comparison taken;
    memset(&taken, 0, sizeof taken);
    taken.rows = taken.references =
        (double *)hb_take(&scratch, mutual->rows.count * mutual->rows.cols, sizeof(double));
    taken.row_norms = taken.reference_norms = (double *)hb_take(&scratch, mutual->rows.count, sizeof(double));
    taken.values = mutual->values;
    return taken;
}

/* values = (bias, or else the values so far) + K(X, references)·weights */
typedef struct {
    hb_svm_references references;
    int64_t machines;
    const double *weights; /* references × machines */
    const double *bias;
    bool fused; /* on CUDA: see fused_sums.cu */
} hb_svm_decide_arguments;

/* The scratch of a fused pass, or 0 if this GPU or build has none. */
int64_t hb_svm_fused_sum_bytes(const hb_svm_references *references);

enum { HB_DECIDE_POINTS, HB_DECIDE_VALUES };

/* From machines' values to decisions and labels. Unless the machines are for pairs, their values are the
 * decisions. Otherwise a class's decision is its votes, plus less than a third that grows with its
 * confidence, the sum of its machines' values. Those machines may come in several passes. */
typedef struct {
    int32_t outputs;
    hb_svm_machine first; /* of the pairs */
    int64_t pairs;
    bool starts, ends;
} hb_svm_vote;

enum { HB_VOTE_DECISIONS, HB_VOTE_LABELS, HB_VOTE_VALUES, HB_VOTE_CONFIDENCES };

HB_INLINE void hb_svm_count_votes(const hb_svm_vote *vote, const double *values, double *votes,
                                  double *confidences) {
    for (int32_t c = 0; vote->starts && c < vote->outputs; c++) {
        votes[c] = confidences[c] = 0;
    }
    hb_svm_machine pair = vote->first;
    for (int64_t m = 0; m < vote->pairs; m++) {
        votes[values[m] > 0 ? pair.positive : pair.negative]++;
        confidences[pair.positive] += values[m];
        confidences[pair.negative] -= values[m];
        if (++pair.positive == vote->outputs) {
            pair.positive = ++pair.negative + 1;
        }
    }
    for (int32_t c = 0; vote->ends && c < vote->outputs; c++) {
        votes[c] += confidences[c] / (3 * (fabs(confidences[c]) + 1));
    }
}

HB_INLINE void hb_svm_vote_row(const hb_svm_vote *vote, const hb_tile *tile, int64_t row) {
    double *decisions = (double *)tile->views[HB_VOTE_DECISIONS].data + row * vote->outputs;
    const hb_view *values = &tile->views[HB_VOTE_VALUES];
    if (vote->pairs) {
        hb_svm_count_votes(vote, (const double *)values->data + row * values->stride, decisions,
                           (double *)tile->views[HB_VOTE_CONFIDENCES].data + row * vote->outputs);
    }
    int32_t best = 0;
    for (int32_t c = 1; c < vote->outputs; c++) {
        best = decisions[c] > decisions[best] ? c : best;
    }
    ((int32_t *)tile->views[HB_VOTE_LABELS].data)[row] = vote->outputs == 1 ? decisions[0] > 0 : best;
}

/* Fills `values`, rows × references, for at most a panel of references. */
void hb_svm_compare_on_host(const hb_svm_comparison *comparison, const float *rows, int64_t count,
                            const hb_svm_references *references);

/* For a comparison of sparse rows: these fill its `row_norms`, and then its `values`. */
void hb_svm_sparse_norms_on_host(const hb_svm_comparison *comparison, int64_t rows);
void hb_svm_compare_sparse_on_host(const hb_svm_comparison *comparison, int64_t rows,
                                   const hb_svm_references *references);
void hb_svm_sparse_norms_on_cuda(const hb_tile *tile, const hb_svm_comparison *comparison);
void hb_svm_compare_sparse_on_cuda(const hb_tile *tile, const hb_svm_comparison *comparison,
                                   const hb_svm_references *references);

void hb_svm_extend_on_host(const hb_tile *tile, const void *arguments);
void hb_svm_mutual_on_host(const hb_tile *tile, const void *arguments);
void hb_svm_decide_on_host(const hb_tile *tile, const void *arguments);
void hb_svm_vote_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_svm_extend_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_svm_mutual_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_svm_decide_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_svm_vote_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
