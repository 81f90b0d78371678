/* Cholesky factorisations of many matrices at once. cuSOLVER's batched ones suit only small
 * matrices. */
#include "variants/cuda_context.h"
#include "variants/cuda_libraries.h"
#include "variants/dense/call.h"

namespace {

constexpr int PANEL = 32; /* columns that a warp factors, a lane for each row */
constexpr int ROW_THREADS = 128;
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
