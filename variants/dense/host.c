/* dense.h through OpenBLAS and LAPACKE, for the host and for `sim`. */
#include "variants/dense/call.h"

#include <cblas.h>
#include <lapacke.h>

/* dsyevr's work arrays, for each row of the matrix: its minimum, and room for blocks of 64 columns. */
enum { REAL_WORK = 26 + 64, INTEGER_WORK = 10, SUPPORT = 2 };

int64_t hb_dense_scratch_on_host(const hb_dense_call *call) {
    const int64_t row_bytes = (call->b.rows + REAL_WORK) * (int64_t)sizeof(double) +
                              (INTEGER_WORK + SUPPORT) * (int64_t)sizeof(lapack_int);
    return call->routine == HB_SYEV ? call->c.rows * row_bytes + HB_SCRATCH_PADDING : 0;
}

static void find_eigenpairs(const hb_dense_call *call, void *scratch) {
    const int order = (int)call->c.rows, wanted = (int)call->b.rows;
    double *vectors = hb_take(&scratch, (int64_t)order * wanted, sizeof(double));
    double *reals = hb_take(&scratch, order * REAL_WORK, sizeof(double));
    lapack_int *integers = hb_take(&scratch, order * INTEGER_WORK, sizeof(lapack_int));
    lapack_int *support = hb_take(&scratch, order * SUPPORT, sizeof(lapack_int));
    lapack_int found = 0;
    const lapack_int info =
        LAPACKE_dsyevr_work(LAPACK_COL_MAJOR, 'V', 'I', 'L', order, HB_WITH_STRIDE(call->c), 0, 0,
                            order - wanted + 1, order, 0, &found, call->b.data, vectors, order, support,
                            reals, order * REAL_WORK, integers, order * INTEGER_WORK);
    *call->failure = info ? info : wanted - found;
    LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', order, wanted, vectors, order, HB_WITH_STRIDE(call->c));
}

static enum CBLAS_TRANSPOSE operation(hb_dense a) {
    return a.transposed ? CblasTrans : CblasNoTrans;
}

void hb_dense_on_host(const hb_tile *tile, const void *arguments) {
    const hb_dense_call *call = arguments;
    const hb_dense a = call->a, b = call->b, c = call->c;
    const int rows = (int)c.rows, cols = (int)c.cols, inner = hb_inner_length(call);
    switch (call->routine) {
    case HB_GEMM:
        cblas_dgemm(CblasColMajor, operation(a), operation(b), rows, cols, inner, call->alpha,
                    HB_WITH_STRIDE(a), HB_WITH_STRIDE(b), call->beta, HB_WITH_STRIDE(c));
        break;
    case HB_SYMV:
        cblas_dsymv(CblasColMajor, CblasLower, rows, call->alpha, HB_WITH_STRIDE(a), b.data, 1, call->beta,
                    c.data, 1);
        break;
    case HB_SYRK:
        cblas_dsyrk(CblasColMajor, CblasLower, operation(a), rows, inner, call->alpha, HB_WITH_STRIDE(a),
                    call->beta, HB_WITH_STRIDE(c));
        break;
    case HB_SYR2K:
        cblas_dsyr2k(CblasColMajor, CblasLower, operation(a), rows, inner, call->alpha, HB_WITH_STRIDE(a),
                     HB_WITH_STRIDE(b), call->beta, HB_WITH_STRIDE(c));
        break;
    case HB_TRSM:
        cblas_dtrsm(CblasColMajor, call->side == HB_LEFT ? CblasLeft : CblasRight, CblasLower, operation(a),
                    CblasNonUnit, rows, cols, call->alpha, HB_WITH_STRIDE(a), HB_WITH_STRIDE(c));
        break;
    case HB_POTRF:
        for (int64_t i = tile->first; i < tile->first + tile->rows; i++) {
            call->failure[i] =
                LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', rows, c.data + i * rows * rows, (int)c.stride);
        }
        break;
    case HB_POTRS:
        for (int64_t i = tile->first; i < tile->first + tile->rows; i++) {
            const double *l = a.data + i * rows * rows;
            cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, rows, l, rows,
                        c.data + i * rows, 1);
            cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, rows, l, rows, c.data + i * rows,
                        1);
        }
        break;
    case HB_SYEV:
        find_eigenpairs(call, tile->scratch);
        break;
    }
}
