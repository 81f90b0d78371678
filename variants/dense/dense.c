/* Queues each call as a kernel, so it has its turn like any other. With one item, the BLAS has the threads. A
 * batch has an item for each matrix. */
#include "variants/dense/call.h"
#include "variants/exec/internal.h"

/* What NVIDIA advises for Hopper. With less, cuBLAS picks kernels that need less. */
enum { WORKSPACE_BYTES = 32 << 20, SHARE_OF_CAP = 32 };

hb_status hb_dense_open(hb_exec *exec) {
    if (hb_on_host(exec)) {
        return HB_OK;
    }
    const int64_t share = hb_own_room(exec) / SHARE_OF_CAP / HB_ALIGNMENT * HB_ALIGNMENT;
    const int64_t bytes = hb_min(WORKSPACE_BYTES, share);
    char *workspace; /* `sim` takes it too, so that a cap leaves it the same room as a GPU */
    HB_TRY(HB_DEVICE_NEW(exec, workspace, bytes));
    return hb_on_cuda(exec) ? hb_dense_open_on_cuda(exec->device, workspace, bytes) : HB_OK;
}

void hb_dense_copy(hb_exec *exec, hb_dense to, hb_dense from) {
    const int64_t size = sizeof(double);
    const hb_copy copy = {to.data, from.data, to.rows * size, to.cols, to.stride * size, from.stride * size};
    hb_queue_copy(exec, &copy);
}

static hb_status queue(hb_exec *exec, hb_dense_call call) {
    static const hb_kernel kernel = {"dense algebra", hb_dense_on_host, HB_IF_CUDA(hb_dense_on_cuda)};
    if (call.c.rows == 0 || call.c.cols == 0) {
        return HB_OK;
    }
    if (hb_on_cuda(exec)) {
        HB_TRY(hb_dense_scratch_on_cuda(exec->device, &call));
    } else {
        call.scratch_bytes = hb_dense_scratch_on_host(&call);
    }
    const hb_pass pass = {.kernel = &kernel, HB_ARGUMENTS(call), .scratch_bytes = call.scratch_bytes};
    return hb_run_small(exec, &pass, hb_max(call.batch, 1));
}

hb_status hb_gemm(hb_exec *exec, double alpha, hb_dense a, hb_dense b, double beta, hb_dense c) {
    return queue(exec, (hb_dense_call){HB_GEMM, alpha, beta, a, b, .c = c});
}

hb_status hb_symv(hb_exec *exec, hb_dense a, const double *x, double *y) {
    return queue(
        exec, (hb_dense_call){HB_SYMV, 1, 1, a, hb_dense_of(x, a.rows, 1), .c = hb_dense_of(y, a.rows, 1)});
}

hb_status hb_syrk(hb_exec *exec, double alpha, hb_dense a, double beta, hb_dense c) {
    return queue(exec, (hb_dense_call){HB_SYRK, alpha, beta, a, .c = c});
}

hb_status hb_syr2k(hb_exec *exec, double alpha, hb_dense a, hb_dense b, double beta, hb_dense c) {
    return queue(exec, (hb_dense_call){HB_SYR2K, alpha, beta, a, b, .c = c});
}

hb_status hb_trsm(hb_exec *exec, hb_side side, hb_dense l, hb_dense b) {
    return queue(exec, (hb_dense_call){HB_TRSM, .alpha = 1, .a = l, .c = b, .side = side});
}

hb_status hb_potrf(hb_exec *exec, hb_dense a, int32_t *failure) {
    return queue(exec, (hb_dense_call){HB_POTRF, .c = a, .failure = failure});
}

hb_status hb_potrf_batch(hb_exec *exec, double *matrices, int64_t order, int64_t count, int32_t *failures) {
    return queue(exec, (hb_dense_call){HB_POTRF, .c = hb_dense_of(matrices, order, order),
                                       .failure = failures, .batch = count});
}

hb_status hb_potrs_batch(hb_exec *exec, const double *factors, int64_t order, int64_t count,
                         double *vectors) {
    return queue(exec, (hb_dense_call){HB_POTRS, .a = hb_dense_of(factors, order, order),
                                       .c = hb_dense_of(vectors, order, 1), .batch = count});
}

hb_status hb_syev(hb_exec *exec, hb_dense a, int64_t wanted, double *values, int32_t *failure) {
    return queue(exec,
                 (hb_dense_call){HB_SYEV, .b = hb_dense_of(values, wanted, 1), .c = a, .failure = failure});
}
