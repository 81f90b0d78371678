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

/* C = A·B in any types, once or for a batch. cuBLAS's functions for that have overloads in C++, which
 * HB_LOADED cannot choose between. */
typedef struct {
    const void *data; /* column-major */
    cudaDataType type;
    int stride;
    int64_t pitch; /* elements from one product's matrix to the next's */
} hb_cublas_operand;

typedef struct {
    cublasOperation_t of_a, of_b;
    int rows, cols, inner, count;
    hb_cublas_operand a, b, c;
    cublasComputeType_t compute;
} hb_cublas_products;

hb_status hb_cublas_multiply(cublasHandle_t blas, const hb_cublas_products *products);

HB_END_C
