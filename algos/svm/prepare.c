/* Refuses impossible problems, and sets the parameters that depend on the data. */
#include "algos/svm/svm.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_FACTOR_VALUES = 1 << 26 }; /* 512 MiB */
enum { LEAST_SMO_RANK = 512 };
static const double most_smo_cost = 100;
static const double most_exact_cost = 10;
enum { MOST_EXACT_CLASSES = 32 };
static const double default_residual = 0.1;
/* Of a column, against the data's largest value. */
static const double blurred_range = 1e-3, lost_range = 1e-5;
static const double magnifying_cost = 1e4;        /* C times that value's square */
static const double largest_kernel_value = 1e100; /* its square, times C² and the rows, stays finite */

/* Of the values that a view stores, row after row. */
static double stored_value(const hb_matrix *rows, int64_t i) {
    return hb_matrix_is_sparse(rows) ? rows->entries[rows->offsets[0] + i].value : rows->values[i];
}

static int64_t stored_before(const hb_matrix *rows, int64_t row) {
    return hb_matrix_is_sparse(rows) ? rows->offsets[row] - rows->offsets[0] : row * rows->cols;
}

/* The zeros that sparse rows leave out count as values. */
static double default_gamma(const hb_matrix *rows) {
    const int64_t count = rows->rows * rows->cols, stored = hb_stored_values(rows);
    double sum = 0;
    for (int64_t i = 0; i < stored; i++) {
        sum += stored_value(rows, i);
    }
    const double mean = sum / (double)count;
    double squares = (double)(count - stored) * mean * mean;
    for (int64_t i = 0; i < stored; i++) {
        squares += (stored_value(rows, i) - mean) * (stored_value(rows, i) - mean);
    }
    return squares > 0 ? (double)rows->rows / squares : 1;
}

static hb_status refuse_overflow(hb_svm_kernel kernel, const hb_matrix *rows, const char *which) {
    for (int64_t row = 0; kernel.kind == HB_SVM_POLY && row < rows->rows; row++) {
        double norm = 0;
        for (int64_t i = stored_before(rows, row); i < stored_before(rows, row + 1); i++) {
            norm += stored_value(rows, i) * stored_value(rows, i);
        }
        if (!(pow(kernel.gamma * norm + kernel.coef0, kernel.degree) <= largest_kernel_value)) {
            return HB_FAIL(HB_BAD_INPUT,
                           "the polynomial kernel exceeds %g on %s row %" PRId64
                           "; lower gamma or degree, or scale the features down",
                           largest_kernel_value, which, row + 1);
        }
    }
    return HB_OK;
}

/* The least and the greatest value of each column, with the zeros that sparse rows leave out. */
static hb_status find_ranges(hb_arena *arena, const hb_matrix *rows, double **lows, double **highs) {
    int64_t *counts;
    HB_TRY(HB_NEW(arena, counts, rows->cols));
    HB_TRY(HB_NEW(arena, *lows, rows->cols));
    HB_TRY(HB_NEW(arena, *highs, rows->cols));
    for (int64_t row = 0; row < rows->rows; row++) {
        const int64_t first = stored_before(rows, row), count = stored_before(rows, row + 1) - first;
        for (int64_t i = 0; i < count; i++) {
            const int64_t c = hb_matrix_is_sparse(rows) ? hb_matrix_row(rows, row).entries[i].column : i;
            const double value = stored_value(rows, first + i);
            (*lows)[c] = counts[c] && (*lows)[c] < value ? (*lows)[c] : value;
            (*highs)[c] = counts[c]++ && (*highs)[c] > value ? (*highs)[c] : value;
        }
    }
    for (int64_t c = 0; c < rows->cols; c++) {
        if (counts[c] < rows->rows) {
            (*lows)[c] = fmin((*lows)[c], 0);
            (*highs)[c] = fmax((*highs)[c], 0);
        }
    }
    return HB_OK;
}

/* x·y holds the square of the largest value, and rounds away columns that vary by far less than that value.
 * C magnifies what is rounded away. */
static hb_status choose_linear_basis(hb_problem *whole) {
    HB_SCOPED_ARENA(scratch);
    const int64_t cols = whole->train.cols;
    double *lows, *highs, largest = 0;
    int64_t widest = 0, varying = 0, blurred = 0, lost = 0;
    HB_TRY(find_ranges(&scratch, &whole->train, &lows, &highs));
    for (int64_t c = 0; c < cols; c++) {
        widest = fmax(-lows[c], highs[c]) > largest ? c : widest;
        largest = fmax(largest, fmax(-lows[c], highs[c]));
    }
    for (int64_t c = 0; c < cols; c++) {
        const double range = highs[c] - lows[c];
        varying += range > 0;
        blurred += range > 0 && range < blurred_range * largest;
        lost += range > 0 && range < lost_range * largest;
    }
    const bool fits = (double)cols <= whole->params.values[HB_SVM_RANK];
    if (!fits && 2 * lost > varying) {
        return HB_FAIL(HB_BAD_INPUT,
                       "feature %" PRId64 " reaches %.3g, and the linear kernel would lose most of the "
                       "others beside it; scale it down, or raise rank to the %" PRId64 " columns",
                       widest + 1, largest, cols);
    }
    const bool magnified = whole->params.values[HB_SVM_C] * largest * largest > magnifying_cost;
    whole->params.values[HB_SVM_BASIS] = fits && (blurred || magnified) ? HB_SVM_FEATURES : HB_SVM_PIVOTS;
    return HB_OK;
}

static bool can_be_exact(const hb_problem *whole) {
    const double *values = whole->params.values;
    return !hb_matrix_is_sparse(&whole->train) && values[HB_SVM_METHOD] != HB_SVM_INTERIOR;
}

static hb_status choose_rbf_basis(hb_problem *whole) {
    double *values = whole->params.values;
    if (!can_be_exact(whole) || whole->train.rows < HB_SVM_GUESS_ROWS ||
        whole->classes > MOST_EXACT_CLASSES || values[HB_SVM_C] > most_exact_cost) {
        return HB_OK;
    }
    hb_svm_basis basis;
    whole->guessed = true;
    HB_TRY(hb_svm_guess_basis(whole, &basis));
    values[HB_SVM_BASIS] = basis;
    return HB_OK;
}

static hb_status choose_factor(hb_problem *whole) {
    double *values = whole->params.values;
    const bool linear = values[HB_SVM_KERNEL] == HB_SVM_LINEAR;
    const bool asks_for_factor = !isnan(values[HB_SVM_RANK]) || !isnan(values[HB_SVM_RESIDUAL]) ||
                                 values[HB_SVM_PREDICT] == HB_SVM_BY_PSVM ||
                                 values[HB_SVM_DESIGN] != HB_SVM_TUNED;
    if (isnan(values[HB_SVM_RESIDUAL])) {
        values[HB_SVM_RESIDUAL] = isnan(values[HB_SVM_RANK]) ? default_residual : 0;
    }
    if (isnan(values[HB_SVM_RANK])) {
        const int64_t rows = whole->train.total;
        values[HB_SVM_RANK] = (double)hb_max(HB_SVM_FIRST_RANK, hb_min(rows, DEFAULT_FACTOR_VALUES / rows));
    }
    if (isnan(values[HB_SVM_BASIS])) {
        values[HB_SVM_BASIS] = HB_SVM_PIVOTS;
        if (values[HB_SVM_KERNEL] == HB_SVM_RBF && !asks_for_factor) {
            return choose_rbf_basis(whole);
        }
        return linear ? choose_linear_basis(whole) : HB_OK;
    }
    if (hb_svm_by_support(whole) && !can_be_exact(whole)) {
        return HB_FAIL(HB_BAD_INPUT, "basis=support needs dense rows and method=smo");
    }
    if (hb_svm_by_features(whole) && !(linear && (double)whole->train.cols <= values[HB_SVM_RANK])) {
        return HB_FAIL(HB_BAD_INPUT,
                       "basis=features needs kernel=linear, and a rank of at least the %" PRId64 " columns",
                       whole->train.cols);
    }
    return HB_OK;
}

/* Working sets save most where Newton's matrix is large. Other kernels, and a large C, make SMO crawl. */
static void choose_method(hb_problem *whole) {
    double *values = whole->params.values;
    if (isnan(values[HB_SVM_METHOD])) {
        const bool suits = values[HB_SVM_KERNEL] == HB_SVM_RBF && values[HB_SVM_C] <= most_smo_cost &&
                           hb_svm_most_pivots(whole) >= LEAST_SMO_RANK;
        values[HB_SVM_METHOD] = suits || hb_svm_by_support(whole) ? HB_SVM_SMO : HB_SVM_INTERIOR;
    }
}

hb_status hb_svm_prepare(hb_problem *whole) {
    if (!whole->train.labels || whole->classes == 0) {
        return HB_FAIL(HB_BAD_INPUT,
                       "svm needs labels, and the data has none; give --labels or --label-column");
    }
    if (whole->classes == 1) {
        return HB_FAIL(HB_BAD_INPUT, "svm needs two classes or more, and the training rows have one class");
    }
    if (isnan(whole->params.values[HB_SVM_GAMMA])) {
        whole->params.values[HB_SVM_GAMMA] = default_gamma(&whole->train);
    }
    HB_TRY(choose_factor(whole));
    choose_method(whole);
    HB_TRY(refuse_overflow(hb_svm_kernel_of(whole), &whole->train, "training"));
    return refuse_overflow(hb_svm_kernel_of(whole), &whole->test, "test");
}
