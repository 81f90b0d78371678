/* The kernel's values on float64 tensor cores, straight from the float32 rows. A warp keeps those of 16 rows
 * and up to HB_SVM_CANDIDATES references in registers. The right-hand factors of its products are packed into
 * a run of chunks, which all warps read through shared memory. */
#pragma once

#include "algos/svm/products.cuh"
#include "variants/dense/mma.cuh"

namespace {

constexpr int THREADS = 128, WARP_ROWS = 16, BLOCK_ROWS = THREADS / HB_WARP * WARP_ROWS;
constexpr int DEPTH = 16;
constexpr int OCTETS = HB_SVM_CANDIDATES / 8, GROUP = 4; /* references are padded to whole groups of octets */

/* A lane's operands for four matrix instructions, in two pairs. */
struct chunk {
    double2 pairs[2][OCTETS][HB_WARP];
};

constexpr int CHUNK_PAIRS = sizeof(chunk) / sizeof(double2);

/* What a kernel compares. */
struct comparison {
    hb_svm_references references;
    double *norms; /* theirs, squared */
    int64_t rows;
    const float *points;
};

/* Fills so many chunks. `value` takes a chunk, a reference, a lane's place in its quad, and one of its four
 * operands. */
template <typename function>
__device__ __forceinline__ void pack_chunks(chunk *chunks, int64_t count, function value) {
    const int lane = threadIdx.x % HB_WARP;
    for (int64_t i = hb_thread_index(); i < count * CHUNK_PAIRS; i += hb_thread_count()) {
        const int index = (int)(i / CHUNK_PAIRS), half = (int)(i / HB_WARP / OCTETS % 2);
        const int reference = (int)(i / HB_WARP % OCTETS) * 8 + lane / 4;
        ((double2 *)chunks)[i] = {value(index, reference, lane % 4, 2 * half),
                                  value(index, reference, lane % 4, 2 * half + 1)};
    }
}

/* 0 beyond the references and their columns. */
__device__ __forceinline__ double entry_of(const hb_svm_references &references, int reference, int column) {
    return reference < references.count && column < references.cols
               ? references.points[reference * references.cols + column]
               : 0;
}

__device__ __forceinline__ void find_norms(const comparison &job) {
    const hb_svm_references &references = job.references;
    for (int64_t j = hb_thread_index() / HB_WARP; j < references.count; j += hb_thread_count() / HB_WARP) {
        double norm = 0;
#pragma unroll 8
        for (int64_t c = threadIdx.x % HB_WARP; c < references.cols; c += HB_WARP) {
            const double value = references.points[j * references.cols + c];
            norm += value * value;
        }
        norm = hb_lane_sum(norm);
        if (threadIdx.x % HB_WARP == 0) {
            job.norms[j] = norm;
        }
    }
}

#if __CUDA_ARCH__ >= 800

constexpr int STAGES = 3;

/* Copies run two chunks ahead of the arithmetic. */
struct chunk_queue {
    chunk *stages;
    const chunk *chunks;
    int count, fetched;

    __device__ __forceinline__ void fetch() {
        if (fetched < count) {
            const unsigned to = (unsigned)__cvta_generic_to_shared(stages + fetched % STAGES);
#pragma unroll
            for (int round = 0; round < CHUNK_PAIRS / THREADS; round++) {
                const unsigned offset = (round * THREADS + threadIdx.x) * sizeof(double2);
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + offset),
                             "l"((const char *)(chunks + fetched) + offset)
                             : "memory");
            }
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
        fetched++;
    }

    __device__ __forceinline__ const chunk &next() {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        fetch();
        return stages[fetched % STAGES];
    }
};

template <int USED>
__device__ __forceinline__ void multiply(double (&sums)[USED][4], const double2 (&a)[4], const chunk &b,
                                         int first_octet) {
#pragma unroll
    for (int e = 0; e < 2 * USED; e++) {
        const int half = e / USED, n = e % USED;
        if (n >= first_octet) {
            hb_multiply_add_twice(sums[n], a[2 * half], a[2 * half + 1],
                                  b.pairs[half][n][threadIdx.x % HB_WARP]);
        }
    }
}

template <typename T>
struct alignas(16) four {
    T values[4];
};

/* Four columns of a row. Those beyond its length hold anything. The loads take no branch, since the compiler
 * would then wait for them at once. */
template <bool ALIGNED, typename T>
__device__ __forceinline__ four<T> load(const T *row, int first, int length) {
    four<T> loaded = ALIGNED ? *(const four<T> *)(row + (first < length ? first : 0)) : four<T>{};
#pragma unroll
    for (int j = 0; !ALIGNED && j < 4; j++) {
        loaded.values[j] = __ldg(row + min(first + j, length - 1));
    }
    return loaded;
}

/* Adds the products of a lane's two rows. Returns its part of their squared norms. */
template <bool ALIGNED, int USED, typename T>
__device__ __forceinline__ double2 add_rows(double (&sums)[USED][4], chunk_queue &queue, const T *upper,
                                            const T *lower, int length) {
    const int own = threadIdx.x % 4 * 4;
    four<T> above = load<ALIGNED>(upper, own, length), below = load<ALIGNED>(lower, own, length);
    double2 norms = {0, 0};
#pragma unroll 1
    for (int first = 0; first < length; first += DEPTH) {
        const chunk &b = queue.next();
        double2 a[4];
#pragma unroll
        for (int j = 0; j < 4; j++) {
            const bool real = first + own + j < length;
            a[j] = {real ? above.values[j] : 0, real ? below.values[j] : 0};
            norms = {norms.x + a[j].x * a[j].x, norms.y + a[j].y * a[j].y};
        }
        above = load<ALIGNED>(upper, first + own + DEPTH, length);
        below = load<ALIGNED>(lower, first + own + DEPTH, length);
        multiply(sums, a, b, 0);
    }
    return norms;
}

template <int USED, typename T>
__device__ __forceinline__ double2 add_products(double (&sums)[USED][4], chunk_queue &queue, const T *matrix,
                                                int64_t stride, const int64_t (&rows)[2], int length) {
    const T *upper = matrix + rows[0] * stride, *lower = matrix + rows[1] * stride;
    if (length == 0) {
        return {0, 0};
    }
    return stride % 4 == 0 && (uintptr_t)matrix % alignof(four<T>) == 0
               ? add_rows<true>(sums, queue, upper, lower, length)
               : add_rows<false>(sums, queue, upper, lower, length);
}

__device__ __noinline__ double value_by_differences(const comparison &job, int64_t row, int reference) {
    const hb_svm_references &references = job.references;
    double distance = 0;
    for (int64_t c = 0; c < references.cols; c++) {
        const double difference = (double)job.points[row * references.cols + c] -
                                  references.points[reference * references.cols + c];
        distance += difference * difference;
    }
    return exp(-references.kernel.gamma * distance);
}

/* Turns a lane's products with one octet into the kernel's values. */
__device__ __noinline__ four<double> apply_kernel(const comparison &job, four<double> products, int first,
                                                  int64_t upper, int64_t lower, double2 norms) {
    const hb_svm_kernel kernel = job.references.kernel;
    const int last = (int)job.references.count - 1;
    four<double> found;
#pragma unroll
    for (int e = 0; e < 4; e++) {
        const double both = (e / 2 ? norms.y : norms.x) + job.norms[min(first + e % 2, last)];
        found.values[e] = hb_svm_quick_value(&kernel, products.values[e], both);
    }
#pragma unroll
    for (int e = 0; e < 4; e++) {
        if (first + e % 2 > last) {
            found.values[e] = 0;
        } else if (isnan(found.values[e])) {
            found.values[e] = value_by_differences(job, e / 2 ? lower : upper, first + e % 2);
        }
    }
    return found;
}

/* Starts the queue, and turns sums of 0 into a lane's values for USED octets from `first` on. */
template <int USED>
__device__ __forceinline__ void find_values(const comparison &job, int first, const int64_t (&rows)[2],
                                            chunk_queue &queue, double (&sums)[USED][4]) {
    const int cols = (int)job.references.cols;
    for (int stage = 1; stage < STAGES; stage++) {
        queue.fetch();
    }
    double2 norms = add_products(sums, queue, job.points, cols, rows, cols);
    norms = {hb_lane_sum<4>(norms.x), hb_lane_sum<4>(norms.y)};
#pragma unroll
    for (int n = 0; n < USED; n++) {
        if (first + 8 * n < job.references.count) {
            const four<double> found =
                apply_kernel(job, {{sums[n][0], sums[n][1], sums[n][2], sums[n][3]}},
                             first + 8 * n + threadIdx.x % 4 * 2, rows[0], rows[1], norms);
#pragma unroll
            for (int e = 0; e < 4; e++) {
                sums[n][e] = found.values[e];
            }
        }
    }
}

#endif

} // namespace
