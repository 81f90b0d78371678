/* The CUDA tile kernels of basis=features. */
#include "algos/cuda_tools.cuh"
#include "algos/svm/features.h"

namespace {

/* A warp for each row. */
__global__ void centre_rows(hb_svm_centring centring, hb_tile tile) {
    const int lane = threadIdx.x % HB_WARP;
    double logarithms = 0;
    for (int64_t r = hb_thread_index() / HB_WARP; r < tile.rows; r += hb_thread_count() / HB_WARP) {
        const double length = hb_lane_sum(hb_svm_centre_row(&centring, &tile, r, lane, HB_WARP));
        logarithms += lane == 0 ? hb_svm_keep_length(&tile, r, length) : 0;
    }
    if (lane == 0) {
        atomicAdd((double *)tile.folds[0], logarithms);
    }
}

__global__ void weigh_rows(hb_svm_decide_arguments decide, hb_tile tile) {
    for (int64_t i = hb_thread_index(); i < tile.rows * decide.machines; i += hb_thread_count()) {
        hb_svm_weigh_row(&decide, &tile, i / decide.machines, i % decide.machines);
    }
}

} // namespace

hb_status hb_svm_centre_on_cuda(const hb_tile *tile, const void *arguments) {
    centre_rows<<<hb_grid(tile, tile->rows * HB_WARP), HB_BLOCK, 0, tile->cuda->stream>>>(
        *(const hb_svm_centring *)arguments, *tile);
    return HB_OK;
}

hb_status hb_svm_weigh_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_decide_arguments &decide = *(const hb_svm_decide_arguments *)arguments;
    weigh_rows<<<hb_grid(tile, tile->rows * decide.machines), HB_BLOCK, 0, tile->cuda->stream>>>(decide,
                                                                                                 *tile);
    return HB_OK;
}
