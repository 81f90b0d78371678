#include "algos/kmeans/candidates.h"
#include "algos/kmeans/distances.cuh"

namespace {

/* Lanes measure their group's rows together, then each enters one of them. */
template <int WIDTH>
__global__ void __launch_bounds__(HB_BLOCK)
    enter_rows(const hb_candidate_arguments draw, const float *values, int64_t first, int64_t rows,
               const int32_t *nearest, int32_t *labels, double *distances, uint64_t *entries) {
    const int cols = (int)draw.batch.frame.cols;
    for (int64_t row = hb_thread_index(); row - threadIdx.x % HB_WARP < rows; row += hb_thread_count()) {
        const int32_t own = nearest[hb_min(row, rows - 1)];
        const double distance = hb_own_distance<WIDTH>(values, row, rows, cols, draw.rows, own);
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
    const int width = hb_load_width(draw.batch.frame.cols);
    const auto kernel = width == 4 ? enter_rows<4> : width == 2 ? enter_rows<2> : enter_rows<1>;
    kernel<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        draw, (const float *)tile->views[HB_SEARCH_QUERIES].data, tile->first, tile->rows, nearest,
        (int32_t *)tile->views[HB_CANDIDATE_LABELS].data, (double *)tile->views[HB_CANDIDATE_DISTANCES].data,
        (uint64_t *)tile->folds[0]);
    return HB_OK;
}
