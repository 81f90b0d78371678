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

/* e^x to about a unit in the last place, for x within ±700. libm's does not vectorise. */
static inline double exponential(double x) {
    const double shifter = 0x1.8p52; /* a sum with it has a whole number in its last bits */
    const double shifted = x * M_LOG2E + shifter, whole = shifted - shifter;
    const double r = x - whole * 0x1.62e42feep-1 - whole * 0x1.a39ef35793c76p-33;
    double series = 1.0 / 6227020800, factorial = 6227020800;
#pragma GCC unroll 12
    for (int power = 13; power > 1; power--) {
        factorial /= power;
        series = series * r + 1 / factorial;
    }
    uint64_t bits;
    double scale;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 1023) << 52;
    memcpy(&scale, &bits, sizeof scale);
    return (1 + series * r) * scale;
}

/* hb_svm_quick_value for a row's products. Returns whether it left any NaN. */
HB_VECTORISED static bool apply_rbf(double gamma, double norm, const double *norms, int64_t count,
                                    double *values) {
    int64_t doubts = 0;
#pragma omp simd reduction(+ : doubts)
    for (int64_t j = 0; j < count; j++) {
        const double both = norm + norms[j], exponent = -gamma * (both - 2 * values[j]);
        const double value = exponent < -700 ? 0 : exponential(exponent);
        const bool kept = hb_svm_keeps_digits(gamma * both, value);
        values[j] = kept ? value : NAN;
        doubts += !kept;
    }
    return doubts > 0;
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
        const double norm = comparison->row_norms[r], *norms = comparison->reference_norms;
        const bool rbf = references->kernel.kind == HB_SVM_RBF;
        if (rbf && !apply_rbf(references->kernel.gamma, norm, norms, count, values)) {
            continue;
        }
        for (int64_t j = 0; j < count; j++) {
            if (!rbf) {
                values[j] = hb_svm_quick_value(&references->kernel, values[j], norm + norms[j]);
            } else if (isnan(values[j])) {
                values[j] = hb_svm_value_by_differences(&references->kernel, comparison->rows + r * cols,
                                                        comparison->references + j * cols, cols);
            }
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
    const hb_svm_comparison comparison = hb_svm_take_mutual(tile->scratch, mutual);
    compare(&comparison, mutual->rows.count, &mutual->rows);
}

void hb_svm_decide_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_decide_arguments *decide = arguments;
    const hb_svm_comparison comparison = open_comparison(tile, &decide->references);
    const int machines = (int)decide->machines;
    const hb_view *values = &tile->views[HB_DECIDE_VALUES];
    for (int64_t r = 0; decide->bias && r < tile->rows; r++) {
        memcpy((double *)values->data + r * values->stride, decide->bias, (size_t)machines * sizeof(double));
    }
    for (int64_t first = 0; first < decide->references.count; first += decide->references.panel) {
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
