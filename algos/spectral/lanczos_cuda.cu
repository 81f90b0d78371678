/* A run of Lanczos steps in one kernel. On a small graph, a step's launches and its round trip take several
 * times as long as its work. Each block keeps a range of the rows, and all meet at barriers across the GPU.
 * All add the blocks' parts of a sum in the same order, so they agree on each decision, and runs repeat. */
#include "algos/cuda_sort.cuh"
#include "algos/cuda_tools.cuh"
#include "algos/spectral/basis.h"

#include <cooperative_groups.h>

namespace {

constexpr int THREADS = 1024, WARPS = THREADS / HB_WARP, ROW_LANES = 8;
constexpr int MOST_BLOCKS = 256, MOST_COLUMNS = 512;
constexpr int64_t MOST_ROWS = 1 << 18;

struct Steps {
    int newest, count;
    hb_recurrence *found;
};

struct Stepper {
    hb_view graph, basis;
    int begin, end;         /* the block's rows */
    double *parts, *spares; /* of sums, used in turn: a block may write one while another reads the other */
    double *products;       /* in shared memory */

    __device__ __forceinline__ double *column(int number) const {
        return (double *)basis.data + number * basis.stride;
    }

    /* V[from + 1] = M V[from] */
    __device__ __forceinline__ void multiply(int from) const {
        const double *vector = column(from);
        for (int first = begin; first < end; first += THREADS / ROW_LANES) {
            const int row = first + threadIdx.x / ROW_LANES;
            const int64_t last = __ldg(graph.offsets + min(row + 1, end));
            double sum = 0;
#pragma unroll 4
            for (int64_t e = __ldg(graph.offsets + min(row, end)) + threadIdx.x % ROW_LANES; e < last;
                 e += ROW_LANES) {
                const longlong2 edge = __ldg((const longlong2 *)graph.data + e);
                sum += __longlong_as_double(edge.y) * vector[edge.x];
            }
            sum = hb_lane_sum<ROW_LANES>(sum);
            if (row < end && threadIdx.x % ROW_LANES == 0) {
                column(from + 1)[row] = sum;
            }
        }
    }

    /* products[first, last] = V[first, last]ᵀ V[last]. A warp takes a column. */
    __device__ __forceinline__ void project(int first, int last) {
        const int lane = threadIdx.x % HB_WARP, warp = threadIdx.x / HB_WARP;
        __syncthreads();
        for (int own = first + warp; own <= last; own += WARPS) {
            double sum = 0;
#pragma unroll 8
            for (int row = begin + lane; row < end; row += HB_WARP) {
                sum += column(own)[row] * column(last)[row];
            }
            sum = hb_lane_sum(sum);
            if (lane == 0) {
                parts[own * gridDim.x + blockIdx.x] = sum;
            }
        }
        cooperative_groups::this_grid().sync();
        for (int own = first + warp; own <= last; own += WARPS) {
            double sum = 0;
#pragma unroll
            for (unsigned block = lane; block < MOST_BLOCKS + lane; block += HB_WARP) {
                sum += block < gridDim.x ? parts[own * gridDim.x + block] : 0;
            }
            sum = hb_lane_sum(sum);
            if (lane == 0) {
                products[own] = sum;
            }
        }
        __syncthreads();
        double *const used = parts;
        parts = spares;
        spares = used;
    }

    /* V[last] = (V[last] - V[first, last) products) scale */
    __device__ __forceinline__ void subtract(int first, int last, double scale) const {
        for (int row = begin + threadIdx.x; row < end; row += THREADS) {
            double value = column(last)[row];
#pragma unroll 8
            for (int own = first; own < last; own++) {
                value -= products[own] * column(own)[row];
            }
            column(last)[row] = value * scale;
        }
    }

    /* As hb_basis_orthonormalise. */
    __device__ __forceinline__ double orthonormalise(int last) {
        for (;;) {
            project(0, last);
            double overlap = 0;
            for (int own = threadIdx.x % HB_WARP; own < last; own += HB_WARP) {
                overlap += products[own] * products[own];
            }
            const hb_remainder left = hb_remainder_of(products[last], hb_lane_sum(overlap));
            if (left.length == 0) {
                return 0;
            }
            subtract(left.orthogonal ? last : 0, last, 1 / left.length);
            if (left.final) {
                return left.length;
            }
        }
    }
};

__global__ void __launch_bounds__(THREADS)
    extend(const Steps steps, const hb_view graph, const hb_view basis, int rows, double *parts) {
    __shared__ double products[MOST_COLUMNS];
    const auto boundary = [&](int64_t block) { return (int)(rows * block / gridDim.x); };
    Stepper stepper = {graph,
                       basis,
                       boundary(blockIdx.x),
                       boundary(blockIdx.x + 1),
                       parts,
                       parts + MOST_COLUMNS * gridDim.x,
                       products};
    for (int step = 0; step < steps.count; step++) {
        const int newest = steps.newest + step;
        stepper.multiply(newest);
        stepper.project(newest - 1, newest + 1);
        const double alpha = products[newest];
        stepper.subtract(newest - 1, newest + 1, 1);
        const double beta = stepper.orthonormalise(newest + 1);
        if (hb_thread_index() == 0) {
            steps.found[step] = {alpha, beta};
        }
        if (beta == 0) {
            return;
        }
        cooperative_groups::this_grid().sync();
    }
}

hb_status extend_on_cuda(const hb_tile *tile, const void *arguments) {
    constexpr int LEAST_BLOCK_ROWS = THREADS / ROW_LANES;
    const auto blocks = (unsigned)hb_min(hb_min(tile->cuda->multiprocessors, MOST_BLOCKS),
                                         hb_divide_up(tile->rows, LEAST_BLOCK_ROWS));
    const int rows = (int)tile->rows;
    const void *parameters[] = {arguments, &tile->views[0], &tile->views[1], &rows, &tile->scratch};
    return hb_cuda_status(cudaLaunchCooperativeKernel((const void *)extend, blocks, THREADS,
                                                      (void **)parameters, 0, tile->cuda->stream),
                          "launching Lanczos steps");
}

constexpr int64_t PARTS_BYTES = 2 * MOST_COLUMNS * MOST_BLOCKS * sizeof(double);

} // namespace

bool hb_steps_suit_gpu(const hb_basis *basis, const hb_graph *graph) {
    return graph->device_edges && basis->total <= MOST_ROWS &&
           hb_rows_shape(basis->vectors)->width <= MOST_COLUMNS && hb_device_room(basis->exec) >= PARTS_BYTES;
}

hb_status hb_basis_extend_on_gpu(const hb_basis *basis, int newest, int count, hb_recurrence *found) {
    static const hb_kernel kernel = {"Lanczos steps", nullptr, extend_on_cuda};
    const Steps steps = {newest, count, found};
    hb_pass pass = hb_pass_of(&kernel, steps);
    pass.operands[0] = {basis->edges, HB_READ, 0, 0};
    pass.operands[1] = {basis->vectors, HB_UPDATE, 0, 0};
    pass.scratch_bytes = PARTS_BYTES;
    const double edges = (double)basis->all_edges, values = (double)basis->total * (newest + count / 2.0);
    hb_work(basis->exec, HB_ARITHMETIC_FLOAT64, 2 * count * (edges + values),
            sizeof(hb_edge) * edges + sizeof(double) * values);
    return hb_run(basis->exec, &pass);
}
