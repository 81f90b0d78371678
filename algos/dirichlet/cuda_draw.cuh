/* Draws labels from scores in registers. A team of lanes holds a group's scores for as many rows as it has
 * lanes, each lane those of a run of consecutive clusters, and draws by shuffles. */
#pragma once

#include "algos/cuda_tools.cuh"
#include "algos/dirichlet/kernels.h"

constexpr int UNLABELLED = -1;

/* What a kernel has of its tile. */
struct tile_rows {
    const float *points;
    int64_t first, rows;
    int32_t *labels;
    double *fold;
};

static __device__ __forceinline__ double likelihood_of(hb_choice choice) {
    return (double)choice.top + log2f(choice.mass);
}

/* The whole warp must call it. */
static __device__ __forceinline__ void add_likelihood(double own, const tile_rows &tile) {
    const double sum = hb_lane_sum(own);
    if (threadIdx.x % HB_WARP == 0 && sum != 0) {
        atomicAdd(tile.fold, sum);
    }
}

/* A warp's rows. A short strip repeats its last row. */
struct strip {
    const float *values;
    int64_t first; /* the global index of its row 0 */
    int rows, lane;

    __device__ __forceinline__ const float *at(int row, int column, int cols) const {
        return (const float *)((const char *)(values + column) +
                               (uint64_t)(unsigned)min(row, rows - 1) * (4u * cols));
    }
};

/* exp2f without its care for results below 2^-126, which no draw can reach. */
static __device__ __forceinline__ float power_of_two(float x) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}

/* The first of some rising sums that exceeds the target, which the last does. A binary search in registers.
 */
template <int COUNT>
static __device__ __forceinline__ int first_above(const float (&sums)[COUNT], float target) {
    if constexpr (COUNT == 1) {
        return 0;
    } else {
        const bool later = sums[COUNT / 2 - 1] <= target;
        float half[COUNT / 2];
#pragma unroll
        for (int j = 0; j < COUNT / 2; j++) {
            half[j] = later ? sums[COUNT / 2 + j] : sums[j];
        }
        return (later ? COUNT / 2 : 0) + first_above(half, target);
    }
}

/* A team's choice for one row within one group, in all its lanes. */
template <hb_map_mode MODE, int RUN>
static __device__ __forceinline__ hb_choice pick(const float (&scores)[RUN], float uniform, int lane) {
    constexpr int TEAM = HB_GROUP / RUN;
    const int member = lane % TEAM;
    /* Scores are at most 0, but for rounding, so the highest has the least bits. Hopper compares three
     * integers at once. */
    unsigned least = __float_as_uint(scores[0]);
#pragma unroll
    for (int j = 1; j < RUN; j++) {
        least = min(least, __float_as_uint(scores[j]));
    }
#pragma unroll
    for (int distance = 1; distance < TEAM; distance *= 2) {
        least = min(least, __shfl_xor_sync(HB_ALL_LANES, least, distance));
    }
    const float top = __uint_as_float(least);
    float running[RUN], own = 0;
#pragma unroll
    for (int j = 0; j < RUN; j++) {
        running[j] = own += power_of_two(scores[j] - top);
    }
    float through = own;
#pragma unroll
    for (int distance = 1; distance < TEAM; distance *= 2) {
        const float earlier = __shfl_up_sync(HB_ALL_LANES, through, distance, TEAM);
        through += member >= distance ? earlier : 0;
    }
    const float mass = __shfl_sync(HB_ALL_LANES, through, TEAM - 1, TEAM);
    const float before = __shfl_up_sync(HB_ALL_LANES, through, 1, TEAM);

    /* Lanes round their sums differently, so the draw goes to the last lane with any mass that starts at or
     * before the target, and stays inside that lane's part. It never lands on an impossible cluster. */
    const float target = uniform * mass - (member ? before : 0);
    const float within = fminf(fmaxf(target, own * 0x1p-24f), own * (1 - 0x1p-23f));
    int label = first_above(running, within);
    bool candidate = own > 0x1p-30f && target >= 0;
    if (MODE == HB_MAP_BEST) {
        label = 0, candidate = false;
#pragma unroll
        for (int j = RUN - 1; j >= 0; j--) {
            label = scores[j] == top ? j : label;
            candidate |= scores[j] == top;
        }
    }
    const unsigned candidates = __ballot_sync(HB_ALL_LANES, candidate) >> (lane - member) & ((1 << TEAM) - 1);
    const int winner = MODE == HB_MAP_BEST ? __ffs(candidates) - 1 : 31 - __clz(candidates);
    return {top, mass, winner * RUN + __shfl_sync(HB_ALL_LANES, label, winner, TEAM)};
}

/* The choice for the row with this lane's number, among the groups up to this one. scores[i] are for the
 * team's row i. */
template <hb_map_mode MODE, int TEAM>
static __device__ __forceinline__ hb_choice choose_again(const hb_map_arguments &map, const strip &own,
                                                         int group, hb_choice held,
                                                         const float (&scores)[TEAM][HB_GROUP / TEAM]) {
    const hb_row_draw draw = hb_draw_for_row(map.seed, map.sweep, own.first + own.lane, group);
    hb_choice picked = {};
#pragma unroll
    for (int i = 0; i < TEAM; i++) {
        const hb_choice teams =
            pick<MODE>(scores[i], __shfl_sync(HB_ALL_LANES, draw.within, i, TEAM), own.lane);
        picked = own.lane % TEAM == i ? teams : picked;
    }
    picked.label += group * HB_GROUP;
    return group ? hb_choose(held, picked, MODE, draw.takeover) : picked;
}
