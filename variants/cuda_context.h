/* What a CUDA kernel's host side needs, from hb_tile's `cuda`. */
#pragma once

#include "variants/pass.h"

#include <cuda_runtime_api.h>

HB_BEGIN_C

typedef struct hb_cuda_context {
    cudaStream_t stream; /* queue everything here */
    int multiprocessors;
    int shared_bytes; /* the most that a block can ask for */
    /* For algorithms that set `dense`: a cublasHandle_t and a cusolverDnHandle_t on that stream. Leave their
     * stream, workspace and pointer mode (host) as they are. */
    struct cublasContext *blas;
    struct cusolverDnContext *solver;
} hb_cuda_context;

/* Turns a CUDA error into a status and a message that starts with `what`. */
hb_status hb_cuda_status(cudaError_t error, const char *what);

#define HB_TRY_CUDA(call) HB_TRY(hb_cuda_status(call, #call))

/* Likewise for a cublasStatus_t. */
hb_status hb_cublas_status(int status, const char *what);

#define HB_TRY_CUBLAS(call) HB_TRY(hb_cublas_status(call, #call))

HB_END_C
