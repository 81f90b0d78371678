/* The host's tile kernels that evaluate the kernel function. */
#include "algos/svm/columns.h"
#include "variants/vectors.h"

#include <cblas.h>

static void enter_key(hb_svm_leaders *leaders, uint64_t key) {
    int place = HB_SVM_CANDIDATES - 1;
    if (key <= leaders->keys[place]) {
        return;
    }
    for (; place > 0 && leaders->keys[place - 1] < key; place--) {
        leaders->keys[place] = leaders->keys[place - 1];
    }
    leaders->keys[place] = key;
}

static void merge_leaders(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count * HB_SVM_CANDIDATES; i++) {
        enter_key((hb_svm_leaders *)into + i / HB_SVM_CANDIDATES, ((const uint64_t *)from)[i]);
    }
}

const hb_merge hb_svm_merge_leaders = {.size = sizeof(hb_svm_leaders), .merge = merge_leaders};

HB_VECTORISED static void widen(const float *from, int64_t rows, int64_t cols, double *to, double *norms) {
    for (int64_t r = 0; r < rows; r++) {
        double norm = 0;
#pragma omp simd reduction(+ : norm)
        for (int64_t i = r * cols; i < (r + 1) * cols; i++) {
            to[i] = from[i];
            norm += (double)from[i] * from[i];
        }
        norms[r] = norm;
    }
}

/* The comparison's rows are widened already. */
static void compare(const hb_svm_comparison *comparison, int64_t rows, const hb_svm_references *references) {
    if (comparison->sparse.offsets) {
        hb_svm_compare_sparse_on_host(comparison, rows, references);
        return;
    }
    const int64_t count = references->count, cols = references->cols;
    widen(references->points, count, cols, comparison->references, comparison->reference_norms);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, (int)count, (int)cols, 1,
                comparison->rows, (int)cols, comparison->references, (int)cols, 0, comparison->values,
                (int)count);
    for (int64_t r = 0; r < rows; r++) {
        double *values = comparison->values + r * count;
        for (int64_t j = 0; j < count; j++) {
            values[j] = hb_svm_value(&references->kernel, values[j],
                                     comparison->row_norms[r] + comparison->reference_norms[j],
                                     comparison->rows + r * cols, comparison->references + j * cols, cols);
        }
    }
}

void hb_svm_compare_on_host(const hb_svm_comparison *comparison, const float *rows, int64_t count,
                            const hb_svm_references *references) {
    widen(rows, count, references->cols, comparison->rows, comparison->row_norms);
    compare(comparison, count, references);
}

static hb_svm_comparison open_comparison(const hb_tile *tile, const hb_svm_references *references) {
    void *scratch = tile->scratch;
    hb_svm_comparison comparison = hb_svm_take_comparison(&scratch, tile->rows, references);
    comparison.sparse = tile->views[0];
    if (comparison.sparse.offsets) {
        hb_svm_sparse_norms_on_host(&comparison, tile->rows);
    } else {
        widen(tile->views[0].data, tile->rows, references->cols, comparison.rows, comparison.row_norms);
    }
    return comparison;
}

static void add_columns(const hb_tile *tile, const hb_svm_extend_arguments *extend,
                        const hb_svm_comparison *comparison) {
    const hb_view *known = &tile->views[HB_EXTEND_KNOWN], *fresh = &tile->views[HB_EXTEND_FRESH];
    const int rows = (int)tile->rows, count = (int)extend->pivots.count, done = (int)extend->done;
    compare(comparison, rows, &extend->pivots);
    if (done) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, count, done, -1, known->data,
                    (int)known->stride, extend->known, done, 1, comparison->values, count);
    }
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rows, count, 1,
                extend->inverse, count, comparison->values, count);
    for (int64_t r = 0; r < rows; r++) {
        const double *values = comparison->values + r * count;
        memcpy((double *)fresh->data + r * fresh->stride, values, (size_t)count * sizeof *values);
    }
}

void hb_svm_extend_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_extend_arguments *extend = arguments;
    const hb_svm_comparison comparison = open_comparison(tile, &extend->pivots);
    hb_svm_residual *residuals = tile->views[HB_EXTEND_RESIDUALS].data;
    if (extend->pivots.count) {
        add_columns(tile, extend, &comparison);
    }
    const int count = (int)extend->pivots.count;
    for (int64_t r = 0; r < tile->rows; r++) {
        const double *values = comparison.values + r * count;
        hb_svm_update_residual(&extend->pivots, comparison.row_norms[r],
                               cblas_ddot(count, values, 1, values, 1), &residuals[r],
                               tile->folds[HB_EXTEND_SUMS]);
        enter_key(tile->folds[HB_EXTEND_LEADERS], hb_svm_key(residuals[r], tile->first + r));
    }
}

void hb_svm_mutual_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_mutual_arguments *mutual = arguments;
    void *scratch = tile->scratch;
    hb_svm_comparison comparison = hb_svm_take_comparison(&scratch, mutual->rows.count, &mutual->rows);
    comparison.values = mutual->values;
    hb_svm_compare_on_host(&comparison, mutual->rows.points, mutual->rows.count, &mutual->rows);
}

void hb_svm_decide_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_decide_arguments *decide = arguments;
    const hb_svm_comparison comparison = open_comparison(tile, &decide->references);
    const int machines = (int)decide->machines;
    const hb_view *values = &tile->views[HB_DECIDE_VALUES];
    for (int64_t r = 0; decide->bias && r < tile->rows; r++) {
        memcpy((double *)values->data + r * values->stride, decide->bias, (size_t)machines * sizeof(double));
    }
    for (int64_t first = 0; first < decide->references.count; first += HB_SVM_CANDIDATES) {
        const hb_svm_references part = hb_svm_part_of(&decide->references, first);
        compare(&comparison, tile->rows, &part);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)tile->rows, machines, (int)part.count, 1,
                    comparison.values, (int)part.count, decide->weights + first * machines, machines, 1,
                    values->data, (int)values->stride);
    }
}

void hb_svm_vote_on_host(const hb_tile *tile, const void *arguments) {
    for (int64_t r = 0; r < tile->rows; r++) {
        hb_svm_vote_row(arguments, tile, r);
    }
}
