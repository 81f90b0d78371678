/* Chooses zone 0's frame without a survey: the mean of a few rows, and a scale from their spread. */
#include "algos/search/dense/cuda/queries.cuh"

namespace {

constexpr int THREADS = 1024, ROWS = 16;
constexpr double TYPICAL_LENGTH = 16;      /* leaves float16 room for rows 2,000 times as far out */
constexpr double LARGEST_FACTOR = 0x1p100; /* keeps scale and shift well inside float32 */

__global__ void __launch_bounds__(THREADS) centre_frame(const hb_references set) {
    __shared__ int rows[ROWS];
    __shared__ double2 warps[THREADS / HB_WARP];
    const int cols = (int)set.frame.cols, lane = threadIdx.x % HB_WARP;
    float *shifts = (float *)set.frame.shifts;
    if (threadIdx.x < ROWS) {
        rows[threadIdx.x] = hb_scattered(&set, threadIdx.x);
    }
    __syncthreads();
    double spread = 0, offset = 0; /* squared lengths: of a typical row from the centre, and of the centre */
    for (int c = threadIdx.x; c < cols; c += THREADS) {
        float values[ROWS], mean = 0;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            values[r] = __ldg((const float *)set.values + (int64_t)rows[r] * cols + c);
            mean += values[r] * (1.0f / ROWS);
        }
        shifts[c] = mean = fminf(fmaxf(mean, -FLT_MAX), FLT_MAX);
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            spread += ((double)values[r] - mean) * ((double)values[r] - mean) * (1.0 / ROWS);
        }
        offset += (double)mean * mean;
    }
    const double2 sums = {hb_lane_sum(spread), hb_lane_sum(offset)};
    if (lane == 0) {
        warps[threadIdx.x / HB_WARP] = sums;
    }
    __syncthreads();
    spread = hb_lane_sum(warps[lane].x);
    offset = hb_lane_sum(warps[lane].y);
    const double wanted =
        fmin(spread > 0 ? TYPICAL_LENGTH * rsqrt(spread) : 1, LARGEST_FACTOR * rsqrt(1 + offset));
    const float scale = ldexpf(1, ilogb(fmax(wanted, 1 / LARGEST_FACTOR)));
    for (int c = threadIdx.x; c < hb_shift_stride(cols); c += THREADS) {
        shifts[c] = c < cols ? shifts[c] * scale : 0;
    }
    if (threadIdx.x == 0) {
        *(hb_zone *)set.frame.zones = {scale, INFINITY, 0,
                                       (int32_t)hb_round_up(set.count, HB_TILE_REFERENCES)};
    }
}

} // namespace

hb_status hb_centre_frame_on_cuda(const hb_tile *tile, const void *references) {
    centre_frame<<<1, THREADS, 0, tile->cuda->stream>>>(*(const hb_references *)references);
    return HB_OK;
}
