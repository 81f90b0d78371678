/* Two of Turing's matrix instructions, in shuffles and float32 arithmetic, for Volta, which lacks them. A
 * whole warp calls each. Below, g = lane / 4 and t = lane % 4. */
#pragma once

#include <cuda_fp16.h>

/* ldmatrix.x4: lane 8m + r names row r of matrix m, and each lane gets word t of each matrix's row g. */
static __device__ __forceinline__ uint4 hb_volta_load_matrices(const void *row) {
    const int lane = threadIdx.x % 32;
    unsigned words[4];
#pragma unroll
    for (int matrix = 0; matrix < 4; matrix++) {
        const auto named = __shfl_sync(~0U, (unsigned)__cvta_generic_to_shared(row), 8 * matrix + lane / 4);
        words[matrix] = ((const unsigned *)__cvta_shared_to_generic(named))[lane % 4];
    }
    return make_uint4(words[0], words[1], words[2], words[3]);
}

static __device__ __forceinline__ float2 hb_volta_pair(unsigned halves, int from_lane) {
    const unsigned fetched = __shfl_sync(~0U, halves, from_lane);
    return make_float2(__half2float(__ushort_as_half((unsigned short)fetched)),
                       __half2float(__ushort_as_half((unsigned short)(fetched >> 16))));
}

/* Inlined into the callers' unrolled loops, this would take minutes to compile. */
inline __device__ __noinline__ float4 hb_volta_product(unsigned upper, unsigned lower, unsigned b) {
    const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    float4 sums = {0, 0, 0, 0};
#pragma unroll
    for (int pair = 0; pair < 4; pair++) {
        const float2 x = hb_volta_pair(upper, 4 * g + pair), y = hb_volta_pair(lower, 4 * g + pair);
        const float2 left = hb_volta_pair(b, 8 * t + pair), right = hb_volta_pair(b, 8 * t + 4 + pair);
        sums.x += x.x * left.x + x.y * left.y;
        sums.y += x.x * right.x + x.y * right.y;
        sums.z += y.x * left.x + y.y * left.y;
        sums.w += y.x * right.x + y.y * right.y;
    }
    return sums;
}

/* mma.m16n8k8, C += A·B. A lane holds columns 2t and 2t + 1 of rows g (upper) and g + 8 (lower) of A and of
 * C, and rows 2t and 2t + 1 of B's column g. */
static __device__ __forceinline__ void hb_volta_multiply(float *upper_sums, float *lower_sums, unsigned upper,
                                                         unsigned lower, unsigned b) {
    const float4 product = hb_volta_product(upper, lower, b);
    upper_sums[0] += product.x;
    upper_sums[1] += product.y;
    lower_sums[0] += product.z;
    lower_sums[1] += product.w;
}
