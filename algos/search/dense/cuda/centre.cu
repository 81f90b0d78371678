/* Chooses the zones' frames on the device, from a few rows of each. An outlier or two must not move them. */
#include "algos/search/dense/cuda/queries.cuh"

namespace {

constexpr int THREADS = 1024, ROWS = HB_CENTRING_ROWS;
constexpr double TYPICAL_LENGTH = 16;      /* leaves float16 room for rows 2,000 times as far out */
constexpr double LARGEST_FACTOR = 0x1p100; /* keeps scale and shift well inside float32 */

/* Their mean, with the two least and the two greatest counted as the next ones. */
__device__ __forceinline__ float winsorised_mean(const float (&values)[ROWS]) {
    float least[] = {FLT_MAX, FLT_MAX, FLT_MAX}, greatest[] = {-FLT_MAX, -FLT_MAX, -FLT_MAX}, mean = 0;
#pragma unroll
    for (const float value : values) {
#pragma unroll
        for (int i = 2; i >= 0; i--) {
            least[i] = fminf(least[i], i ? fmaxf(value, least[i - 1]) : value);
            greatest[i] = fmaxf(greatest[i], i ? fminf(value, greatest[i - 1]) : value);
        }
    }
#pragma unroll
    for (const float value : values) {
        mean += fminf(fmaxf(value, least[2]), greatest[2]) * (1.0f / ROWS);
    }
    return fminf(fmaxf(mean, least[2]), greatest[2]);
}

/* Squared distances from the centre. */
struct Spread {
    double typical, largest, origin;
};

/* A warp takes each row, and one more the origin. The typical distance is the median of those that are not
 * zero. */
__device__ __forceinline__ Spread spread_of(const hb_references &set, const int *rows, const float *centre) {
    __shared__ double distances[ROWS + 1];
    const int lane = threadIdx.x % HB_WARP;
    if (const int r = threadIdx.x / HB_WARP; r <= ROWS) {
        const float *row = (const float *)set.values + rows[r % ROWS] * set.frame.cols, weight = r < ROWS;
        double sum = 0;
#pragma unroll 16
        for (int c = lane; c < (int)set.frame.cols; c += HB_WARP) {
            const double half = 0.5f * weight * __ldg(row + c) - 0.5f * centre[c]; /* cannot overflow */
            sum += half * half;
        }
        sum = 4 * hb_lane_sum(sum);
        if (lane == 0) {
            distances[r] = sum;
        }
    }
    __syncthreads();
    const double own = distances[lane % ROWS];
    int nearer = 0, zeros = 0;
    for (int r = 0; r < ROWS; r++) {
        nearer += distances[r] < own || (distances[r] == own && r < lane % ROWS);
        zeros += distances[r] == 0;
    }
    const auto ranked = [&](int rank) {
        return __shfl_sync(HB_ALL_LANES, own, __ffs((int)__ballot_sync(HB_ALL_LANES, nearer == rank)) - 1);
    };
    return {ranked(min((zeros + ROWS) / 2, ROWS - 1)), ranked(ROWS - 1), distances[ROWS]};
}

/* A block takes each zone. A small crowd's rows are taken again and again. Its zone's other rows had no part
 * in the mean, so they lie somewhat farther from it. */
__global__ void __launch_bounds__(THREADS) centre_frames(const hb_centring centring) {
    constexpr double SLACK = 1.2;
    __shared__ int rows[ROWS];
    const hb_references &set = centring.references;
    const hb_crowd *crowd = blockIdx.x > 0 ? centring.crowds + blockIdx.x - 1 : nullptr;
    const int cols = (int)set.frame.cols;
    float *shifts = (float *)hb_shift_of(&set.frame, blockIdx.x);
    if (const int r = threadIdx.x; r < ROWS) {
        rows[r] = hb_scattered(&set, crowd ? crowd->places[r % crowd->count] : r);
    }
    __syncthreads();
    for (int c = threadIdx.x; c < cols; c += THREADS) {
        float values[ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            values[r] = __ldg((const float *)set.values + (int64_t)rows[r] * cols + c);
        }
        shifts[c] = winsorised_mean(values);
    }
    __syncthreads();
    const Spread spread = spread_of(set, rows, shifts);
    const double wanted = fmin(spread.typical > 0 ? TYPICAL_LENGTH * rsqrt(spread.typical) : 1,
                               LARGEST_FACTOR * rsqrt(1 + spread.origin));
    const float scale = ldexpf(1, ilogb(fmax(wanted, 1 / LARGEST_FACTOR)));
    for (int c = threadIdx.x; c < hb_shift_stride(cols); c += THREADS) {
        shifts[c] = c < cols ? shifts[c] * scale : 0;
    }
    hb_zone &zone = ((hb_zone *)set.frame.zones)[blockIdx.x];
    if (threadIdx.x == 0 && crowd) {
        const double radius = fmin(SLACK * sqrt(spread.largest * (crowd->count + 1) / (crowd->count - 1)),
                                   (double)crowd->most_radius);
        zone = {scale, (float)fmin(fmax(radius * scale, 0x1p-10), 0x1p20), crowd->first, crowd->room};
    } else if (threadIdx.x == 0) {
        zone = {scale, INFINITY, 0, (int32_t)hb_round_up(set.count, HB_TILE_REFERENCES)};
    }
}

} // namespace

hb_status hb_centre_frames_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &centring = *(const hb_centring *)arguments;
    centre_frames<<<centring.references.frame.zone_count, THREADS, 0, tile->cuda->stream>>>(centring);
    return HB_OK;
}
