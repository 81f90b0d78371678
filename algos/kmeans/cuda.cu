/* k-means's tile kernels for CUDA. The search does the heavy work; these read float32 rows as seldom as they
 * can. */
#include "algos/kmeans/distances.cuh"
#include "algos/kmeans/kernels.h"

namespace {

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

__global__ void take_means(const hb_means_arguments groups, int64_t first) {
    hb_take_mean(&groups, first + blockIdx.x, (int)threadIdx.x, (int)blockDim.x);
}

constexpr int MOST_THREADS = 1024;

/* The block's first axis runs along a tally, and its second over clusters. */
__global__ void __launch_bounds__(MOST_THREADS)
    move_centres(const hb_move_arguments move, int64_t first, int64_t end) {
    const int64_t own = first + blockIdx.x * blockDim.y + threadIdx.y, cluster = hb_min(own, end - 1),
                  cols = move.cols, width = cols + HB_TALLY_EXTRA;
    const double *__restrict__ change = move.changes + cluster * width;
    double *__restrict__ total = move.totals + cluster * width, *__restrict__ centre =
                                                                    move.centres + cluster * cols;
    const auto updated = [&](int64_t i) { return move.afresh ? change[i] : total[i] + change[i]; };
    const double extra[] = {updated(cols), updated(cols + 1), updated(cols + 2)};
    static_assert(sizeof extra == HB_TALLY_EXTRA * sizeof(double));
    /* If rows came or went without changing these, they were all zeros. */
    const bool changed = move.afresh || change[cols] != 0 || change[cols + 1] != 0 || change[cols + 2] != 0;
    __syncthreads();
    if (own >= end) {
        return;
    }
    for (int64_t i = threadIdx.x; changed && i < width; i += blockDim.x) {
        total[i] = updated(i);
        if (i < cols && extra[HB_TALLY_ROWS] > 0) {
            centre[i] = total[i] / extra[HB_TALLY_ROWS];
        }
    }
    if (threadIdx.x == 0) {
        move.report[cluster] = hb_tally_report(extra);
        if (cluster == 0) {
            move.report[move.k] = move.changes[move.k * width];
        }
    }
}

/* Each group of lanes takes a few rows at once. `nearest` may be the labels themselves. */
template <int WIDTH>
__global__ void __launch_bounds__(HB_BLOCK)
    measure(const Rows rows, int lanes, const int32_t *nearest, int32_t *labels, const double *centres,
            int64_t k, double *used) {
    const int64_t groups = hb_thread_count() / lanes;
    double inertia = 0;
    for (int64_t first = hb_thread_index() / lanes; first < rows.count; first += HB_ROWS_AT_ONCE * groups) {
        const float *values[HB_ROWS_AT_ONCE];
        const double *own[HB_ROWS_AT_ONCE];
        int found[HB_ROWS_AT_ONCE];
        double parts[HB_ROWS_AT_ONCE];
#pragma unroll
        for (int i = 0; i < HB_ROWS_AT_ONCE; i++) {
            const int64_t row = hb_min(first + i * groups, rows.count - 1);
            found[i] = nearest[row];
            values[i] = rows.values + row * rows.cols;
            own[i] = centres + found[i] * rows.cols;
        }
        hb_distance_parts<WIDTH>(values, own, (int)rows.cols, lanes, parts);
#pragma unroll
        for (int i = 0; i < HB_ROWS_AT_ONCE && first + i * groups < rows.count; i++) {
            inertia += parts[i];
            if ((threadIdx.x & (lanes - 1)) == 0) {
                if (labels != nearest) {
                    labels[first + i * groups] = found[i];
                }
                if (used[found[i]] == 0) {
                    used[found[i]] = 1;
                }
            }
        }
    }
    inertia = hb_block_sum(inertia);
    if (threadIdx.x == 0) {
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
template <int WIDTH>
__global__ void __launch_bounds__(HB_BLOCK)
    draw_rows(const Rows rows, int64_t first, const hb_draw_arguments draw, double *distances,
              hb_draw *winners) {
    hb_draw leader = {-1, 0};
    for (int64_t row = hb_thread_index(); row - threadIdx.x % HB_WARP < rows.count;
         row += hb_thread_count()) {
        double distance =
            hb_own_distance<WIDTH>(rows.values, row, rows.count, (int)rows.cols, draw.centre, 0);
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

hb_status hb_kmeans_search_on_cuda(const hb_tile *tile, const void *centres) {
    const int32_t *nearest;
    return hb_nearest_on_cuda(tile, (const hb_references *)centres, &nearest);
}

hb_status hb_kmeans_assign_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &assign = *(const hb_assign_arguments *)arguments;
    HB_TRY(assign.source == HB_FROM_NEW_SEARCH ? hb_kmeans_search_on_cuda(tile, &assign.centres) : HB_OK);
    return hb_kmeans_tally_on_cuda(tile, &assign);
}

hb_status hb_kmeans_widen_on_cuda(const hb_tile *tile, const void *arguments) {
    widen_rows<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        *(const hb_widen_arguments *)arguments, tile->first, tile->first + tile->rows);
    return HB_OK;
}

hb_status hb_kmeans_means_on_cuda(const hb_tile *tile, const void *arguments) {
    take_means<<<(unsigned)tile->rows, HB_BLOCK / 2, 0, tile->cuda->stream>>>(
        *(const hb_means_arguments *)arguments, tile->first);
    return HB_OK;
}

hb_status hb_kmeans_move_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &move = *(const hb_move_arguments *)arguments;
    unsigned along = 4;
    while (along < MOST_THREADS && 2 * along < move.cols + HB_TALLY_EXTRA) {
        along *= 2;
    }
    const dim3 block(along, (unsigned)hb_divide_up(HB_BLOCK, along));
    move_centres<<<(unsigned)hb_divide_up(tile->rows, block.y), block, 0, tile->cuda->stream>>>(
        move, tile->first, tile->first + tile->rows);
    return HB_OK;
}

hb_status hb_kmeans_finish_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &assign = *(const hb_assign_arguments *)arguments;
    const hb_references &centres = assign.centres;
    HB_TRY(assign.source == HB_FROM_NEW_SEARCH ? hb_kmeans_search_on_cuda(tile, &centres) : HB_OK);
    const Rows rows = rows_of(tile, HB_SEARCH_QUERIES, centres.frame.cols);
    const int width = hb_load_width(rows.cols), lanes = hb_row_lanes(rows.cols);
    const auto kernel = width == 4 ? measure<4> : width == 2 ? measure<2> : measure<1>;
    kernel<<<hb_grid(tile, hb_divide_up(rows.count, HB_ROWS_AT_ONCE) * lanes), HB_BLOCK, 0,
             tile->cuda->stream>>>(rows, lanes, hb_new_labels(tile, &assign),
                                   (int32_t *)tile->views[HB_KMEANS_LABELS].data,
                                   (const double *)centres.values, centres.count, (double *)tile->folds[0]);
    return HB_OK;
}

hb_status hb_kmeans_draw_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &draw = *(const hb_draw_arguments *)arguments;
    const auto blocks = (unsigned)hb_min(hb_grid(tile, tile->rows), HB_DRAW_BLOCKS);
    auto *winners = (hb_draw *)tile->scratch;
    const int width = hb_load_width(draw.cols);
    const auto kernel = width == 4 ? draw_rows<4> : width == 2 ? draw_rows<2> : draw_rows<1>;
    kernel<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(rows_of(tile, HB_DRAW_POINTS, draw.cols), tile->first,
                                                        draw, (double *)tile->views[HB_DRAW_DISTANCES].data,
                                                        winners);
    merge_winners<<<1, HB_BLOCK, 0, tile->cuda->stream>>>(winners, blocks, (hb_draw *)tile->folds[0]);
    return HB_OK;
}
