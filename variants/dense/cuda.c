/* dense.h on the compute stream: through cuBLAS and cuSOLVER, but for small calls that our own kernels finish
 * sooner. */
#include "variants/cuda_context.h"
#include "variants/cuda_libraries.h"
#include "variants/dense/call.h"
#include "variants/devices/device.h"

#include <cusolverDn.h>
#include <stdlib.h>

static hb_status solver_status(cusolverStatus_t status, const char *what) {
    if (status == CUSOLVER_STATUS_SUCCESS) {
        return HB_OK;
    }
    return HB_FAIL(status == CUSOLVER_STATUS_ALLOC_FAILED ? HB_NO_MEMORY : HB_FAILED,
                   "%s: cuSOLVER status %d", what, (int)status);
}

hb_status hb_dense_open_on_cuda(hb_device *device, void *workspace, int64_t bytes) {
    hb_cuda_context *context = hb_cuda_context_of(device);
    if (!context->blas) {
        HB_TRY(hb_cuda_libraries_load());
        HB_TRY_CUBLAS(HB_LOADED(cublasCreate)(&context->blas));
    }
    if (!context->solver) {
        HB_TRY(solver_status(HB_LOADED(cusolverDnCreate)(&context->solver), "cusolverDnCreate"));
    }
    HB_TRY(solver_status(HB_LOADED(cusolverDnSetStream)(context->solver, context->stream),
                         "cusolverDnSetStream"));
    HB_TRY_CUBLAS(HB_LOADED(cublasSetStream)(context->blas,
                                             context->stream)); /* first, since it forgets the workspace */
    return hb_cublas_status(HB_LOADED(cublasSetWorkspace)(context->blas, workspace, (size_t)bytes),
                            "cublasSetWorkspace");
}

/* The arguments that the eigensolver shares with the query for its workspace. Its 32-bit form cannot count
 * the workspace of a large matrix. */
#define EIGENPROBLEM(call, found)                                                                            \
    NULL, CUSOLVER_EIG_MODE_VECTOR, CUSOLVER_EIG_RANGE_I, CUBLAS_FILL_MODE_LOWER, (call)->c.rows,            \
        CUDA_R_64F, (call)->c.data, (call)->c.stride, &(double){0}, &(double){0},                            \
        (call)->c.rows - (call)->b.rows + 1, (call)->c.rows, found, CUDA_R_64F, (call)->b.data, CUDA_R_64F

static int64_t solving_bytes(const hb_dense_call *call) {
    return hb_substitution_bytes(call->a.rows, call->side == HB_LEFT ? call->c.cols : call->c.rows);
}

/* cuBLAS takes many launches for a triangular solve, which only a large one repays. */
static bool is_small_solve(const hb_dense_call *call) {
    return call->routine == HB_TRSM && solving_bytes(call) <= 8 << 20;
}

hb_status hb_dense_scratch_on_cuda(hb_device *device, hb_dense_call *call) {
    cusolverDnHandle_t solver = hb_cuda_context_of(device)->solver;
    if (!solver) {
        return HB_FAIL(HB_FAILED, "dense algebra in an algorithm that does not declare it");
    }
    int count = 0;
    size_t bytes = 0, host_bytes = 0;
    cusolverStatus_t status = CUSOLVER_STATUS_SUCCESS;
    if (call->routine == HB_POTRF && call->batch <= 1) {
        status = HB_LOADED(cusolverDnDpotrf_bufferSize)(solver, CUBLAS_FILL_MODE_LOWER, (int)call->c.rows,
                                                        HB_WITH_STRIDE(call->c), &count);
    } else if (call->routine == HB_SYEV) {
        status = HB_LOADED(cusolverDnXsyevdx_bufferSize)(solver, EIGENPROBLEM(call, &(int64_t){0}), &bytes,
                                                         &host_bytes);
    } else if (call->routine == HB_POTRS) {
        bytes = (size_t)hb_substitution_bytes(call->a.rows, call->batch);
    } else if (is_small_solve(call)) {
        bytes = (size_t)solving_bytes(call);
    }
    call->scratch_bytes = count * (int64_t)sizeof(double) + (int64_t)bytes;
    call->host_scratch_bytes = (int64_t)host_bytes;
    return solver_status(status, "sizing a workspace");
}

static hb_status find_eigenpairs(const hb_tile *tile, const hb_dense_call *call) {
    void *on_host = malloc((size_t)call->host_scratch_bytes + 1);
    if (!on_host) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory for the symmetric eigensolver");
    }
    const cusolverStatus_t status = HB_LOADED(cusolverDnXsyevdx)(
        tile->cuda->solver, EIGENPROBLEM(call, &(int64_t){0}), tile->scratch, (size_t)call->scratch_bytes,
        on_host, (size_t)call->host_scratch_bytes, call->failure);
    cudaStreamSynchronize(tile->cuda->stream); /* it may still be using the host's memory */
    free(on_host);
    return solver_status(status, "the symmetric eigensolver");
}

static cublasOperation_t operation(hb_dense a) {
    return a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

static cublasStatus_t call_blas(cublasHandle_t blas, const hb_dense_call *call) {
    const hb_dense a = call->a, b = call->b, c = call->c;
    const int rows = (int)c.rows, cols = (int)c.cols, inner = hb_inner_length(call);
    const double *alpha = &call->alpha, *beta = &call->beta;
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    switch (call->routine) {
    case HB_GEMM:
        return HB_LOADED(cublasDgemm)(blas, operation(a), operation(b), rows, cols, inner, alpha,
                                      HB_WITH_STRIDE(a), HB_WITH_STRIDE(b), beta, HB_WITH_STRIDE(c));
    case HB_SYRK:
        return HB_LOADED(cublasDsyrk)(blas, lower, operation(a), rows, inner, alpha, HB_WITH_STRIDE(a), beta,
                                      HB_WITH_STRIDE(c));
    case HB_SYR2K:
        return HB_LOADED(cublasDsyr2k)(blas, lower, operation(a), rows, inner, alpha, HB_WITH_STRIDE(a),
                                       HB_WITH_STRIDE(b), beta, HB_WITH_STRIDE(c));
    default:
        return HB_LOADED(cublasDtrsm)(blas, call->side == HB_LEFT ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
                                      lower, operation(a), CUBLAS_DIAG_NON_UNIT, rows, cols, alpha,
                                      HB_WITH_STRIDE(a), HB_WITH_STRIDE(c));
    }
}

hb_status hb_dense_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_dense_call *call = arguments;
    const int count = (int)(call->scratch_bytes / (int64_t)sizeof(double));
    if (is_small_solve(call)) {
        return hb_trsm_on_cuda(tile, call);
    }
    switch (call->routine) {
    case HB_SYMV:
        return hb_symv_on_cuda(tile, call);
    case HB_POTRF:
        if (call->batch > 1) {
            return hb_potrf_batch_on_cuda(tile, call);
        }
        return solver_status(HB_LOADED(cusolverDnDpotrf)(tile->cuda->solver, CUBLAS_FILL_MODE_LOWER,
                                                         (int)call->c.rows, HB_WITH_STRIDE(call->c),
                                                         tile->scratch, count, call->failure),
                             "the Cholesky factorisation");
    case HB_POTRS:
        return hb_potrs_batch_on_cuda(tile, call);
    case HB_SYEV:
        return find_eigenpairs(tile, call);
    default:
        return hb_cublas_status(call_blas(tile->cuda->blas, call), "cuBLAS");
    }
}
