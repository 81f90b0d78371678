#include "core/arena.h"
#include "core/random.h"
#include "variants/ceilings/ceilings.h"
#include "variants/ceilings/peak.h"
#include "variants/cuda_libraries.h"

#include <cuda_fp16.h>
#include <string.h>

namespace {

constexpr int64_t LARGEST_ORDER = 8192, TRANSFER_BYTES = 256 << 20;
constexpr int THREADS = 256;

struct workspace {
    cublasHandle_t blas;
    int64_t order, bytes; /* `memory` holds three float64 matrices of this order */
    char *memory;
    int blocks;
    cudaDataType type; /* of the product being measured */
    cublasComputeType_t compute;
};

struct transfer {
    void *to;
    const void *from;
};

hb_status check(cudaError_t error) {
    return error == cudaSuccess ? HB_OK : HB_FAIL(HB_FAILED, "CUDA: %s", cudaGetErrorString(error));
}

hb_status check(cublasStatus_t error) {
    return error == CUBLAS_STATUS_SUCCESS
               ? HB_OK
               : HB_FAIL(HB_FAILED, "cuBLAS: %s", HB_LOADED(cublasGetStatusString)(error));
}

hb_status finish() {
    HB_TRY(check(cudaGetLastError()));
    return check(cudaDeviceSynchronize());
}

/* Zeros would draw less power, and so run at clocks that real data never gets. */
template <typename T>
__global__ void fill(T *values, int64_t count) {
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS) {
        values[i] = T(hb_random_uniform(hb_random_draw(0, HB_RANDOM_DATA, 0, i), 0) - 0.5);
    }
}

/* Unrolled 16-byte loads keep the memory busy. The store, almost never made, keeps the loads alive. */
__global__ void read_all(uint4 *words, int64_t count) {
    unsigned sum = 0;
#pragma unroll 4
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS) {
        const uint4 word = words[i];
        sum += word.x + word.y + word.z + word.w;
    }
    if (sum == 0x9e3779b9) {
        words->x = sum;
    }
}

hb_status read_memory(void *context, int64_t bytes) {
    const auto *work = static_cast<workspace *>(context);
    read_all<<<work->blocks, THREADS>>>(reinterpret_cast<uint4 *>(work->memory), bytes / 16);
    return finish();
}

hb_status multiply(void *context, int64_t order) {
    const auto *work = static_cast<workspace *>(context);
    const int n = static_cast<int>(order);
    char *a = work->memory, *b = a + work->bytes / 3, *c = b + work->bytes / 3;
    const hb_cublas_products product = {
        CUBLAS_OP_T,           CUBLAS_OP_N,  n, n, n, 1, {a, work->type, n, 0}, {b, work->type, n, 0},
        {c, work->type, n, 0}, work->compute};
    HB_TRY(hb_cublas_multiply(work->blas, &product));
    return finish();
}

template <typename T>
hb_status measure_product(workspace *work, cudaDataType type, cublasComputeType_t compute, double *rate) {
    work->type = type;
    work->compute = compute;
    fill<<<work->blocks, THREADS>>>(reinterpret_cast<T *>(work->memory),
                                    work->bytes / static_cast<int64_t>(sizeof(T)));
    HB_TRY(finish());
    return hb_peak_product_rate(multiply, work, work->order, rate);
}

hb_status copy(void *context, int64_t bytes) {
    const auto *ends = static_cast<transfer *>(context);
    HB_TRY(check(cudaMemcpy(ends->to, ends->from, bytes, cudaMemcpyDefault)));
    return finish();
}

hb_status measure_transfers(const workspace *work, void *host, int64_t bytes, double *upload,
                            double *download) {
    memset(host, 1, bytes);
    transfer up = {work->memory, host}, down = {host, work->memory};
    HB_TRY(hb_peak_rate(copy, &up, bytes, upload));
    return hb_peak_rate(copy, &down, bytes, download);
}

hb_status measure_link(hb_arena *arena, const workspace *work, hb_gpu_ceilings *ceilings) {
    const int64_t bytes = hb_min(TRANSFER_BYTES, work->bytes);
    char *pageable, *locked;
    HB_TRY(HB_NEW(arena, pageable, bytes));
    HB_TRY(check(cudaMallocHost(&locked, bytes)));
    HB_TRY(hb_arena_own(arena, locked, [](void *memory) { cudaFreeHost(memory); }));
    HB_TRY(measure_transfers(work, locked, bytes, &ceilings->upload_locked, &ceilings->download_locked));
    return measure_transfers(work, pageable, bytes, &ceilings->upload_pageable, &ceilings->download_pageable);
}

hb_status open_workspace(hb_arena *arena, workspace *work) {
    HB_TRY(hb_cuda_libraries_load());
    HB_TRY(check(HB_LOADED(cublasCreate)(&work->blas)));
    HB_TRY(hb_arena_own(arena, work->blas, [](void *blas) {
        HB_LOADED(cublasDestroy)(static_cast<cublasHandle_t>(blas));
    }));
    size_t free_bytes, total_bytes;
    HB_TRY(check(cudaMemGetInfo(&free_bytes, &total_bytes)));
    work->order = static_cast<int64_t>(free_bytes) > 32 * LARGEST_ORDER * LARGEST_ORDER ? LARGEST_ORDER
                                                                                        : LARGEST_ORDER / 2;
    work->bytes = 3 * work->order * work->order * static_cast<int64_t>(sizeof(double));
    HB_TRY(check(cudaMalloc(&work->memory, work->bytes)));
    return hb_arena_own(arena, work->memory, [](void *memory) { cudaFree(memory); });
}

} // namespace

hb_status hb_gpu_ceilings_measure(int gpu, hb_gpu_ceilings *ceilings) {
    HB_SCOPED_ARENA(scratch);
    cudaDeviceProp properties;
    HB_TRY(check(cudaSetDevice(gpu)));
    HB_TRY(check(cudaGetDeviceProperties(&properties, gpu)));
    workspace work = {};
    work.blocks = 32 * properties.multiProcessorCount;
    HB_TRY(open_workspace(&scratch, &work));
    HB_TRY(measure_product<__half>(&work, CUDA_R_16F, CUBLAS_COMPUTE_32F, &ceilings->float16));
    ceilings->tf32 = NAN;
    if (properties.major >= 8) {
        HB_TRY(measure_product<float>(&work, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, &ceilings->tf32));
    }
    HB_TRY(measure_product<float>(&work, CUDA_R_32F, CUBLAS_COMPUTE_32F, &ceilings->float32));
    HB_TRY(measure_product<double>(&work, CUDA_R_64F, CUBLAS_COMPUTE_64F, &ceilings->float64));
    HB_TRY(hb_peak_rate(read_memory, &work, work.bytes, &ceilings->memory));
    return measure_link(&scratch, &work, ceilings);
}
