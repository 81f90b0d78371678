/* AᵀB for int8 matrices of 256 columns each, by a pair of blocks on Hopper's tensor cores.
 *
 * Matrices are stored in chunks, ready for the copy engine. A chunk has a group of 128 columns and a layer of
 * 128 rows, and a group's layers lie one after another. Each block takes one group of A and both of B. It
 * fetches one of B's, and shares it with the other block. One warp fetches, and eight multiply. */
#pragma once

#include "algos/cuda_tools.cuh"

constexpr int HB_INT8_SIDE = 128, HB_INT8_DEPTH = 128, HB_INT8_CHUNK = HB_INT8_SIDE * HB_INT8_DEPTH;
constexpr int HB_INT8_THREADS = HB_BLOCK + HB_WARP;
constexpr int HB_INT8_SUMS = 128; /* for each thread that multiplies */
constexpr int HB_INT8_STAGES = 4, HB_INT8_STAGE_BYTES = 3 * HB_INT8_CHUNK, HB_INT8_ALIGNMENT = 1024;

/* Where a column's sixteen rows from 16·piece on lie in their chunk. */
static __device__ __forceinline__ int hb_int8_piece_offset(int column, int piece) {
    return column * HB_INT8_DEPTH + (piece ^ column % 8) * 16;
}

/* The columns of the block's group of A, and of B, whose product is this thread's sum. */
static __device__ __forceinline__ int2 hb_int8_place_of_sum(int index) {
    const int warp = threadIdx.x / HB_WARP, lane = threadIdx.x % HB_WARP;
    return {16 * warp + lane / 4 + index / 2 % 2 * 8, index / 4 * 8 + lane % 4 * 2 + index % 2};
}

/* Neighbours along the grid's first axis make a pair. */
template <typename arguments>
static hb_status hb_int8_launch(const hb_tile *tile, void (*kernel)(arguments), dim3 grid,
                                const arguments &given) {
    constexpr int shared_bytes = HB_INT8_STAGES * HB_INT8_STAGE_BYTES + HB_INT8_ALIGNMENT;
    cudaLaunchAttribute pairs = {};
    pairs.id = cudaLaunchAttributeClusterDimension;
    pairs.val.clusterDim = {2, 1, 1};
    const cudaLaunchConfig_t launch = {grid, HB_INT8_THREADS, shared_bytes, tile->cuda->stream, &pairs, 1};
    HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    return hb_cuda_status(cudaLaunchKernelEx(&launch, kernel, given), "int8 products");
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/* Addresses in shared memory. A stage is `full` when its three chunks have come, and `empty` when all sixteen
 * warps of the pair have done with them. */
struct hb_int8_pipeline {
    unsigned stages, barriers;

    __device__ unsigned stage(int layer) const {
        return stages + layer % HB_INT8_STAGES * HB_INT8_STAGE_BYTES;
    }
    __device__ unsigned full(int layer) const {
        return barriers + layer % HB_INT8_STAGES * 8;
    }
    __device__ unsigned empty(int layer) const {
        return full(layer) + HB_INT8_STAGES * 8;
    }
};

static __device__ __forceinline__ void hb_int8_await(unsigned barrier, int layer) {
    for (unsigned done = 0; !done;) {
        asm volatile(
            "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
            : "=r"(done)
            : "r"(barrier), "r"(layer / HB_INT8_STAGES % 2)
            : "memory");
    }
}

static __device__ __forceinline__ void hb_int8_meet_partner() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

static __device__ __forceinline__ void hb_int8_fetch(hb_int8_pipeline pipe, const char *a, const char *b,
                                                     int layers) {
    for (int layer = 0; layer < layers; layer++, a += HB_INT8_CHUNK, b += HB_INT8_CHUNK) {
        if (layer >= HB_INT8_STAGES) {
            hb_int8_await(pipe.empty(layer), layer - HB_INT8_STAGES);
        }
        const unsigned stage = pipe.stage(layer), own = stage + (1 + blockIdx.x % 2) * HB_INT8_CHUNK;
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%3], [%4], %2, [%0];"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                     " [%5], [%6], %2, [%0], %7;" ::"r"(pipe.full(layer)),
                     "n"(HB_INT8_STAGE_BYTES), "n"(HB_INT8_CHUNK), "r"(stage), "l"(a), "r"(own), "l"(b),
                     "h"((uint16_t)3)
                     : "memory");
    }
}

/* Tells the tensor cores of columns that are 128 bytes apart, swizzled in eights. */
static __device__ __forceinline__ uint64_t hb_int8_descriptor(unsigned address) {
    return (address & 0x3ffff) >> 4 | UINT64_C(1) << 16 | UINT64_C(64) << 32 | UINT64_C(1) << 62;
}

#define HB_SUMS_4(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define HB_SUMS_16(i) HB_SUMS_4(i), HB_SUMS_4(i + 4), HB_SUMS_4(i + 8), HB_SUMS_4(i + 12)
#define HB_SUMS_64(i) HB_SUMS_16(i), HB_SUMS_16(i + 16), HB_SUMS_16(i + 32), HB_SUMS_16(i + 48)
#define HB_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define HB_FORTY(a, b, c, d) HB_TEN(a) HB_TEN(b) HB_TEN(c) HB_TEN(d)
#define HB_REGISTERS HB_FORTY(, 1, 2, 3) HB_FORTY(4, 5, 6, 7) HB_FORTY(8, 9, 10, 11)

static __device__ __forceinline__ void hb_int8_accumulate(hb_int8_pipeline pipe, int layers,
                                                          uint32_t (&sums)[HB_INT8_SUMS]) {
    const unsigned lane = threadIdx.x % HB_WARP, half = threadIdx.x / (HB_BLOCK / 2) * (HB_INT8_CHUNK / 2);
    for (int layer = 0; layer < layers; layer++) {
        hb_int8_await(pipe.full(layer), layer);
        asm volatile("wgmma.fence.sync.aligned;" : HB_SUMS_64(0), HB_SUMS_64(64)::"memory");
#pragma unroll
        for (int row = 0; row < HB_INT8_DEPTH; row += 32) {
            asm volatile("wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {" HB_REGISTERS
                         "%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129, 1;"
                         : HB_SUMS_64(0), HB_SUMS_64(64)
                         : "l"(hb_int8_descriptor(pipe.stage(layer) + half + row)),
                           "l"(hb_int8_descriptor(pipe.stage(layer) + HB_INT8_CHUNK + row)));
        }
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (layer > 0 && lane < 2) { /* the layer before is done with, and each block hears of it */
            asm volatile("{.reg .u32 r; mapa.shared::cluster.u32 r, %0, %1;"
                         "mbarrier.arrive.shared::cluster.b64 _, [r];}" ::"r"(pipe.empty(layer - 1)),
                         "r"(lane)
                         : "memory");
        }
        __syncwarp();
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : HB_SUMS_64(0), HB_SUMS_64(64)::"memory");
}

/* `a` and `b` are the first chunks that this block fetches. Each thread that multiplied calls `finish` with
 * its sums, which are int32. */
template <typename finisher>
static __device__ __forceinline__ void hb_int8_multiply(const char *a, const char *b, int layers,
                                                        finisher finish) {
    extern __shared__ char memory[];
    __shared__ uint64_t barriers[2 * HB_INT8_STAGES];
    const hb_int8_pipeline pipe = {((unsigned)__cvta_generic_to_shared(memory) + HB_INT8_ALIGNMENT - 1) &
                                       ~(HB_INT8_ALIGNMENT - 1u),
                                   (unsigned)__cvta_generic_to_shared(barriers)};
    if (threadIdx.x < HB_INT8_STAGES) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.init.shared::cta.b64 [%1], %2;"
                     "fence.mbarrier_init.release.cluster;" ::"r"(pipe.full(threadIdx.x)),
                     "r"(pipe.empty(threadIdx.x)), "n"(2 * HB_BLOCK / HB_WARP)
                     : "memory");
    }
    hb_int8_meet_partner();
    if (__shfl_sync(HB_ALL_LANES, threadIdx.x, 0) < HB_BLOCK) {
        uint32_t sums[HB_INT8_SUMS] = {};
        hb_int8_accumulate(pipe, layers, sums);
        finish(sums);
    } else if (threadIdx.x == HB_BLOCK) {
        hb_int8_fetch(pipe, a, b, layers);
    }
    __syncwarp();
    hb_int8_meet_partner(); /* which may still be telling this block's barriers */
}

#endif
