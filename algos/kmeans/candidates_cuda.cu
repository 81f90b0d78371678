#include "algos/cuda_tools.cuh"
#include "algos/kmeans/candidates.h"

namespace {

constexpr int ROW_LANES = 8; /* that share a row: a whole 32-byte sector each step, even for narrow rows */

/* Lanes measure their group's rows together, then each enters one of them. */
__global__ void enter_rows(const hb_candidate_arguments draw, const float *values, int64_t first,
                           int64_t rows, const int32_t *nearest, int32_t *labels, double *distances,
                           uint64_t *entries) {
    const int lane = threadIdx.x % ROW_LANES;
    const int64_t cols = draw.batch.frame.cols;
    for (int64_t row = hb_thread_index(); row - threadIdx.x % HB_WARP < rows; row += hb_thread_count()) {
        const int32_t own = nearest[hb_min(row, rows - 1)];
        double distance = 0;
        for (int i = 0; i < ROW_LANES; i++) {
            const float *point = values + hb_min(row - lane + i, rows - 1) * cols;
            const double *candidate =
                (const double *)draw.batch.values + __shfl_sync(HB_ALL_LANES, own, i, ROW_LANES) * cols;
            double sum = 0;
#pragma unroll 4
            for (int64_t c = lane; c < cols; c += ROW_LANES) {
                const double difference = __ldg(point + c) - __ldg(candidate + c);
                sum += difference * difference;
            }
            sum = hb_lane_sum<ROW_LANES>(sum);
            distance = i == lane ? sum : distance;
        }
        if (row < rows) {
            if (draw.first == 0 || distance < distances[row] * HB_CLEARLY_NEARER) {
                distances[row] = distance;
                labels[row] = draw.first + own;
            }
            /* A place's entry only rises, so reading an old one costs at most a needless atomic. */
            int64_t place;
            const uint64_t entry = hb_enter_batch(&draw, entries, first + row, distances[row], &place);
            if (entry) {
                atomicMax((unsigned long long *)entries + place, (unsigned long long)entry);
            }
        }
    }
}

} // namespace

hb_status hb_kmeans_candidates_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &draw = *(const hb_candidate_arguments *)arguments;
    const int32_t *nearest;
    HB_TRY(hb_nearest_on_cuda(tile, &draw.batch, &nearest));
    enter_rows<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        draw, (const float *)tile->views[HB_SEARCH_QUERIES].data, tile->first, tile->rows, nearest,
        (int32_t *)tile->views[HB_CANDIDATE_LABELS].data, (double *)tile->views[HB_CANDIDATE_DISTANCES].data,
        (uint64_t *)tile->folds[0]);
    return HB_OK;
}
