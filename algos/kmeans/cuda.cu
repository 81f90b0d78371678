/* k-means's tile kernels for CUDA. The search does the heavy work; these read float32 rows as seldom as they
 * can. */
#include "algos/cuda_tools.cuh"
#include "algos/kmeans/kernels.h"

namespace {

constexpr int ROW_LANES = 8; /* that share a row: a whole 32-byte sector each step, even for narrow rows */

struct Rows {
    const float *values;
    int64_t count, cols;
};

Rows rows_of(const hb_tile *tile, int operand, int64_t cols) {
    return {(const float *)tile->views[operand].data, tile->rows, cols};
}

__global__ void widen_rows(const hb_widen_arguments widen, int64_t first, int64_t end) {
    for (int64_t i = first + hb_thread_index(); i < end; i += hb_thread_count()) {
        widen.centres[i] = widen.rows[i];
    }
}

/* A block for each cluster. */
__global__ void move_centres(const hb_move_arguments move, int64_t first) {
    const int64_t cluster = first + blockIdx.x, cols = move.cols, width = cols + HB_TALLY_EXTRA;
    const double *change = move.changes + cluster * width;
    double *total = move.totals + cluster * width;
    for (int64_t i = threadIdx.x; i < width; i += blockDim.x) {
        total[i] = move.afresh ? change[i] : total[i] + change[i];
    }
    __syncthreads();
    const double size = total[cols + HB_TALLY_ROWS];
    for (int64_t c = threadIdx.x; size > 0 && c < cols; c += blockDim.x) {
        move.centres[cluster * cols + c] = total[c] / size;
    }
    if (threadIdx.x == 0) {
        move.report[cluster] = hb_tally_report(total + cols);
        if (cluster == 0) {
            move.report[move.k] = move.changes[move.k * width];
        }
    }
}

/* This lane's part of a squared distance. */
__device__ __forceinline__ double distance_part(const float *row, const double *centre, int64_t cols) {
    double sum = 0;
#pragma unroll 4
    for (int64_t c = threadIdx.x % ROW_LANES; c < cols; c += ROW_LANES) {
        const double difference = __ldg(row + c) - __ldg(centre + c);
        sum += difference * difference;
    }
    return sum;
}

__global__ void measure(const Rows rows, const int32_t *labels, const double *centres, int64_t k,
                        double *used) {
    double inertia = 0;
    for (int64_t row = hb_thread_index() / ROW_LANES; row < rows.count;
         row += hb_thread_count() / ROW_LANES) {
        const int label = labels[row];
        inertia += distance_part(rows.values + row * rows.cols, centres + label * rows.cols, rows.cols);
        if (threadIdx.x % ROW_LANES == 0 && used[label] == 0) {
            used[label] = 1;
        }
    }
    inertia = hb_lane_sum(inertia);
    if (threadIdx.x % HB_WARP == 0) {
        atomicAdd(used + k, inertia);
    }
}

/* The block's best draw, in thread 0. */
__device__ hb_draw best_of_block(hb_draw own) {
    __shared__ hb_draw draws[HB_BLOCK];
    draws[threadIdx.x] = own;
    for (unsigned half = HB_BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            draws[threadIdx.x] = own = hb_better_draw(own, draws[threadIdx.x + half]);
        }
    }
    return own;
}

/* Lanes measure their group's rows together, then each enters one of them, so that none idles during the
 * draw. */
__global__ void draw_rows(const Rows rows, int64_t first, const hb_draw_arguments draw, double *distances,
                          hb_draw *winners) {
    const int lane = threadIdx.x % ROW_LANES;
    hb_draw leader = {-1, 0};
    for (int64_t row = hb_thread_index(); row - threadIdx.x % HB_WARP < rows.count;
         row += hb_thread_count()) {
        double distance = 0;
        for (int i = 0; i < ROW_LANES; i++) {
            const int64_t shared_row = hb_min(row - lane + i, rows.count - 1);
            const double sum = hb_lane_sum<ROW_LANES>(
                distance_part(rows.values + shared_row * rows.cols, draw.centre, rows.cols));
            distance = i == lane ? sum : distance;
        }
        if (row < rows.count) {
            distances[row] = distance = draw.round == 1 ? distance : fmin(distance, distances[row]);
            leader = hb_enter_draw(&draw, leader, first + row, distance);
        }
    }
    leader = best_of_block(leader);
    if (threadIdx.x == 0) {
        winners[blockIdx.x] = leader;
    }
}

__global__ void merge_winners(const hb_draw *winners, unsigned count, hb_draw *fold) {
    hb_draw leader = *fold;
    for (unsigned i = threadIdx.x; i < count; i += HB_BLOCK) {
        leader = hb_better_draw(leader, winners[i]);
    }
    leader = best_of_block(leader);
    if (threadIdx.x == 0) {
        *fold = leader;
    }
}

} // namespace

hb_status hb_kmeans_assign_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &assign = *(const hb_assign_arguments *)arguments;
    auto *labels = (int32_t *)tile->views[HB_KMEANS_LABELS].data;
    const int32_t *nearest = labels;
    if (assign.search) {
        HB_TRY(hb_nearest_on_cuda(tile, &assign.centres, &nearest));
    }
    hb_kmeans_tally_on_cuda(tile, &assign, nearest);
    return HB_OK;
}

hb_status hb_kmeans_widen_on_cuda(const hb_tile *tile, const void *arguments) {
    widen_rows<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        *(const hb_widen_arguments *)arguments, tile->first, tile->first + tile->rows);
    return HB_OK;
}

hb_status hb_kmeans_move_on_cuda(const hb_tile *tile, const void *arguments) {
    move_centres<<<(unsigned)tile->rows, HB_BLOCK / 2, 0, tile->cuda->stream>>>(
        *(const hb_move_arguments *)arguments, tile->first);
    return HB_OK;
}

hb_status hb_kmeans_finish_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &assign = *(const hb_assign_arguments *)arguments;
    const hb_references &centres = assign.centres;
    auto *labels = (int32_t *)tile->views[HB_KMEANS_LABELS].data;
    if (assign.search) {
        const int32_t *nearest;
        HB_TRY(hb_nearest_on_cuda(tile, &centres, &nearest));
        HB_TRY_CUDA(cudaMemcpyAsync(labels, nearest, tile->rows * sizeof *labels, cudaMemcpyDeviceToDevice,
                                    tile->cuda->stream));
    }
    measure<<<hb_grid(tile, tile->rows * ROW_LANES), HB_BLOCK, 0, tile->cuda->stream>>>(
        rows_of(tile, HB_SEARCH_QUERIES, centres.frame.cols), labels, (const double *)centres.values,
        centres.count, (double *)tile->folds[0]);
    return HB_OK;
}

hb_status hb_kmeans_draw_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &draw = *(const hb_draw_arguments *)arguments;
    const auto blocks = (unsigned)hb_min(hb_grid(tile, tile->rows), HB_DRAW_BLOCKS);
    auto *winners = (hb_draw *)tile->scratch;
    draw_rows<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(
        rows_of(tile, HB_DRAW_POINTS, draw.cols), tile->first, draw,
        (double *)tile->views[HB_DRAW_DISTANCES].data, winners);
    merge_winners<<<1, HB_BLOCK, 0, tile->cuda->stream>>>(winners, blocks, (hb_draw *)tile->folds[0]);
    return HB_OK;
}
