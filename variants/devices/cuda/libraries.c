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

cublasStatus_t hb_cublas_gemm_ex(cublasHandle_t blas, cublasOperation_t of_a, cublasOperation_t of_b,
                                 int rows, int cols, int inner, const void *alpha, const void *a,
                                 int a_stride, const void *b, int b_stride, cudaDataType type,
                                 const void *beta, void *c, int c_stride, cudaDataType c_type,
                                 cublasComputeType_t compute) {
    return HB_LOADED(cublasGemmEx)(blas, of_a, of_b, rows, cols, inner, alpha, a, type, a_stride, b, type,
                                   b_stride, beta, c, c_type, c_stride, compute, CUBLAS_GEMM_DEFAULT);
}
