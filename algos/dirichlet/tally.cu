/* Sums each cluster's count and moments on CUDA, once the rows have their labels. */
#include "algos/cuda_grouping.cuh"
#include "algos/dirichlet/kernels.h"

namespace {

struct Run {
    const double *centres;
    double *tallies;
    int64_t cols;
    int rows;
    double centre, sum, squares;

    __device__ __forceinline__ void start(int cluster, int64_t column) {
        centre = column < cols ? __ldg(centres + cluster * cols + column) : 0;
        sum = squares = rows = 0;
    }

    __device__ __forceinline__ void add(double value) {
        rows++;
        sum += value - centre;
        squares += (value - centre) * (value - centre);
    }

    __device__ __forceinline__ void finish(int cluster, int64_t column) const {
        double *tally = tallies + cluster * hb_tally_width(cols);
        if (column < cols) {
            atomicAdd(tally + column, sum);
            atomicAdd(tally + cols + column, squares);
        }
        if (column == 0) {
            atomicAdd(tally + 2 * cols, rows);
        }
    }
};

__global__ void __launch_bounds__(HB_BLOCK, 4)
    tally_rows(const Run run, const float *values, int64_t rows, int block_rows, const int32_t *labels) {
    __shared__ hb_grouping<1> clusters;
    const int64_t first = (int64_t)blockIdx.x * block_rows;
    int keys[HB_THREAD_ROWS][1];
#pragma unroll
    for (int i = 0, row = threadIdx.x; i < HB_THREAD_ROWS; i++, row += HB_BLOCK) {
        keys[i][0] = row < hb_min(block_rows, rows - first) ? labels[first + row] : -1;
    }
    clusters.add_runs(clusters.sort(keys), values + first * run.cols, run.cols, run);
}

} // namespace

void hb_dirichlet_tally_on_cuda(const hb_tile *tile, const hb_map_arguments *map) {
    const int block_rows = hb_grouped_rows(tile);
    tally_rows<<<(unsigned)hb_divide_up(tile->rows, block_rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        Run{map->centres, (double *)tile->folds[0], map->cols, 0, 0, 0, 0},
        (const float *)tile->views[HB_MAP_POINTS].data, tile->rows, block_rows,
        (const int32_t *)tile->views[HB_MAP_LABELS].data);
}
