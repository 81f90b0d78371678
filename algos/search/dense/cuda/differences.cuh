/* The filter for the fewest queries: sums of squared differences in float32. Such an estimate errs by a small
 * share of itself wherever the rows lie, so it needs no survey and no frame. */
#pragma once

#include "algos/search/dense/cuda/scan.cuh"

/* No estimate is greater, so that one that overflowed can still pass. */
constexpr float GREATEST_SUM = 0x1p126f;

static __host__ __device__ __forceinline__ bool by_differences(const hb_references &set) {
    return set.frame.zone_count == 0;
}

/* Passes every reference that is as near as one whose estimate, or squared distance, is this. Each of the two
 * estimates is off by at most cols + 2 roundings, and by what underflows in its squares. */
DEVICE float threshold_of_differences(float sum, int64_t cols) {
    const float roundings = (float)(cols + 8) * 0x1p-24f;
    return fminf(FLT_MAX,
                 sum < GREATEST_SUM && roundings < 0.1f ? sum * (1 + 3 * roundings) + FLT_MIN : FLT_MAX);
}

/* differences.cu */
void hb_scan_differences(const hb_tile *tile, const Scan &scan);
