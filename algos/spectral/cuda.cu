/* Spectral clustering's tile kernels for CUDA. All are bound by memory. None uses an atomic, so a run's
 * sums repeat to the last bit, and with them its choice among the vectors of a repeated eigenvalue. */
#include "algos/cuda_tools.cuh"
#include "algos/spectral/kernels.h"

namespace {

/* A tile's columns of the basis. Neighbouring threads take neighbouring rows, so every access is whole. */
struct panel {
    double *data;
    int64_t stride, rows;

    panel(const hb_tile *tile, int operand)
        : data((double *)tile->views[operand].data), stride(tile->views[operand].stride), rows(tile->rows) {
    }

    __device__ double &at(int64_t row, int64_t column) const {
        return data[column * stride + row];
    }
};

__global__ void place(const hb_membership *members, panel out, int64_t columns) {
    for (int64_t row = hb_thread_index(); row < out.rows; row += hb_thread_count()) {
        const hb_membership member = members[row];
        for (int64_t column = 0; column < columns; column++) {
            out.at(row, column) = column == member.column ? member.value : 0;
        }
    }
}

__global__ void randomise(hb_noise noise, int64_t first, panel out) {
    for (int64_t row = hb_thread_index(); row < out.rows; row += hb_thread_count()) {
        out.at(row, 0) = hb_noise_at(&noise, first + row);
    }
}

constexpr int ROW_LANES = 16;

/* Half a warp takes a row, which suits the usual 16 to 32 edges. An edge is one 16-byte load, marked as
 * read once so that it does not push the vector out of the second cache. */
__global__ void multiply(hb_view graph, hb_multiply_arguments block, panel out) {
    const longlong2 *edges = (const longlong2 *)graph.data;
    const int lane = threadIdx.x % ROW_LANES;
    const int64_t whole_warps = hb_round_up(out.rows, HB_WARP / ROW_LANES);
    for (int64_t row = hb_thread_index() / ROW_LANES; row < whole_warps;
         row += hb_thread_count() / ROW_LANES) {
        const int64_t begin = graph.offsets[hb_min(row, out.rows)] - graph.base,
                      end = graph.offsets[hb_min(row + 1, out.rows)] - graph.base;
        double sum = 0;
#pragma unroll 4
        for (int64_t e = begin + lane; e < end; e += ROW_LANES) {
            const longlong2 edge = __ldcs(edges + e);
            const uint64_t place = (uint64_t)(edge.x - block.first);
            sum += __longlong_as_double(edge.y) *
                   (place < (uint64_t)block.rows ? __ldg(block.vector + place) : 0);
        }
        sum = hb_lane_sum<ROW_LANES>(sum);
        if (lane == 0 && row < out.rows) {
            out.at(row, 0) = block.first ? out.at(row, 0) + sum : sum;
        }
    }
}

constexpr int PROJECT_THREADS = 512;

/* A block takes a part of one column. The blocks of all columns run together, so they share each read of the
 * last one through the second cache. */
__global__ void __launch_bounds__(PROJECT_THREADS) project(panel in, double *parts) {
    const double *own = &in.at(0, blockIdx.x), *last = &in.at(0, gridDim.x - 1);
    double sum = 0;
#pragma unroll 8
    for (int64_t row = blockIdx.y * PROJECT_THREADS + threadIdx.x; row < in.rows;
         row += gridDim.y * PROJECT_THREADS) {
        sum += __ldg(own + row) * __ldg(last + row);
    }
    sum = hb_block_sum<PROJECT_THREADS>(sum);
    if (threadIdx.x == 0) {
        parts[blockIdx.x * gridDim.y + blockIdx.y] = sum;
    }
}

/* A warp for each column. */
__global__ void add_parts(const double *parts, unsigned count, double *products) {
    double sum = 0;
    for (unsigned part = threadIdx.x; part < count; part += HB_WARP) {
        sum += parts[blockIdx.x * count + part];
    }
    sum = hb_lane_sum(sum);
    if (threadIdx.x == 0) {
        products[blockIdx.x] += sum;
    }
}

__global__ void subtract(panel in, hb_basis_arguments step, panel out) {
    for (int64_t row = hb_thread_index(); row < in.rows; row += hb_thread_count()) {
        double value = in.at(row, step.columns);
#pragma unroll 8
        for (int64_t column = 0; column < step.columns; column++) {
            value -= __ldg(step.coefficients + column) * in.at(row, column);
        }
        out.at(row, 0) = value * step.scale;
    }
}

constexpr int ROTATED_AT_ONCE = 16;

/* A thread owns a row, so it can rotate in place once all of its results are in the scratch. It keeps 16 of
 * them in registers for each reading of the row. */
__global__ void rotate(panel in, hb_basis_arguments step, double *scratch, panel out) {
    for (int64_t row = hb_thread_index(); row < in.rows; row += hb_thread_count()) {
        for (int64_t first = 0; first < step.out_columns; first += ROTATED_AT_ONCE) {
            const double *coefficients = step.coefficients + first * step.columns;
            const int count = (int)hb_min(ROTATED_AT_ONCE, step.out_columns - first),
                      pitch = (int)step.columns;
            double sums[ROTATED_AT_ONCE] = {};
            for (int column = 0; column < pitch; column++) {
                const double value = in.at(row, column);
#pragma unroll
                for (int i = 0; i < ROTATED_AT_ONCE; i++) {
                    sums[i] += i < count ? value * __ldg(coefficients + i * pitch + column) : 0;
                }
            }
#pragma unroll
            for (int i = 0; i < ROTATED_AT_ONCE; i++) {
                if (i < count) {
                    scratch[(first + i) * in.rows + row] = sums[i];
                }
            }
        }
        for (int64_t column = 0; column < step.out_columns; column++) {
            out.at(row, column) = scratch[column * in.rows + row];
        }
    }
}

__global__ void embed(panel in, int64_t k, double *eigenvectors, float *embedding) {
    for (int64_t row = hb_thread_index(); row < in.rows; row += hb_thread_count()) {
        double squared = 0;
        for (int64_t column = 0; column < k; column++) {
            squared += in.at(row, column) * in.at(row, column);
        }
        const double scale = 1 / sqrt(squared);
        for (int64_t column = 0; column < k; column++) {
            const double value = in.at(row, column);
            eigenvectors[row * k + column] = value;
            embedding[row * k + column] = (float)(value * scale);
        }
    }
}

/* A thread for each row. */
template <typename... Parameters, typename... Arguments>
hb_status over_rows(const hb_tile *tile, void (*kernel)(Parameters...), Arguments... arguments) {
    kernel<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(arguments...);
    return HB_OK;
}

const hb_basis_arguments &step_of(const void *arguments) {
    return *(const hb_basis_arguments *)arguments;
}

} // namespace

hb_status hb_spectral_place_on_cuda(const hb_tile *tile, const void *arguments) {
    return over_rows(tile, place, (const hb_membership *)tile->views[HB_BASIS_IN].data,
                     panel(tile, HB_BASIS_OUT), step_of(arguments).columns);
}

hb_status hb_spectral_randomise_on_cuda(const hb_tile *tile, const void *arguments) {
    return over_rows(tile, randomise, *(const hb_noise *)arguments, tile->first, panel(tile, 0));
}

hb_status hb_spectral_multiply_on_cuda(const hb_tile *tile, const void *arguments) {
    /* Many short blocks, so that the scheduler evens out the rows with thousands of edges. */
    const unsigned blocks = (unsigned)hb_min(hb_divide_up(tile->rows * ROW_LANES, 4 * HB_BLOCK), INT32_MAX);
    multiply<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(
        tile->views[HB_BASIS_IN], *(const hb_multiply_arguments *)arguments, panel(tile, HB_BASIS_OUT));
    return HB_OK;
}

hb_status hb_spectral_project_on_cuda(const hb_tile *tile, const void *arguments) {
    const dim3 grid((unsigned)step_of(arguments).columns,
                    (unsigned)hb_min(HB_PROJECT_PARTS, hb_divide_up(tile->rows, 4 * PROJECT_THREADS)));
    double *parts = (double *)tile->scratch;
    project<<<grid, PROJECT_THREADS, 0, tile->cuda->stream>>>(panel(tile, HB_BASIS_IN), parts);
    add_parts<<<grid.x, HB_WARP, 0, tile->cuda->stream>>>(parts, grid.y, (double *)tile->folds[0]);
    return HB_OK;
}

hb_status hb_spectral_subtract_on_cuda(const hb_tile *tile, const void *arguments) {
    return over_rows(tile, subtract, panel(tile, HB_BASIS_IN), step_of(arguments), panel(tile, HB_BASIS_OUT));
}

hb_status hb_spectral_rotate_on_cuda(const hb_tile *tile, const void *arguments) {
    return over_rows(tile, rotate, panel(tile, HB_BASIS_IN), step_of(arguments), (double *)tile->scratch,
                     panel(tile, HB_BASIS_OUT));
}

hb_status hb_spectral_embed_on_cuda(const hb_tile *tile, const void *arguments) {
    return over_rows(tile, embed, panel(tile, HB_BASIS_IN), step_of(arguments).columns,
                     (double *)tile->views[HB_BASIS_OUT].data, (float *)tile->views[HB_BASIS_EMBEDDING].data);
}
