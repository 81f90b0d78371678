/* Keeps the clusters' sums up to date on CUDA. Only rows whose label changed are read. A block sorts its
 * changes by cluster, so that a warp can add many rows in a register before it needs an atomic. */
#include "algos/cuda_tools.cuh"
#include "algos/kmeans/kernels.h"

#include <cub/block/block_scan.cuh>

namespace {

constexpr int THREAD_ROWS = 8, MOST_BLOCK_ROWS = THREAD_ROWS * HB_BLOCK;
constexpr int THREAD_BINS = 8, BINS = THREAD_BINS * HB_BLOCK;
constexpr int BATCH = 8; /* loads that a lane has in flight */

struct Tally {
    const float *values;
    int64_t rows, cols, k;
    const int32_t *nearest;
    int32_t *labels;
    bool afresh;
    double *copies;
    int64_t copy_count;
    int block_rows;
};

/* A change's key is twice its cluster, plus one if the row leaves it. Equal keys lie together, unless more
 * than BINS keys make them share a bin. */
struct Changes {
    int starts[BINS];
    int keys[2 * MOST_BLOCK_ROWS];
    uint16_t rows[2 * MOST_BLOCK_ROWS];
};

/* The keys of a thread's rows, or -1. */
using Keys = int[THREAD_ROWS][2];

/* Returns how many of the thread's rows changed. */
__device__ __forceinline__ int relabel(const Tally &tally, int64_t first, Keys &keys) {
    const int64_t rows = hb_min(tally.block_rows, tally.rows - first);
#pragma unroll
    for (int i = 0, row = threadIdx.x; i < THREAD_ROWS; i++, row += HB_BLOCK) {
        keys[i][0] = row < rows ? tally.nearest[first + row] : -1;
        keys[i][1] = row < rows && !tally.afresh ? tally.labels[first + row] : -1;
    }
    int changed = 0;
#pragma unroll
    for (int i = 0, row = threadIdx.x; i < THREAD_ROWS; i++, row += HB_BLOCK) {
        const int to = keys[i][0], from = keys[i][1];
        if (to != from) {
            tally.labels[first + row] = to;
            changed++;
        }
        keys[i][0] = to != from ? 2 * to : -1;
        keys[i][1] = to != from ? 2 * from + 1 : -1;
    }
    return changed;
}

/* A counting sort. Returns the number of changes. */
__device__ __forceinline__ int sort_changes(const Keys &keys, Changes &changes) {
    using Scan = cub::BlockScan<int, HB_BLOCK>;
    __shared__ typename Scan::TempStorage storage;
    for (int bin = threadIdx.x; bin < BINS; bin += HB_BLOCK) {
        changes.starts[bin] = 0;
    }
    __syncthreads();
    int places[2 * THREAD_ROWS];
#pragma unroll
    for (int i = 0; i < 2 * THREAD_ROWS; i++) {
        const int key = keys[i / 2][i % 2];
        places[i] = key >= 0 ? atomicAdd(&changes.starts[key % BINS], 1) : 0;
    }
    __syncthreads();
    int count;
    auto &own = *(int(*)[THREAD_BINS])(changes.starts + threadIdx.x * THREAD_BINS);
    Scan(storage).ExclusiveSum(own, own, count);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 2 * THREAD_ROWS; i++) {
        const int key = keys[i / 2][i % 2];
        if (key >= 0) {
            const int place = changes.starts[key % BINS] + places[i];
            changes.keys[place] = key;
            changes.rows[place] = (uint16_t)(i / 2 * HB_BLOCK + threadIdx.x);
        }
    }
    __syncthreads();
    return count;
}

/* Consecutive changes with one key, in a lane's column. */
struct Run {
    int key, rows;
    double sum, mass;

    /* The whole warp must call it. */
    __device__ __forceinline__ void add_to(double *tallies, int64_t cols, int64_t column) const {
        double *cluster = tallies + key / 2 * (cols + HB_TALLY_EXTRA);
        const bool leaves = key % 2;
        if (column < cols) {
            atomicAdd(cluster + column, leaves ? -sum : sum);
        }
        const int lane = threadIdx.x % HB_WARP;
        const double whole_mass = hb_lane_sum(mass), extra = lane == HB_TALLY_ROWS ? rows : whole_mass;
        if (lane == HB_TALLY_ROWS ? column < HB_WARP : lane < (leaves ? HB_TALLY_EXTRA : HB_TALLY_DEPARTED)) {
            atomicAdd(cluster + cols + lane, leaves && lane != HB_TALLY_DEPARTED ? -extra : extra);
        }
    }
};

/* A warp adds the changes from begin to end, in 32 columns. */
__device__ __forceinline__ void add_changes(const Changes &changes, int begin, int end, const float *values,
                                            int64_t cols, int64_t column, double *tallies) {
    Run run = {changes.keys[begin], 0, 0, 0};
    for (int first = begin; first < end; first += BATCH) {
        float batch[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            batch[i] = first + i < end && column < cols
                           ? __ldg(values + changes.rows[first + i] * cols + column)
                           : 0;
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            if (first + i >= end) {
                break;
            }
            if (changes.keys[first + i] != run.key) {
                run.add_to(tallies, cols, column);
                run = {changes.keys[first + i], 0, 0, 0};
            }
            run.rows++;
            run.sum += batch[i];
            run.mass += fabs((double)batch[i]);
        }
    }
    run.add_to(tallies, cols, column);
}

__global__ void __launch_bounds__(HB_BLOCK, 4) tally_changes(const Tally tally) {
    __shared__ Changes changes;
    const int64_t first = (int64_t)blockIdx.x * tally.block_rows, cols = tally.cols;
    const int64_t fold_count = hb_changes_count(tally.k, cols);
    double *tallies = tally.copies + blockIdx.x % tally.copy_count * fold_count;
    Keys keys;
    if (!__syncthreads_or(relabel(tally, first, keys))) {
        return;
    }
    const int count = sort_changes(keys, changes);
    if (threadIdx.x == 0) {
        atomicAdd(tallies + fold_count - 1, tally.afresh ? count : count / 2);
    }
    constexpr int WARPS = HB_BLOCK / HB_WARP;
    const int slabs = (int)hb_divide_up(cols, HB_WARP);
    const int parts = slabs % WARPS == 0 ? 1 : min(WARPS, count);
    for (int item = threadIdx.x / HB_WARP; item < parts * slabs; item += WARPS) {
        const int part = item / slabs;
        add_changes(changes, count * part / parts, count * (part + 1) / parts, tally.values + first * cols,
                    cols, item % slabs * HB_WARP + threadIdx.x % HB_WARP, tallies);
    }
}

/* Empties the copies into the fold. */
__global__ void gather_copies(double *copies, int64_t copy_count, int64_t count, double *fold) {
    for (int64_t i = hb_thread_index(); i < count; i += hb_thread_count()) {
        double sum = 0;
#pragma unroll 8
        for (int64_t copy = 0; copy < copy_count; copy++) {
            sum += copies[copy * count + i];
        }
        for (int64_t copy = 0; copy < copy_count; copy++) {
            copies[copy * count + i] = 0;
        }
        fold[i] += sum;
    }
}

} // namespace

void hb_kmeans_tally_on_cuda(const hb_tile *tile, const hb_assign_arguments *assign, const int32_t *nearest) {
    const int64_t k = assign->centres.count, cols = assign->centres.frame.cols;
    const int64_t even_share = hb_divide_up(tile->rows, 4 * tile->cuda->multiprocessors);
    const bool copied = assign->copy_count > 0;
    auto *fold = (double *)tile->folds[0];
    const Tally tally = {(const float *)tile->views[HB_SEARCH_QUERIES].data,
                         tile->rows,
                         cols,
                         k,
                         nearest,
                         (int32_t *)tile->views[HB_KMEANS_LABELS].data,
                         assign->afresh,
                         copied ? assign->copies : fold,
                         copied ? assign->copy_count : 1,
                         (int)hb_min(hb_round_up(even_share, HB_WARP), MOST_BLOCK_ROWS)};
    tally_changes<<<(unsigned)hb_divide_up(tile->rows, tally.block_rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        tally);
    if (copied) {
        const int64_t count = hb_changes_count(k, cols);
        gather_copies<<<hb_grid(tile, count), HB_BLOCK, 0, tile->cuda->stream>>>(
            assign->copies, assign->copy_count, count, fold);
    }
}
