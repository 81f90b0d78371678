/* The check's own kernel function. */
#include "algos/svm/inspection.h"
#include "algos/checking.h"
#include "variants/vectors.h"

#include <math.h>

HB_VECTORISED static double product(const double *x, const float *y, int64_t cols) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (int64_t c = 0; c < cols; c++) {
        sum += x[c] * y[c];
    }
    return sum;
}

static double gathered_product(const double *x, hb_sparse_row y) {
    double even = 0, odd = 0; /* two sums hide an addition's latency */
    for (int64_t i = 0; i < y.count; i += 2) {
        even += x[y.entries[i].column] * y.entries[i].value;
        odd += i + 1 < y.count ? x[y.entries[i + 1].column] * y.entries[i + 1].value : 0;
    }
    return even + odd;
}

HB_VECTORISED static double inspect_dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (int64_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

double hb_svm_inspect_dot(const double *a, const double *b, int64_t count) {
    return inspect_dot(a, b, count);
}

/* From a squared distance for RBF, else from a product. */
static double kernel_value(const hb_svm_kernel *kernel, double sum) {
    return kernel->kind == HB_SVM_RBF    ? exp(-kernel->gamma * sum)
           : kernel->kind == HB_SVM_POLY ? pow(kernel->gamma * sum + kernel->coef0, kernel->degree)
                                         : sum;
}

/* The distance follows from the product, unless it would lose three bits or more. */
static void inspect_sparse_row(const hb_svm_inspection *seen, hb_sparse_row x, const int64_t *indices,
                               int64_t count, double *wide, double *values) {
    const double norm = hb_sparse_norm(x);
    for (int64_t i = 0; i < x.count; i++) {
        wide[x.entries[i].column] = x.entries[i].value;
    }
    for (int64_t j = 0; j < count; j++) {
        const int64_t row = indices ? indices[j] : j;
        const hb_sparse_row y = hb_matrix_row(&seen->whole->train, row);
        double sum = gathered_product(wide, y);
        if (seen->kernel.kind == HB_SVM_RBF) {
            const double norms = norm + seen->norms[row];
            sum = norms - 2 * sum > norms / 8 ? norms - 2 * sum : hb_defined_sparse_distance(x, y);
        }
        values[j] = kernel_value(&seen->kernel, sum);
    }
    for (int64_t i = 0; i < x.count; i++) {
        wide[x.entries[i].column] = 0;
    }
}

void hb_svm_inspect_row(const hb_svm_inspection *seen, const hb_matrix *rows, int64_t row,
                        const int64_t *indices, int64_t count, double *wide, double *values) {
    const hb_checked_query x = hb_check_query(rows, row, wide);
    if (!x.wide) {
        inspect_sparse_row(seen, x.sparse, indices, count, wide, values);
        return;
    }
    for (int64_t j = 0; j < count; j++) {
        const float *y = seen->whole->train.values + (indices ? indices[j] : j) * rows->cols;
        values[j] = kernel_value(&seen->kernel, seen->kernel.kind == HB_SVM_RBF
                                                    ? hb_rough_distance(wide, y, rows->cols)
                                                    : product(wide, y, rows->cols));
    }
}
