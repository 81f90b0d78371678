/* The oracle's kernel function, for one pair of rows. */
#include "algos/checking.h"
#include "algos/svm/textbook.h"

#include <math.h>

/* |x - y|² or x·y, for row i of `a` and row j of `b`. */
static double sum_columns(bool differences, const hb_matrix *a, int64_t i, const hb_matrix *b, int64_t j) {
    if (hb_matrix_is_sparse(a)) {
        return (differences ? hb_defined_sparse_distance : hb_sparse_product)(hb_matrix_row(a, i),
                                                                              hb_matrix_row(b, j));
    }
    const float *x = a->values + i * a->cols, *y = b->values + j * b->cols;
    double sum = 0;
    for (int64_t c = 0; c < a->cols; c++) {
        sum += differences ? ((double)x[c] - y[c]) * ((double)x[c] - y[c]) : (double)x[c] * y[c];
    }
    return sum;
}

double hb_svm_textbook_kernel(const hb_svm_kernel *kernel, const hb_matrix *a, int64_t i, const hb_matrix *b,
                              int64_t j) {
    const double sum = sum_columns(kernel->kind == HB_SVM_RBF, a, i, b, j);
    return kernel->kind == HB_SVM_RBF    ? exp(-kernel->gamma * sum)
           : kernel->kind == HB_SVM_POLY ? pow(kernel->gamma * sum + kernel->coef0, kernel->degree)
                                         : sum;
}
