/* The SVM as the harness sees it. The run is in train.c. */
#include "algos/svm/svm.h"

#include <inttypes.h>
#include <math.h>

static const double largest_kernel_value = 1e100; /* its square, times C² and the rows, stays finite */

static const char *const kinds[] = {
    [HB_SVM_RBF] = "rbf", [HB_SVM_LINEAR] = "linear", [HB_SVM_POLY] = "poly", NULL};
static const char *const rules[] = {[HB_SVM_BY_PIVOTS] = "pivots", [HB_SVM_BY_PSVM] = "psvm", NULL};
static const char *const designs[] = {
    [HB_SVM_TUNED] = "tuned", [HB_SVM_CUBLAS] = "cublas", [HB_SVM_PLAIN] = "plain", NULL};
static const char *const cuda_variants[] = {"cuda", "mpi-cuda", "streaming", "mpi-streaming", NULL};

static const hb_param_spec params[] = {
    [HB_SVM_C] = {"C", HB_PARAM_REAL, "1", "the cost of a margin violation", .least = 1e-9, .most = 1e9},
    [HB_SVM_KERNEL] = {"kernel", HB_PARAM_CHOICE, "rbf",
                       "exp(-gamma |x - y|^2), x.y or (gamma x.y + coef0)^degree", .choices = kinds},
    [HB_SVM_GAMMA] = {"gamma", HB_PARAM_REAL, NULL,
                      "the kernel's scale; by default 1 / (columns x the variance of all values)",
                      .least = 1e-100, .most = 1e100},
    [HB_SVM_DEGREE] = {"degree", HB_PARAM_INTEGER, "3", "of the polynomial kernel", .least = 1, .most = 100},
    [HB_SVM_COEF0] = {"coef0", HB_PARAM_REAL, "0", "the polynomial kernel's constant", .least = 0,
                      .most = 1e100},
    [HB_SVM_RANK] = {"rank", HB_PARAM_INTEGER, "1024", "the most columns of the kernel's factor", .least = 1,
                     .most = 32768},
    [HB_SVM_PREDICT] = {"predict", HB_PARAM_CHOICE, "pivots",
                        "the function that was trained, or the exact kernel over all rows", .choices = rules},
    [HB_SVM_ITERS] = {"iters", HB_PARAM_INTEGER, "200", "the most iterations for one class", .least = 1,
                      .most = 1e6},
    [HB_SVM_DESIGN] = {"design", HB_PARAM_CHOICE, "tuned",
                       "fused tensor-core kernels, cuBLAS calls, or plain CUDA kernels", .choices = designs,
                       .variants = cuda_variants},
    {0},
};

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

static hb_status prepare(hb_problem *whole) {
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
    HB_TRY(refuse_overflow(hb_svm_kernel_of(whole), &whole->train, "training"));
    return refuse_overflow(hb_svm_kernel_of(whole), &whole->test, "test");
}

const hb_algorithm hb_svm = {
    .name = "svm",
    .summary = "a support vector machine, by incomplete Cholesky and an interior-point method",
    .role = HB_CLASSIFIER,
    .params = params,
    .dense = true,
    .sparse = true,
    .prepare = prepare,
    .run = hb_svm_run,
    .textbook = hb_svm_textbook,
    .check = hb_svm_check,
    .outside = &hb_svm_outside,
};
