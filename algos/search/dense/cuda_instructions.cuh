/* The matrix instructions of the filter's product: float16 in, float32 out.
 *
 * A lane holds two rows of `a`, and two columns in every 8 of those rows of the result. In shared memory, `b`
 * is made of blocks of 8 references by 8 columns, each 128 consecutive bytes. Four blocks make a chunk of
 * those references. */
#pragma once

#include "algos/cuda_tools.cuh"

#include <cuda_fp16.h>

constexpr int QUAD = 4;               /* lanes that share a row, each with a piece of 8 columns a chunk */
constexpr int GROUP = HB_WARP / QUAD; /* references in a block */

/* A lane's share of four blocks. */
static __device__ __forceinline__ uint4 load_blocks(const uint4 *blocks) {
    uint4 b;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(b.x), "=r"(b.y), "=r"(b.z), "=r"(b.w)
                 : "r"((unsigned)__cvta_generic_to_shared(blocks + threadIdx.x % HB_WARP))
                 : "memory");
    return b;
}

#if __CUDA_ARCH__ >= 800
static __device__ __forceinline__ void multiply(float (&c)[4], uint4 a, uint2 b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}
#else
static __device__ __forceinline__ float2 pair_from(unsigned halves, int lane) {
    const unsigned fetched = __shfl_sync(HB_ALL_LANES, halves, lane);
    return make_float2(__half2float(__ushort_as_half(fetched & 0xffff)),
                       __half2float(__ushort_as_half(fetched >> 16)));
}

/* The same product in plain arithmetic, for GPUs without the instruction. */
static __device__ __forceinline__ void multiply(float (&c)[4], uint4 a, uint2 b) {
    const int lane = threadIdx.x % HB_WARP, row_lanes = lane / QUAD * QUAD,
              column_lanes = lane % QUAD * 2 * QUAD;
#pragma unroll 1
    for (int step = 0; step < 2 * QUAD; step++) {
        const int piece = step % QUAD;
        const bool late = step >= QUAD;
        const float2 rows[2] = {pair_from(late ? a.z : a.x, row_lanes + piece),
                                pair_from(late ? a.w : a.y, row_lanes + piece)};
        const float2 columns[2] = {pair_from(late ? b.y : b.x, column_lanes + piece),
                                   pair_from(late ? b.y : b.x, column_lanes + QUAD + piece)};
#pragma unroll
        for (int i = 0; i < 4; i++) {
            c[i] = fmaf(rows[i / 2].y, columns[i % 2].y, fmaf(rows[i / 2].x, columns[i % 2].x, c[i]));
        }
    }
}
#endif

/* Whether this is compiled for Hopper's own instructions, as sm_90a. What follows is used only then. */
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool WARP_GROUPS = true;
#else
constexpr bool WARP_GROUPS = false;
#endif

/* Each thread that wrote shared memory calls this before the barrier, so that the tensor cores see it. */
static __device__ __forceinline__ void publish_shared() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

#define FOUR(c) "+f"((c)[0]), "+f"((c)[1]), "+f"((c)[2]), "+f"((c)[3])
#define ACCUMULATORS(c)                                                                                      \
    FOUR((c)[0]), FOUR((c)[1]), FOUR((c)[2]), FOUR((c)[3]), FOUR((c)[4]), FOUR((c)[5]), FOUR((c)[6]),        \
        FOUR((c)[7])

/* Hopper's form: four warps together add STEPS products of 16 columns each with 64 references, which the
 * tensor cores read from shared memory themselves. a(step) gives a lane's fragment. A chunk's blocks lie
 * `chunk_bytes` after the last's. */
template <int STEPS, typename Fragments>
static __device__ __forceinline__ void multiply_in_groups(float (&c)[8][4], Fragments a, const uint4 *blocks,
                                                          int chunk_bytes) {
    constexpr uint64_t BLOCK = 128 / 16, NEXT_COLUMNS = BLOCK << 16, NEXT_REFERENCES = 4 * BLOCK << 32;
    const uint64_t b = (__cvta_generic_to_shared(blocks) & 0x3ffff) / 16 | NEXT_COLUMNS | NEXT_REFERENCES;
    __syncwarp();
    asm volatile("wgmma.fence.sync.aligned;" : ACCUMULATORS(c)::"memory");
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        const uint4 rows = a(step);
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                     "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"
                     "%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, 1, 1, 1, 0;"
                     : ACCUMULATORS(c)
                     : "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w),
                       "l"(b + step / 2 * chunk_bytes / 16 + step % 2 * 2 * BLOCK));
    }
    asm volatile("wgmma.commit_group.sync.aligned;\n"
                 "wgmma.wait_group.sync.aligned 0;"
                 : ACCUMULATORS(c)::"memory");
}

#undef ACCUMULATORS
#undef FOUR
