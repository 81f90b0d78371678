#include "variants/cuda_context.h"
#include "variants/cuda_libraries.h"

#include <cusolver_common.h>
#include <dlfcn.h>
#include <stdio.h>

static hb_status load(const char *library, int version) {
    char file[32];
    snprintf(file, sizeof file, "lib%s.so.%d", library, version);
    return dlopen(file, RTLD_LAZY | RTLD_GLOBAL)
               ? HB_OK
               : HB_FAIL(HB_UNAVAILABLE,
                         "%s; install CUDA %d's cuBLAS and cuSOLVER, or add their folder to LD_LIBRARY_PATH",
                         dlerror(), CUDART_VERSION / 1000);
}

hb_status hb_cuda_libraries_load(void) {
    HB_TRY(load("cublas", CUBLAS_VER_MAJOR));
    return load("cusolver", CUSOLVER_VER_MAJOR);
}

void *hb_cuda_library_function(const char *name) {
    return dlsym(RTLD_DEFAULT, name);
}

hb_status hb_cublas_status(int status, const char *what) {
    if (status == CUBLAS_STATUS_SUCCESS) {
        return HB_OK;
    }
    return HB_FAIL(status == CUBLAS_STATUS_ALLOC_FAILED ? HB_NO_MEMORY : HB_FAILED, "%s: %s", what,
                   HB_LOADED(cublasGetStatusString)((cublasStatus_t)status));
}

hb_status hb_cublas_multiply(cublasHandle_t blas, const hb_cublas_products *products) {
    static const double doubles[] = {0, 1};
    static const float floats[] = {0, 1};
    static const int32_t integers[] = {0, 1};
    const hb_cublas_products p = *products;
    const void *zero = floats, *one = floats + 1;
    if (p.compute == CUBLAS_COMPUTE_64F) {
        zero = doubles, one = doubles + 1;
    } else if (p.compute == CUBLAS_COMPUTE_32I) {
        zero = integers, one = integers + 1;
    }
    if (p.count == 1) {
        return hb_cublas_status(HB_LOADED(cublasGemmEx)(blas, p.of_a, p.of_b, p.rows, p.cols, p.inner, one,
                                                        p.a.data, p.a.type, p.a.stride, p.b.data, p.b.type,
                                                        p.b.stride, zero, (void *)p.c.data, p.c.type,
                                                        p.c.stride, p.compute, CUBLAS_GEMM_DEFAULT),
                                "a cuBLAS product");
    }
    return hb_cublas_status(
        HB_LOADED(cublasGemmStridedBatchedEx)(blas, p.of_a, p.of_b, p.rows, p.cols, p.inner, one, p.a.data,
                                              p.a.type, p.a.stride, p.a.pitch, p.b.data, p.b.type, p.b.stride,
                                              p.b.pitch, zero, (void *)p.c.data, p.c.type, p.c.stride,
                                              p.c.pitch, p.count, p.compute, CUBLAS_GEMM_DEFAULT),
        "a cuBLAS product");
}
