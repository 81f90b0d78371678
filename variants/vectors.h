/* For host kernels: the instruction set is chosen when the program starts, not when it is built. */
#pragma once

/* Compiles a function once for each width of vector. Its loops still need `#pragma omp simd` to reorder sums.
 * The function must be static, since clang gives other files no name to call it by.
 *
 * Only GCC 12 and later can choose by a level of x86-64. The others choose by one feature, so their AVX2 code
 * has no fused multiply-add. On aarch64 every processor has NEON, and there is nothing to choose. */
#if !defined(__x86_64__) || defined(__clang_analyzer__)
#define HB_VECTORISED
#elif __GNUC__ >= 12 && !defined(__clang__)
#define HB_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define HB_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#endif
