/* Adds rows into their clusters' sums. A block sorts its rows by key, so that a warp can add many of them in
 * a register, a lane to a column, before it needs an atomic. */
#pragma once

#include "algos/cuda_tools.cuh"

#include <cub/block/block_scan.cuh>

constexpr int HB_THREAD_ROWS = 8; /* a thread's row i is the block's row i * HB_BLOCK + threadIdx.x */

/* As many rows for each block as leave the GPU full. */
static inline int hb_grouped_rows(const hb_tile *tile) {
    const int64_t even_share = hb_divide_up(tile->rows, 4 * tile->cuda->multiprocessors);
    return (int)hb_min(hb_round_up(even_share, HB_WARP), HB_THREAD_ROWS * HB_BLOCK);
}

/* Lives in shared memory. Each row has ROW_KEYS keys, of which the negative ones are left out. */
template <int ROW_KEYS>
class hb_grouping {
    static constexpr int THREAD_KEYS = ROW_KEYS * HB_THREAD_ROWS, THREAD_BINS = 8,
                         BINS = THREAD_BINS * HB_BLOCK;
    static constexpr int BATCH = 8; /* loads that a lane has in flight */
    using Scan = cub::BlockScan<int, HB_BLOCK>;

    typename Scan::TempStorage storage;
    int starts[BINS];
    int keys[THREAD_KEYS * HB_BLOCK];
    uint16_t rows[THREAD_KEYS * HB_BLOCK];

    template <typename Run>
    __device__ __forceinline__ void add_range(int begin, int end, const float *values, int64_t cols,
                                              int64_t column, Run run) const {
        int key = keys[begin];
        run.start(key, column);
        for (int first = begin; first < end; first += BATCH) {
            float batch[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                batch[i] =
                    first + i < end && column < cols ? __ldg(values + rows[first + i] * cols + column) : 0;
            }
#pragma unroll
            for (int i = 0; i < BATCH && first + i < end; i++) {
                if (keys[first + i] != key) {
                    run.finish(key, column);
                    key = keys[first + i];
                    run.start(key, column);
                }
                run.add(batch[i]);
            }
        }
        run.finish(key, column);
    }

  public:
    /* A counting sort, which returns the number of keys. Equal ones end together, unless there are so many
     * different keys that they share a bin. */
    __device__ __forceinline__ int sort(const int (&own)[HB_THREAD_ROWS][ROW_KEYS]) {
        return sort(own, [](int i) { return i * HB_BLOCK + (int)threadIdx.x; });
    }

    /* The same, where a thread's row i is the block's row_of(i), which is below 2^16. */
    template <typename RowOf>
    __device__ __forceinline__ int sort(const int (&own)[HB_THREAD_ROWS][ROW_KEYS], RowOf row_of) {
        for (int bin = threadIdx.x; bin < BINS; bin += HB_BLOCK) {
            starts[bin] = 0;
        }
        __syncthreads();
        int places[THREAD_KEYS];
#pragma unroll
        for (int i = 0; i < THREAD_KEYS; i++) {
            const int key = own[i / ROW_KEYS][i % ROW_KEYS];
            places[i] = key >= 0 ? atomicAdd(&starts[key % BINS], 1) : 0;
        }
        __syncthreads();
        int count;
        auto &bins = *(int(*)[THREAD_BINS])(starts + threadIdx.x * THREAD_BINS);
        Scan(storage).ExclusiveSum(bins, bins, count);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < THREAD_KEYS; i++) {
            const int key = own[i / ROW_KEYS][i % ROW_KEYS];
            if (key >= 0) {
                const int place = starts[key % BINS] + places[i];
                keys[place] = key;
                rows[place] = (uint16_t)row_of(i / ROW_KEYS);
            }
        }
        __syncthreads();
        return count;
    }

    /* The key and the block's row at a place in the order. */
    __device__ __forceinline__ int key(int place) const {
        return keys[place];
    }

    __device__ __forceinline__ int row(int place) const {
        return rows[place];
    }

    /* For each run of equal keys, a whole warp calls run.start(key, column), run.add(value) for each row, and
     * run.finish(key, column). Lanes beyond the last column take part, with zeros. */
    template <typename Run>
    __device__ __forceinline__ void add_runs(int count, const float *values, int64_t cols, Run run) const {
        constexpr int WARPS = HB_BLOCK / HB_WARP;
        const int slabs = (int)hb_divide_up(cols, HB_WARP), parts = min(slabs % WARPS ? WARPS : 1, count);
        for (int item = threadIdx.x / HB_WARP; item < parts * slabs; item += WARPS) {
            const int part = item / slabs;
            add_range(count * part / parts, count * (part + 1) / parts, values, cols,
                      item % slabs * HB_WARP + threadIdx.x % HB_WARP, run);
        }
    }
};
