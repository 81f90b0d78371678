/* Dense float64 algebra on device memory: BLAS and LAPACK on the host, cuBLAS and cuSOLVER on CUDA.
 * Calls take their turn in the queue, on each rank alike. Symmetric and triangular matrices live in the
 * lower triangle. An algorithm that uses these, or the cuBLAS handle of a tile, sets its `dense`. */
#pragma once

#include "variants/session.h"

HB_BEGIN_C

/* A column-major matrix. A row-major array of r rows and c columns is the c × r matrix of its transpose. */
typedef struct {
    double *data;
    int64_t rows, cols; /* as stored */
    int64_t stride;     /* elements between columns */
    bool transposed;    /* of a factor: the call reads it as its transpose */
} hb_dense;

static inline hb_dense hb_dense_of(const double *data, int64_t rows, int64_t cols) {
    const hb_dense packed = {(double *)data, rows, cols, hb_max(rows, 1), false};
    return packed;
}

static inline hb_dense hb_dense_part(hb_dense a, int64_t row, int64_t col, int64_t rows, int64_t cols) {
    const hb_dense part = {a.data + row + col * a.stride, rows, cols, a.stride, a.transposed};
    return part;
}

/* A square matrix's diagonal, as a row. */
static inline hb_dense hb_diagonal(hb_dense a) {
    const hb_dense row = {a.data, 1, a.cols, a.stride + 1, false};
    return row;
}

static inline hb_dense hb_transposed(hb_dense a) {
    a.transposed = !a.transposed;
    return a;
}

/* Before a run begins: creates the libraries' handles if this is the first, and allocates their workspace. */
hb_status hb_dense_open(hb_exec *exec);

/* Copies between matrices of one shape, neither transposed. */
void hb_dense_copy(hb_exec *exec, hb_dense to, hb_dense from);

/* C = alpha·A·B + beta·C. Here and below, a beta of 0 does not read the result first. */
hb_status hb_gemm(hb_exec *exec, double alpha, hb_dense a, hb_dense b, double beta, hb_dense c);

/* y = A·x + y, for a symmetric A. */
hb_status hb_symv(hb_exec *exec, hb_dense a, const double *x, double *y);

/* C = alpha·A·Aᵀ + beta·C */
hb_status hb_syrk(hb_exec *exec, double alpha, hb_dense a, double beta, hb_dense c);

/* C = alpha·(A·Bᵀ + B·Aᵀ) + beta·C, where both or neither of A and B are transposed. */
hb_status hb_syr2k(hb_exec *exec, double alpha, hb_dense a, hb_dense b, double beta, hb_dense c);

/* B = L⁻¹·B on the left, B = B·L⁻¹ on the right. */
typedef enum { HB_LEFT, HB_RIGHT } hb_side;
hb_status hb_trsm(hb_exec *exec, hb_side side, hb_dense l, hb_dense b);

/* Replaces A by L, with A = L·Lᵀ. `failure`, in device memory, becomes 0, or the order of the first leading
 * minor that is not positive definite. A NaN in A may go unreported. */
hb_status hb_potrf(hb_exec *exec, hb_dense a, int32_t *failure);

/* The next two take `count` packed matrices of one order, one after another. */

/* hb_potrf on each. The upper triangles may change. */
hb_status hb_potrf_batch(hb_exec *exec, double *matrices, int64_t order, int64_t count, int32_t *failures);

/* x = (L·Lᵀ)⁻¹·x for each factor and its own vector. */
hb_status hb_potrs_batch(hb_exec *exec, const double *factors, int64_t order, int64_t count, double *vectors);

/* The `wanted` largest eigenvalues of a symmetric A, ascending, at the front of `values`, which has room for
 * all of them. Their vectors replace A's first columns. `failure`, in device memory, becomes 0 on success. */
hb_status hb_syev(hb_exec *exec, hb_dense a, int64_t wanted, double *values, int32_t *failure);

HB_END_C
