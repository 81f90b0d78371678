/* For host kernels: the instruction set is chosen when the program starts, not when it is built. */
#pragma once

/* Compiles a function once for each width of vector. Its loops still need `#pragma omp simd` to reorder sums.
 */
#if defined(__x86_64__) && !defined(__clang__)
#define HB_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define HB_VECTORISED
#endif
