/* The instructions that C++ cannot say. */
#pragma once

#include "algos/cuda_tools.cuh"
#include "algos/cuda_volta.cuh"

#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#define DEVICE static __device__ __forceinline__

/* Whether this is compiled for Hopper's own instructions, as sm_90a. */
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool ON_HOPPER = true;
#else
constexpr bool ON_HOPPER = false;
#endif

DEVICE char *shared_memory() {
    extern __shared__ uint4 dynamic_shared[];
    return (char *)dynamic_shared;
}

DEVICE unsigned shared_address(const void *pointer) {
    return (unsigned)__cvta_generic_to_shared(pointer);
}

DEVICE void prefetch(const void *global) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

/* A lane's share of four 8 × 8 matrices. Each lane names one of their rows. */
DEVICE uint4 load_matrices(const void *row) {
#if __CUDA_ARCH__ < 750
    return hb_volta_load_matrices(row);
#else
    uint4 loaded;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(loaded.x), "=r"(loaded.y), "=r"(loaded.z), "=r"(loaded.w)
                 : "r"(shared_address(row))
                 : "memory");
    return loaded;
#endif
}

/* A warp adds the product of 16 rows and 8 rows, of 16 columns each. Turing takes 8 columns at a time. */
DEVICE void multiply(float *sums, uint4 a, uint2 b) {
#if __CUDA_ARCH__ < 750
    hb_volta_multiply(sums, sums + 2, a.x, a.y, b.x);
    hb_volta_multiply(sums, sums + 2, a.z, a.w, b.y);
#else
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
#else
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};\n"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%6,%7}, {%9}, {%0,%1,%2,%3};"
#endif
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#endif
}

/* The rest is Hopper's. Addresses are in shared memory. A *barrier* completes a phase once its count of
 * arrivals, and all the bytes that it expects, have come. */

DEVICE void init_barrier(unsigned barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

DEVICE void arrive(unsigned barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

DEVICE void arrive_expecting(unsigned barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

/* Arrives once this thread's calls of copy_piece so far have finished. */
DEVICE void arrive_after_pieces(unsigned barrier) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

DEVICE void await_phase(unsigned barrier, int parity) {
    asm volatile("{\n"
                 ".reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again;\n"
                 "}" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

DEVICE void copy_piece(unsigned to, const uint4 *from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

DEVICE void await_pieces() {
    asm volatile("cp.async.wait_all;" ::: "memory");
}

DEVICE void copy_bulk(unsigned to, const void *from, int bytes, unsigned barrier) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
        "l"(from), "r"(bytes), "r"(barrier)
        : "memory");
}

/* Lets the tensor cores and the copy engine see what ordinary instructions wrote. */
DEVICE void publish_shared() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* A warp group changes its threads' number of registers. */
template <int REGISTERS>
DEVICE void give_up_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}

template <int REGISTERS>
DEVICE void take_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}

/* Keeps the compiler from moving any use of the sums across this point. */
template <int COUNT>
DEVICE void pin(float (&sums)[COUNT]) {
#pragma unroll
    for (float &sum : sums) {
        asm volatile("" : "+f"(sum)::"memory");
    }
}

/* A descriptor counts in 16 bytes: an address, the distance to the next 8 columns and to the next 8 rows. Its
 * top bits name the swizzle. This one is for rows of 64 or 128 bytes, whose pieces are swizzled. */
constexpr int SWIZZLE_ALIGNMENT = 1024;

DEVICE uint2 swizzled_descriptor(unsigned address, unsigned row_bytes) {
    return make_uint2(address / 16 % 0x4000 | 1 << 16, 8 * row_bytes / 16 | (row_bytes == 128 ? 1U : 2U)
                                                                                << 30);
}

DEVICE void begin_group_products() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

DEVICE void commit_group_products() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int UNFINISHED>
DEVICE void await_group_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(UNFINISHED) : "memory");
}

#define FOUR(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define SIXTEEN(i) FOUR(i), FOUR((i) + 4), FOUR((i) + 8), FOUR((i) + 12)
#define SIXTY_FOUR(i) SIXTEEN(i), SIXTEEN((i) + 16), SIXTEEN((i) + 32), SIXTEEN((i) + 48)
#define TEN(tens)                                                                                            \
    "%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4,%" #tens "5,%" #tens "6,%" #tens            \
    "7,%" #tens "8,%" #tens "9,"
#define SIXTY TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)

/* Four warps together multiply 64 rows by 128 or 256 rows, of 16 columns each, which the tensor cores read
 * from shared memory as the descriptors say. Unless `add`, the product replaces the sums. */
DEVICE void multiply_in_group(float (&sums)[64], uint2 a, uint2 b, int add) {
    asm volatile("{\n"
                 ".reg .b64 a, b;\n"
                 ".reg .pred add;\n"
                 "mov.b64 a, {%64, %65};\n"
                 "mov.b64 b, {%66, %67};\n"
                 "setp.ne.b32 add, %68, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" SIXTY
                 "%60,%61,%62,%63}, a, b, add, 1, 1, 0, 0;\n"
                 "}"
                 : SIXTY_FOUR(0)
                 : "r"(a.x), "r"(a.y), "r"(b.x), "r"(b.y), "r"(add));
}

/* The same with a warp's 16 rows in its registers, as `multiply` takes them. */
DEVICE void multiply_in_group(float (&sums)[64], uint4 a, uint2 b, int add) {
    asm volatile("{\n"
                 ".reg .b64 b;\n"
                 ".reg .pred add;\n"
                 "mov.b64 b, {%68, %69};\n"
                 "setp.ne.b32 add, %70, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" SIXTY
                 "%60,%61,%62,%63}, {%64,%65,%66,%67}, b, add, 1, 1, 0;\n"
                 "}"
                 : SIXTY_FOUR(0)
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "r"(add));
}

DEVICE void multiply_in_group(float (&sums)[128], uint2 a, uint2 b, int add) {
    asm volatile("{\n"
                 ".reg .b64 a, b;\n"
                 ".reg .pred add;\n"
                 "mov.b64 a, {%128, %129};\n"
                 "mov.b64 b, {%130, %131};\n"
                 "setp.ne.b32 add, %132, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {" SIXTY TEN(6) TEN(7) TEN(8) TEN(9)
                     TEN(10) TEN(11) "%120,%121,%122,%123,%124,%125,%126,%127}, a, b, add, 1, 1, 0, 0;\n"
                                     "}"
                 : SIXTY_FOUR(0), SIXTY_FOUR(64)
                 : "r"(a.x), "r"(a.y), "r"(b.x), "r"(b.y), "r"(add));
}

#undef SIXTY
#undef TEN
#undef SIXTY_FOUR
#undef SIXTEEN
#undef FOUR
