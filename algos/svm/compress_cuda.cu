#include "algos/cuda_tools.cuh"
#include "algos/svm/compress.h"

namespace {

/* The grid's second axis counts the tasks. A warp for each row. */
__global__ void exchange_rows(const __grid_constant__ hb_svm_exchange exchange, int64_t first, int64_t rows,
                              hb_view view) {
    hb_tile tile;
    tile.first = first;
    tile.rows = rows;
    tile.views[0] = view;
    const hb_svm_extent extent = hb_svm_extent_in(&tile, &exchange.segments[blockIdx.y]);
    for (int64_t r = hb_thread_index() / HB_WARP; r < extent.rows; r += hb_thread_count() / HB_WARP) {
        for (int64_t column = threadIdx.x % HB_WARP; column < exchange.width; column += HB_WARP) {
            hb_svm_exchange_entry(&exchange, &tile, blockIdx.y, extent.first + r, column);
        }
    }
}

__global__ void lift_diagonals(hb_svm_compression compression, int64_t first, int64_t count) {
    for (int64_t i = hb_thread_index(); i < count; i += hb_thread_count()) {
        hb_svm_lift_diagonal(&compression, first + i);
    }
}

} // namespace

hb_status hb_svm_exchange_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_exchange &exchange = *(const hb_svm_exchange *)arguments;
    exchange_rows<<<dim3(hb_grid(tile, exchange.order * HB_WARP), exchange.count), HB_BLOCK, 0,
                    tile->cuda->stream>>>(exchange, tile->first, tile->rows, tile->views[0]);
    return HB_OK;
}

hb_status hb_svm_lift_on_cuda(const hb_tile *tile, const void *arguments) {
    lift_diagonals<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        *(const hb_svm_compression *)arguments, tile->first, tile->rows);
    return HB_OK;
}
