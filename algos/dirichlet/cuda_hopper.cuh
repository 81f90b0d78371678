/* Products by Hopper's own instruction, which four warps issue together. It runs beside
 * their other work, and reads the coefficients from shared memory. */
#pragma once

#include "algos/dirichlet/cuda_draw.cuh"

namespace hopper {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool PRESENT = true;
#else
constexpr bool PRESENT = false;
#endif

/* A matrix has a group's coefficients for one chunk and power, in float16. It is stored in squares of eight
 * clusters by eight columns: an octet's two squares, then the next octet's. */
constexpr int SQUARE_BYTES = 8 * 8 * 2, MATRIX_BYTES = HB_GROUP * HB_CHUNK * 2;

static __device__ __forceinline__ unsigned address_of(const void *shared) {
    return (unsigned)__cvta_generic_to_shared(shared);
}

/* Each turn of a barrier ends when so many fetches have come. The whole block must call it. */
template <int COUNT>
static __device__ __forceinline__ void open_barriers(uint64_t (&barriers)[COUNT], int fetches) {
    if (threadIdx.x == 0) {
        for (uint64_t &barrier : barriers) {
            asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address_of(&barrier)), "r"(fetches)
                         : "memory");
        }
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();
}

/* By the copy engine, whose stores the products see without a fence. */
static __device__ __forceinline__ void fetch(void *shared, const void *global, int bytes, uint64_t *barrier) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            address_of(shared)),
        "l"(global), "r"(bytes), "r"(address_of(barrier))
        : "memory");
}

static __device__ __forceinline__ void await_fetches(const uint64_t *barrier, int turn) {
    for (unsigned done = 0; !done;) { /* NOLINT(bugprone-infinite-loop): the instruction sets it */
        asm volatile(
            "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
            : "=r"(done)
            : "r"(address_of(barrier)), "r"(turn % 2)
            : "memory");
    }
    __syncwarp();
}

/* Copies an expanded model's coefficients. Each matrix is followed by that of its remainders. The whole block
 * must call it. */
static __device__ __forceinline__ void hold(const uint4 *coefficients, int count, unsigned *held) {
    constexpr int WORDS = MATRIX_BYTES / 4, ENTRIES = WORDS / 2;
    static_assert(ENTRIES == HB_BLOCK, "a thread takes the same entry of each matrix");
    held += threadIdx.x / HB_WARP * 2 * HB_WARP + threadIdx.x % HB_WARP;
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += ENTRIES, held += 2 * WORDS) {
        const uint4 parts = __ldg(coefficients + i);
        held[0] = parts.x, held[HB_WARP] = parts.y, held[WORDS] = parts.z, held[WORDS + HB_WARP] = parts.w;
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
}

enum precision { FLOAT16, BFLOAT16 };

#define HB_OCTET(j) "+f"(first[j]), "+f"(first[(j) + 1]), "+f"(second[j]), "+f"(second[(j) + 1])
#define HB_MULTIPLY(types)                                                                                   \
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32." types                                         \
                 " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"  \
                 "%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, 1, 1, 1, 0;"                     \
                 : HB_OCTET(0), HB_OCTET(2), HB_OCTET(4), HB_OCTET(6), HB_OCTET(8), HB_OCTET(10),            \
                   HB_OCTET(12), HB_OCTET(14)                                                                \
                 : "r"(a[0]), "r"(a[2]), "r"(a[1]), "r"(a[3]), "l"(descriptor))

/* Starts adding to two rows' scores. `a` holds the first row's two pairs of values, then the second's. */
template <precision PRECISION>
static __device__ __forceinline__ void multiply(float (&first)[16], float (&second)[16],
                                                const unsigned (&a)[4], unsigned matrix) {
    const uint64_t descriptor =
        matrix / 16 | (uint64_t)(SQUARE_BYTES / 16) << 16 | (uint64_t)(2 * SQUARE_BYTES / 16) << 32;
    if constexpr (PRECISION == FLOAT16) {
        HB_MULTIPLY("f16.f16");
    } else {
        HB_MULTIPLY("bf16.bf16");
    }
}

#undef HB_MULTIPLY
#undef HB_OCTET

/* These two keep the compiler from moving any use of the scores, or of the factors, across this point. */
template <int ROWS>
static __device__ __forceinline__ void pin(float (&scores)[ROWS][16]) {
#pragma unroll
    for (int i = 0; i < ROWS * 16; i++) {
        asm volatile("" : "+f"(scores[i / 16][i % 16])::"memory");
    }
}

static __device__ __forceinline__ void pin(unsigned (&factors)[2][4]) {
#pragma unroll
    for (int i = 0; i < 2 * 4; i++) {
        asm volatile("" : "+r"(factors[i / 4][i % 4])::"memory");
    }
}

/* Products lie between these two. */
static __device__ __forceinline__ void begin(unsigned (&factors)[2][4]) {
    pin(factors);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

static __device__ __forceinline__ void commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* The expanded form's, for one chunk and power. */
static __device__ __forceinline__ void start_products(unsigned (&high)[2][4], unsigned (&low)[2][4],
                                                      unsigned matrix, float (&scores)[4][16]) {
    pin(high);
    begin(low);
#pragma unroll
    for (int pair = 0; pair < 2; pair++) {
        multiply<FLOAT16>(scores[2 * pair], scores[2 * pair + 1], low[pair], matrix);
        multiply<FLOAT16>(scores[2 * pair], scores[2 * pair + 1], high[pair], matrix + MATRIX_BYTES);
        multiply<FLOAT16>(scores[2 * pair], scores[2 * pair + 1], high[pair], matrix);
    }
    commit();
}

template <int ROWS>
static __device__ __forceinline__ void await_products(float (&scores)[ROWS][16]) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin(scores);
}

} // namespace hopper
