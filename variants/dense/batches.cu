/* Cholesky factorisations and solves of many matrices at once. cuSOLVER's batched ones suit only small
 * matrices. */
#include "variants/cuda_context.h"
#include "variants/cuda_libraries.h"
#include "variants/dense/call.h"

namespace {

constexpr int PANEL = 32; /* columns that a warp factors, a lane for each row */
constexpr int ROW_THREADS = 128, SOLVE_THREADS = 512;
constexpr unsigned ALL_LANES = 0xffffffffu;

struct batch {
    double *data;
    int64_t order;
    int32_t *failures;

    /* The entry (at, at) of a matrix. */
    __host__ __device__ double *corner(int64_t matrix, int64_t at) const {
        return data + matrix * order * order + at * (order + 1);
    }
};

/* Entry (i, j) of a panel's triangle, which goes on as the identity beyond the matrix. */
__device__ __forceinline__ double triangle_entry(const double *corner, int64_t order, int width, int i,
                                                 int j) {
    return i < width && j <= i ? corner[i + j * order] : i == j;
}

__global__ void __launch_bounds__(PANEL) factor_triangle(batch all, int64_t first, int width) {
    double *corner = all.corner(blockIdx.x, first), row[PANEL];
    const int lane = threadIdx.x;
    int failure = first ? all.failures[blockIdx.x] : 0;
#pragma unroll
    for (int j = 0; j < PANEL; j++) {
        row[j] = triangle_entry(corner, all.order, width, lane, j);
    }
#pragma unroll
    for (int j = 0; j < PANEL; j++) {
        const double pivot = __shfl_sync(ALL_LANES, row[j], j);
        failure = failure || pivot > 0 ? failure : (int)first + j + 1;
        row[j] *= rsqrt(pivot);
#pragma unroll
        for (int k = j + 1; k < PANEL; k++) {
            row[k] -= row[j] * __shfl_sync(ALL_LANES, row[j], k);
        }
        if (j <= lane && lane < width) {
            corner[lane + j * all.order] = row[j];
        }
    }
    if (lane == 0) {
        all.failures[blockIdx.x] = failure;
    }
}

/* A thread for each row below a whole panel's triangle. */
__global__ void __launch_bounds__(ROW_THREADS) divide_rows(batch all, int64_t first) {
    __shared__ double triangle[PANEL][PANEL]; /* by columns, with the diagonal's reciprocals */
    double *corner = all.corner(blockIdx.y, first), row[PANEL];
    for (int e = threadIdx.x; e < PANEL * PANEL; e += ROW_THREADS) {
        const int i = e % PANEL, j = e / PANEL;
        const double value = corner[i + j * all.order];
        triangle[j][i] = i == j ? 1 / value : value;
    }
    __syncthreads();
    const int64_t i = PANEL + blockIdx.x * ROW_THREADS + threadIdx.x;
    if (first + i >= all.order) {
        return;
    }
#pragma unroll
    for (int j = 0; j < PANEL; j++) {
        row[j] = corner[i + j * all.order];
    }
#pragma unroll
    for (int j = 0; j < PANEL; j++) {
        row[j] *= triangle[j][j];
#pragma unroll
        for (int k = j + 1; k < PANEL; k++) {
            row[k] -= row[j] * triangle[j][k];
        }
        corner[i + j * all.order] = row[j];
    }
}

/* One warp solves with a panel's triangle or its transpose. Each lane gives and gets its own entry. */
template <bool TRANSPOSED>
__device__ double solve_triangle(const double *corner, int64_t order, int width, double value) {
    const int lane = threadIdx.x;
    double entries[PANEL];
#pragma unroll
    for (int j = 0; j < PANEL; j++) {
        entries[j] = triangle_entry(corner, order, width, TRANSPOSED ? j : lane, TRANSPOSED ? lane : j);
    }
    const double reciprocal = 1 / triangle_entry(corner, order, width, lane, lane);
#pragma unroll
    for (int step = 0; step < PANEL; step++) {
        const int j = TRANSPOSED ? PANEL - 1 - step : step;
        const double solved = __shfl_sync(ALL_LANES, value * reciprocal, j);
        value -= lane == j ? 0 : entries[j] * solved;
    }
    return value * reciprocal;
}

/* A block for each matrix. */
__global__ void __launch_bounds__(SOLVE_THREADS) solve_both_ways(batch all, double *vectors) {
    __shared__ double panel[PANEL];
    const int64_t order = all.order;
    const int thread = threadIdx.x, lane = thread % PANEL;
    double *x = vectors + blockIdx.x * order;
    for (int64_t first = 0; first < order; first += PANEL) {
        const double *corner = all.corner(blockIdx.x, first);
        const int width = (int)hb_min(PANEL, order - first);
        if (thread < PANEL) {
            panel[lane] = solve_triangle<false>(corner, order, width, lane < width ? x[first + lane] : 0);
            if (lane < width) {
                x[first + lane] = panel[lane];
            }
        }
        __syncthreads();
        for (int64_t i = PANEL + thread; first + i < order; i += SOLVE_THREADS) {
            double sum = 0;
#pragma unroll
            for (int j = 0; j < PANEL; j++) {
                sum += corner[i + j * order] * panel[j];
            }
            x[first + i] -= sum;
        }
        __syncthreads();
    }
    for (int64_t first = (order - 1) / PANEL * PANEL; first >= 0; first -= PANEL) {
        const double *corner = all.corner(blockIdx.x, first);
        const int width = (int)hb_min(PANEL, order - first);
        for (int j = thread / PANEL; j < PANEL; j += SOLVE_THREADS / PANEL) {
            double sum = 0;
#pragma unroll 16
            for (int64_t i = PANEL + lane; i < order - first; i += PANEL) {
                sum += corner[i + j * order] * x[first + i];
            }
            for (int distance = PANEL / 2; distance > 0; distance /= 2) {
                sum += __shfl_xor_sync(ALL_LANES, sum, distance);
            }
            if (lane == 0) {
                panel[j] = sum;
            }
        }
        __syncthreads();
        if (thread < PANEL) {
            const double solved =
                solve_triangle<true>(corner, order, width, lane < width ? x[first + lane] - panel[lane] : 0);
            if (lane < width) {
                x[first + lane] = solved;
            }
        }
        __syncthreads();
    }
}

} // namespace

/* After each panel, the largest run of finished columns that is a power of two long and ends there updates as
 * many of the next. That is the recursive factorisation, so most of the work is in large products. */
hb_status hb_potrf_batch_on_cuda(const hb_tile *tile, const hb_dense_call *call) {
    const batch all = {call->c.data + tile->first * call->c.rows * call->c.rows, call->c.rows,
                       call->failure + tile->first};
    const int order = (int)all.order, count = (int)tile->rows;
    const double one = 1, minus_one = -1;
    for (int first = 0; first < order; first += PANEL) {
        factor_triangle<<<count, PANEL, 0, tile->cuda->stream>>>(all, first,
                                                                 (int)hb_min(PANEL, order - first));
        const int done = first + PANEL, below = order - done, run = done & -done;
        if (below <= 0) {
            break;
        }
        divide_rows<<<dim3((unsigned)hb_divide_up(below, ROW_THREADS), count), ROW_THREADS, 0,
                      tile->cuda->stream>>>(all, first);
        const double *finished = all.corner(0, done - run) + run;
        const int64_t pitch = all.order * all.order;
        HB_TRY_CUBLAS(HB_LOADED(cublasDgemmStridedBatched)(
            tile->cuda->blas, CUBLAS_OP_N, CUBLAS_OP_T, below, (int)hb_min(run, below), run, &minus_one,
            finished, order, pitch, finished, order, pitch, &one, all.corner(0, done), order, pitch, count));
    }
    return HB_OK;
}

hb_status hb_potrs_batch_on_cuda(const hb_tile *tile, const hb_dense_call *call) {
    const int64_t order = call->a.rows;
    solve_both_ways<<<(unsigned)tile->rows, SOLVE_THREADS, 0, tile->cuda->stream>>>(
        {call->a.data + tile->first * order * order, order, nullptr}, call->c.data + tile->first * order);
    return HB_OK;
}
