/* y += A·x for a symmetric A, in one kernel that reads the lower triangle once. */
#include "variants/cuda_context.h"
#include "variants/dense/call.h"

namespace {

constexpr int THREADS = 256, WARP = 32, STRIP = 32;

/* A block takes a strip of columns and a row for each thread, counting from the strip's diagonal. */
__global__ void __launch_bounds__(THREADS)
    multiply_strips(hb_dense a, const double *__restrict__ x, double *y) {
    __shared__ double own_x[STRIP], column_sums[THREADS / WARP][STRIP];
    const int order = (int)a.rows, left = blockIdx.y * STRIP, top = left + blockIdx.x * THREADS;
    if (top >= order) {
        return;
    }
    const int row = top + threadIdx.x, lane = threadIdx.x % WARP;
    double entries[STRIP];
#pragma unroll
    for (int j = 0; j < STRIP; j++) {
        entries[j] = __ldg(a.data + min(row, order - 1) + min(left + j, order - 1) * a.stride);
    }
    const double row_x = row < order ? x[row] : 0;
    if (threadIdx.x < STRIP) {
        own_x[lane] = x[min(left + lane, order - 1)];
    }
    __syncthreads();
    double sum = 0;
#pragma unroll
    for (int j = 0; j < STRIP; j++) {
        sum += left + j <= row ? entries[j] * own_x[j] : 0;
        entries[j] = left + j < row && row < order ? entries[j] * row_x : 0;
    }
    if (row < order) {
        atomicAdd(y + row, sum);
    }
    /* In each step a lane keeps half of its columns, and adds another lane's terms for those. */
#pragma unroll
    for (int half = STRIP / 2; half > 0; half /= 2) {
#pragma unroll
        for (int j = 0; j < STRIP / 2; j++) {
            if (j < half) {
                const double low = entries[j], high = entries[j + half];
                entries[j] =
                    (lane & half ? high : low) + __shfl_xor_sync(~0U, lane & half ? low : high, half);
            }
        }
    }
    column_sums[threadIdx.x / WARP][lane] = entries[0];
    __syncthreads();
    if (threadIdx.x < STRIP && left + lane < order) {
        sum = 0;
        for (int warp = 0; warp < THREADS / WARP; warp++) {
            sum += column_sums[warp][lane];
        }
        atomicAdd(y + left + lane, sum);
    }
}

} // namespace

hb_status hb_symv_on_cuda(const hb_tile *tile, const hb_dense_call *call) {
    const dim3 grid((unsigned)hb_divide_up(call->a.rows, THREADS),
                    (unsigned)hb_divide_up(call->a.rows, STRIP));
    multiply_strips<<<grid, THREADS, 0, tile->cuda->stream>>>(call->a, call->b.data, call->c.data);
    return HB_OK;
}
