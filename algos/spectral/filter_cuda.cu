/* The filter's tile kernels for CUDA. */
#include "algos/cuda_tools.cuh"
#include "algos/spectral/filter.h"

namespace {

__global__ void load(hb_view basis, int64_t columns, int64_t rows, double *panel) {
    for (int64_t i = hb_thread_index(); i < rows * HB_PANEL; i += hb_thread_count()) {
        const int64_t column = i % HB_PANEL;
        panel[i] = column < columns ? ((const double *)basis.data)[column * basis.stride + i / HB_PANEL] : 0;
    }
}

__global__ void store(const double *panel, int64_t columns, int64_t rows, hb_view basis) {
    for (int64_t i = hb_thread_index(); i < rows * HB_PANEL; i += hb_thread_count()) {
        if (i % HB_PANEL < columns) {
            ((double *)basis.data)[i % HB_PANEL * basis.stride + i / HB_PANEL] = panel[i];
        }
    }
}

constexpr int PAIRS = HB_PANEL / 2, EDGES_AT_ONCE = HB_WARP / PAIRS;

/* A warp takes a row. Each quarter of it takes an edge at a time, a lane to two of the panel's columns. */
__global__ void step(hb_view graph, hb_step_arguments factors, int64_t rows, const double2 *current,
                     double2 *next) {
    const hb_multiply_arguments block = factors.block;
    const int lane = threadIdx.x % HB_WARP;
    for (int64_t row = hb_thread_index() / HB_WARP; row < rows; row += hb_thread_count() / HB_WARP) {
        const int64_t end = graph.offsets[row + 1] - graph.base;
        double2 sum = {0, 0};
#pragma unroll 4
        for (int64_t e = graph.offsets[row] - graph.base + lane / PAIRS; e < end; e += EDGES_AT_ONCE) {
            const hb_edge edge = ((const hb_edge *)graph.data)[e];
            const uint64_t place = (uint64_t)(edge.column - block.first);
            const double2 values = place < (uint64_t)block.rows
                                       ? __ldg((const double2 *)block.vector + place * PAIRS + lane % PAIRS)
                                       : double2{0, 0};
            sum = {sum.x + edge.weight * values.x, sum.y + edge.weight * values.y};
        }
        for (int distance = PAIRS; distance < HB_WARP; distance *= 2) {
            sum.x += __shfl_xor_sync(HB_ALL_LANES, sum.x, distance);
            sum.y += __shfl_xor_sync(HB_ALL_LANES, sum.y, distance);
        }
        if (lane < PAIRS) {
            const int64_t i = row * PAIRS + lane;
            const double2 own = current[i], earlier = factors.earlier != 0 ? next[i] : own;
            next[i] = {factors.product * sum.x + factors.own * own.x + factors.earlier * earlier.x,
                       factors.product * sum.y + factors.own * own.y + factors.earlier * earlier.y};
        }
    }
}

} // namespace

hb_status hb_spectral_load_on_cuda(const hb_tile *tile, const void *arguments) {
    load<<<hb_grid(tile, tile->rows * HB_PANEL), HB_BLOCK, 0, tile->cuda->stream>>>(
        tile->views[HB_BASIS_IN], ((const hb_basis_arguments *)arguments)->columns, tile->rows,
        (double *)tile->views[HB_BASIS_OUT].data);
    return HB_OK;
}

hb_status hb_spectral_store_on_cuda(const hb_tile *tile, const void *arguments) {
    store<<<hb_grid(tile, tile->rows * HB_PANEL), HB_BLOCK, 0, tile->cuda->stream>>>(
        (const double *)tile->views[HB_BASIS_IN].data, ((const hb_basis_arguments *)arguments)->columns,
        tile->rows, tile->views[HB_BASIS_OUT]);
    return HB_OK;
}

hb_status hb_spectral_step_on_cuda(const hb_tile *tile, const void *arguments) {
    /* Many short blocks, so that the scheduler evens out the rows with thousands of edges. */
    const unsigned blocks = (unsigned)hb_min(hb_divide_up(tile->rows * HB_WARP, 2 * HB_BLOCK), INT32_MAX);
    step<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(
        tile->views[HB_STEP_EDGES], *(const hb_step_arguments *)arguments, tile->rows,
        (const double2 *)tile->views[HB_STEP_CURRENT].data, (double2 *)tile->views[HB_STEP_NEXT].data);
    return HB_OK;
}
