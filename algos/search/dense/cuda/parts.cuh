/* Reads float32 rows of any width. */
#pragma once

#include "algos/search/dense/cuda/instructions.cuh"

/* A *part* is the most of a row that one aligned read can take. */
template <typename Part>
constexpr int COLS_OF = sizeof(Part) / 4;

template <typename Kernel>
static Kernel for_alignment(int64_t cols, Kernel fours, Kernel twos, Kernel ones) {
    return cols % 4 == 0 ? fours : cols % 2 == 0 ? twos : ones;
}

/* Copies a part to an address in shared memory, with the thread's next __pipeline_commit. Zeros stand for
 * what lies outside the rows, and add nothing to a sum. */
template <typename Part>
DEVICE void copy_or_clear(unsigned to, const void *from, bool inside) {
#if __CUDA_ARCH__ >= 800
    const int bytes = inside ? sizeof(Part) : 0;
    if constexpr (sizeof(Part) == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes)
                     : "memory");
    } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(from), "n"(sizeof(Part)),
                     "r"(bytes)
                     : "memory");
    }
#else
    *(Part *)__cvta_shared_to_generic(to) = inside ? __ldg((const Part *)from) : Part{};
#endif
}

template <typename Part>
DEVICE void copy_or_clear(Part *to, const void *from, bool inside) {
    copy_or_clear<Part>(shared_address(to), from, inside);
}

/* In C++ this would be regrouped with the sums in `first`, into three times as many instructions. */
DEVICE const void *row_after(const void *first, unsigned rows, unsigned row_bytes) {
    const void *row;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(row) : "r"(rows), "r"(row_bytes), "l"(first));
    return row;
}
