/* Small pieces that the algorithms' CUDA kernels share. */
#pragma once

#include "variants/cuda_context.h"

constexpr int HB_WARP = 32;
constexpr unsigned HB_ALL_LANES = 0xffffffffu;
constexpr int HB_BLOCK = 256; /* threads, unless a kernel has a reason for another number */

/* Blocks of HB_BLOCK threads for a grid-stride loop: enough for the threads wanted, or to fill the GPU. */
static inline unsigned hb_grid(const hb_tile *tile, int64_t threads) {
    return (unsigned)hb_max(1, hb_min(hb_divide_up(threads, HB_BLOCK), 16 * tile->cuda->multiprocessors));
}

/* Whether the kernel, as this GPU runs it, has its code under `__CUDA_ARCH__ >= 800`. A build for an older
 * GPU runs on a newer one without. */
template <typename Kernel>
static inline bool hb_has_ampere_code(Kernel kernel) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess && attributes.ptxVersion >= 80;
}

static __device__ __forceinline__ int64_t hb_thread_index() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ __forceinline__ int64_t hb_thread_count() {
    return (int64_t)gridDim.x * blockDim.x;
}

/* The sum over each aligned group of LANES lanes, in all of them. The whole warp must call it. */
template <int LANES = HB_WARP, typename T>
static __device__ __forceinline__ T hb_lane_sum(T value) {
#pragma unroll
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(HB_ALL_LANES, value, distance);
    }
    return value;
}

/* The sum over a block of THREADS threads, in thread 0. The whole block must call it, and only once. */
template <int THREADS = HB_BLOCK>
static __device__ __forceinline__ double hb_block_sum(double value) {
    __shared__ double warps[THREADS / HB_WARP];
    value = hb_lane_sum(value);
    if (threadIdx.x % HB_WARP == 0) {
        warps[threadIdx.x / HB_WARP] = value;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / HB_WARP; warp++) {
            value += warps[warp];
        }
    }
    return value;
}

/* The least of a warp's 32-bit integers, in all its lanes. The whole warp must call it. */
template <typename T>
static __device__ __forceinline__ T hb_lane_min(T value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(HB_ALL_LANES, value);
#else
    for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
        value = min(value, __shfl_xor_sync(HB_ALL_LANES, value, distance));
    }
    return value;
#endif
}

/* Likewise the greatest. */
template <typename T>
static __device__ __forceinline__ T hb_lane_max(T value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(HB_ALL_LANES, value);
#else
    return ~hb_lane_min(~value);
#endif
}
