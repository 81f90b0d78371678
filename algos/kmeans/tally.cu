/* Keeps the clusters' sums up to date on CUDA. Only rows whose label changed are read. */
#include "algos/cuda_grouping.cuh"
#include "algos/kmeans/kernels.h"

namespace {

/* A key is twice a cluster, plus one for rows that leave it. */
struct Run {
    double *tallies;
    int64_t cols;
    int rows;
    double sum, mass;

    __device__ __forceinline__ void start(int, int64_t) {
        sum = mass = rows = 0;
    }

    __device__ __forceinline__ void add(double value) {
        rows++;
        sum += value;
        mass += fabs(value);
    }

    __device__ __forceinline__ void add_to_column(int key, int64_t column, double value) const {
        if (column < cols) {
            atomicAdd(tallies + key / 2 * (cols + HB_TALLY_EXTRA) + column, key % 2 ? -value : value);
        }
    }

    __device__ __forceinline__ void finish(int key, int64_t column) const {
        double *cluster = tallies + key / 2 * (cols + HB_TALLY_EXTRA);
        const bool leaves = key % 2;
        add_to_column(key, column, sum);
        const int lane = threadIdx.x % HB_WARP;
        const double whole_mass = hb_lane_sum(mass), extra = lane == HB_TALLY_ROWS ? rows : whole_mass;
        if (lane == HB_TALLY_ROWS ? column < HB_WARP : lane < (leaves ? HB_TALLY_EXTRA : HB_TALLY_DEPARTED)) {
            atomicAdd(cluster + cols + lane, leaves && lane != HB_TALLY_DEPARTED ? -extra : extra);
        }
    }
};

constexpr int WIDE_COLS = 256, WIDE_SLABS = WIDE_COLS / HB_WARP, WARPS = HB_BLOCK / HB_WARP;

/* Every slab of columns would add to a cluster's extras, and with wide rows those atomics wait for each
 * other. So a warp takes several slabs at once, which also keeps more loads in flight. */
__device__ __forceinline__ void add_wide_runs(const hb_grouping<2> &changes, int count, const float *values,
                                              int64_t cols, double *tallies) {
    const int lane = threadIdx.x % HB_WARP, panels = (int)hb_divide_up(cols, WIDE_COLS);
    const int parts = min(panels % WARPS ? WARPS : 1, count);
    for (int item = threadIdx.x / HB_WARP; item < parts * panels; item += WARPS) {
        const int part = item / panels, end = count * (part + 1) / parts;
        const int64_t column = item % panels * WIDE_COLS + lane;
        for (int place = count * part / parts; place < end;) {
            const int key = changes.key(place);
            double sums[WIDE_SLABS] = {};
            Run run = {tallies, cols, 0, 0, 0};
            for (; place < end && changes.key(place) == key; place++, run.rows++) {
                const float *row = values + changes.row(place) * cols;
#pragma unroll
                for (int i = 0; i < WIDE_SLABS; i++) {
                    const double value =
                        column + i * HB_WARP < cols ? __ldg(row + column + i * HB_WARP) : 0.0f;
                    sums[i] += value;
                    run.mass += fabs(value);
                }
            }
#pragma unroll
            for (int i = 1; i < WIDE_SLABS; i++) {
                run.add_to_column(key, column + i * HB_WARP, sums[i]);
            }
            run.sum = sums[0];
            run.finish(key, column);
        }
    }
}

__global__ void __launch_bounds__(HB_BLOCK, 4)
    tally_changes(const hb_assign_arguments assign, const float *values, int64_t rows, int block_rows,
                  const int32_t *nearest, int32_t *labels, double *tallies) {
    __shared__ hb_grouping<2> changes;
    const int64_t first = (int64_t)blockIdx.x * block_rows, cols = assign.centres.frame.cols;
    rows = hb_min(block_rows, rows - first);
    int keys[HB_THREAD_ROWS][2];
#pragma unroll
    for (int i = 0, row = threadIdx.x; i < HB_THREAD_ROWS; i++, row += HB_BLOCK) {
        keys[i][0] = row < rows ? nearest[first + row] : -1;
        keys[i][1] = row < rows && !assign.afresh ? labels[first + row] : -1;
    }
    bool changed = false;
#pragma unroll
    for (int i = 0, row = threadIdx.x; i < HB_THREAD_ROWS; i++, row += HB_BLOCK) {
        const int to = keys[i][0], from = keys[i][1];
        if (to != from) {
            labels[first + row] = to;
            changed = true;
        }
        keys[i][0] = to != from ? 2 * to : -1;
        keys[i][1] = to != from ? 2 * from + 1 : -1;
    }
    if (!__syncthreads_or(changed)) {
        return;
    }
    const int count = changes.sort(keys);
    if (threadIdx.x == 0) {
        atomicAdd(tallies + hb_changes_count(assign.centres.count, cols) - 1,
                  assign.afresh ? count : count / 2);
    }
    if (cols >= WIDE_COLS / 2) {
        add_wide_runs(changes, count, values + first * cols, cols, tallies);
    } else {
        changes.add_runs(count, values + first * cols, cols, Run{tallies, cols, 0, 0, 0});
    }
}

} // namespace

void hb_kmeans_tally_on_cuda(const hb_tile *tile, const hb_assign_arguments *assign, const int32_t *nearest) {
    const int block_rows = hb_grouped_rows(tile);
    tally_changes<<<(unsigned)hb_divide_up(tile->rows, block_rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        *assign, (const float *)tile->views[HB_SEARCH_QUERIES].data, tile->rows, block_rows, nearest,
        (int32_t *)tile->views[HB_KMEANS_LABELS].data, (double *)tile->folds[0]);
}
