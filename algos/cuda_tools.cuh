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
