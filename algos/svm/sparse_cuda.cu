/* The kernel function between sparse rows, on CUDA. */
#include "algos/search/sparse/cuda.cuh"
#include "algos/svm/columns.h"

namespace {

/* A warp for each row. */
__global__ void sum_squares(hb_view sparse, int64_t rows, double *norms) {
    for (int64_t r = hb_thread_index() / HB_WARP; r < rows; r += hb_thread_count() / HB_WARP) {
        const hb_sparse_row row = hb_view_row(&sparse, r);
        double norm = 0;
        for (int64_t i = threadIdx.x % HB_WARP; i < row.count; i += HB_WARP) {
            norm += (double)row.entries[i].value * row.entries[i].value;
        }
        norm = hb_lane_sum(norm);
        if (threadIdx.x % HB_WARP == 0) {
            norms[r] = norm;
        }
    }
}

/* A warp for each row. A lane sums the head's columns for every 32nd reference, in registers. */
__global__ void __launch_bounds__(HB_BLOCK)
    compare(const hb_svm_comparison c, int64_t rows, const __grid_constant__ hb_svm_references references) {
    constexpr int OWN = HB_SVM_CANDIDATES / HB_WARP;
    __shared__ double shared[HB_BLOCK / HB_WARP][HB_SVM_CANDIDATES];
    const int lane = threadIdx.x % HB_WARP;
    const hb_sparse_index &index = references.index;
    const hb_index_panel panel = *index.panels;
    double *products = shared[threadIdx.x / HB_WARP];
    for (int64_t r = hb_thread_index() / HB_WARP; r < rows; r += hb_thread_count() / HB_WARP) {
        const hb_sparse_row row = hb_view_row(&c.sparse, r);
        double sums[OWN] = {};
        for (int j = lane; j < HB_SVM_CANDIDATES; j += HB_WARP) {
            products[j] = 0;
        }
        __syncwarp();
        hb_add_postings(index, panel, row, products, [&](hb_slot slot, float weight) {
            for (unsigned left = __ballot_sync(HB_ALL_LANES, slot.count == HB_IN_HEAD); left;
                 left &= left - 1) {
                const int owner = __ffs((int)left) - 1;
                const float *column = index.head + __shfl_sync(HB_ALL_LANES, slot.start, owner) * HB_STRIP;
                const double factor = __shfl_sync(HB_ALL_LANES, weight, owner);
#pragma unroll
                for (int i = 0; i < OWN; i++) {
                    const int j = i * HB_WARP + lane;
                    sums[i] += j < panel.rows ? factor * column[hb_head_of_row(&panel, j)] : 0;
                }
            }
        });
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            const int j = i * HB_WARP + lane;
            if (j < references.count) {
                c.values[r * references.count + j] = hb_svm_sparse_value(
                    &references, products[j] + sums[i], row, c.row_norms[r], panel.first + j);
            }
        }
    }
}

} // namespace

void hb_svm_sparse_norms_on_cuda(const hb_tile *tile, const hb_svm_comparison *comparison) {
    sum_squares<<<hb_grid(tile, tile->rows * HB_WARP), HB_BLOCK, 0, tile->cuda->stream>>>(
        comparison->sparse, tile->rows, comparison->row_norms);
}

void hb_svm_compare_sparse_on_cuda(const hb_tile *tile, const hb_svm_comparison *comparison,
                                   const hb_svm_references *references) {
    compare<<<hb_grid(tile, tile->rows * HB_WARP), HB_BLOCK, 0, tile->cuda->stream>>>(*comparison, tile->rows,
                                                                                      *references);
}
