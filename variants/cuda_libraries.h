/* cuBLAS and cuSOLVER take a tenth of a second and 250 MB to load, so hetbench does not link to them. They
 * are loaded when a GPU first needs them, and each call looks its function up by name. */
#pragma once

#include "core/status.h"

#include <cublas_v2.h>

HB_BEGIN_C

/* HB_UNAVAILABLE, naming the library, if one is missing. It is called for an algorithm that sets `dense`. */
hb_status hb_cuda_libraries_load(void);

void *hb_cuda_library_function(const char *name);

/* HB_LOADED(cublasDgemm)(handle, ...) calls either library. Names are expanded first, since some are macros.
 */
#define HB_LOADED(function) HB_LOADED_AS(function)
#define HB_LOADED_AS(name) ((__typeof__(&(name)))hb_cuda_library_function(#name))

/* cublasGemmEx, whose overloads in C++ HB_LOADED cannot choose between. A and B have one type. */
cublasStatus_t hb_cublas_gemm_ex(cublasHandle_t blas, cublasOperation_t of_a, cublasOperation_t of_b,
                                 int rows, int cols, int inner, const void *alpha, const void *a,
                                 int a_stride, const void *b, int b_stride, cudaDataType type,
                                 const void *beta, void *c, int c_stride, cudaDataType c_type,
                                 cublasComputeType_t compute);

HB_END_C
