/* The screened form's second kernel: labels each row from its candidates. A row whose only candidate is sure
 * to be far ahead needs no score. The others' candidates are scored in the direct form.
 *
 * A warp lists the candidates of 32 rows, teams of its lanes score them, and then each lane chooses for a
 * row. */
#pragma once

#include "algos/dirichlet/cuda_screen.cuh"

namespace screened {
namespace {

constexpr int TEAM = 8, LINE = 32; /* values in a line of the cache */

/* Of a warp's rows: in all, and for each group. With more, scoring every cluster is faster. */
constexpr int MOST_LISTED = 512, MOST_FOR_GROUP = 8 * HB_WARP;

/* A candidate, as its cluster times 32 plus its row, and later its score. */
union entry {
    int pair;
    float score;
};

/* One row's findings. */
struct screened_row {
    const bounds *bounded;
    const uint64_t *found;
    int64_t pitch;
    float assured, needed; /* the highest score, less the margin, is at least one, and must reach the other */

    __device__ __forceinline__ screened_row(const model &in, findings all, int64_t row, int64_t rows,
                                            float margin)
        : bounded(all.bounded + row), found(all.candidates + row), pitch(rows), assured(-INFINITY),
          needed(-INFINITY) {
        for (int span = 0; span < in.spans; span++) {
            assured = fmaxf(assured, bounded[span * pitch].lower - margin);
            needed = fmaxf(needed, bounded[span * pitch].threshold);
        }
    }

    /* Another span may have outdone all of this one's. */
    __device__ __forceinline__ uint64_t candidates(int group) const {
        return bounded[group / HB_SPAN_GROUPS * pitch].upper >= assured ? found[group * pitch] : 0;
    }
};

/* The direct form's score, by a team. The whole warp must call it. */
__device__ __forceinline__ float score(const hb_map_arguments &map, const model &in, const float *values,
                                       bool aligned, int k) {
    const int cols = (int)map.cols, width = in.chunks * HB_CHUNK;
    const float *terms = in.terms + (int64_t)k * 2 * width;
    float sum = 0;
#pragma unroll 2
    for (int first = threadIdx.x % TEAM * 4; first < cols; first += TEAM * 4) {
        const auto value = [&](int i) { return __ldg(values + min(first + i, cols - 1)); };
        const float4 x = aligned ? __ldg((const float4 *)(values + first))
                                 : make_float4(value(0), value(1), value(2), value(3));
        const float4 origin = __ldg((const float4 *)(in.origins + first)),
                     slope = __ldg((const float4 *)(terms + first)),
                     offset = __ldg((const float4 *)(terms + width + first));
        const float a = fmaf(x.x - origin.x, slope.x, offset.x), b = fmaf(x.y - origin.y, slope.y, offset.y),
                    c = fmaf(x.z - origin.z, slope.z, offset.z), d = fmaf(x.w - origin.w, slope.w, offset.w);
        sum += a * a + b * b + c * c + d * d;
    }
    return __ldg(map.biases + k) - fminf(hb_lane_sum<TEAM>(sum), HB_FARTHEST);
}

__device__ __forceinline__ void prefetch(const float *values) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(values));
}

/* A team prefetches its next row. One that has none left scores the first cluster in vain. */
__device__ __forceinline__ void score_list(const hb_map_arguments &map, const model &in, const float *values,
                                           entry *list, int count) {
    const bool aligned = map.cols % 4 == 0 && (uintptr_t)values % sizeof(float4) == 0;
    for (int first = 0; first < count; first += HB_WARP / TEAM) {
        const int place = first + threadIdx.x % HB_WARP / TEAM, pair = place < count ? list[place].pair : 0;
        if (place + HB_WARP / TEAM < count) {
            const float *next = values + list[place + HB_WARP / TEAM].pair % HB_WARP * map.cols;
            for (int column = threadIdx.x % TEAM * LINE; column < map.cols; column += TEAM * LINE) {
                prefetch(next + column);
            }
        }
        const float exact = score(map, in, values + pair % HB_WARP * map.cols, aligned, pair / HB_WARP);
        __syncwarp();
        if (place < count && threadIdx.x % TEAM == 0) {
            list[place].score = exact;
        }
    }
}

/* The choice within a group. Its label counts the candidates. */
__device__ __forceinline__ hb_choice pick(const entry *scored, int count, hb_map_mode mode, float uniform) {
    hb_choice picked = {scored[0].score, 0, 0};
    for (int i = 1; i < count; i++) {
        picked = scored[i].score > picked.top ? hb_choice{scored[i].score, 0, i} : picked;
    }
    for (int i = 0; i < count; i++) {
        picked.mass += power_of_two(scored[i].score - picked.top);
    }
    float running = 0;
    for (int i = 0; mode == HB_MAP_DRAW && i < count && running <= uniform * picked.mass; i++) {
        const float share = power_of_two(scored[i].score - picked.top);
        picked.label = share > 0x1p-30f ? i : picked.label;
        running += share;
    }
    return picked;
}

__device__ __forceinline__ hb_choice choose(const hb_map_arguments &map, const model &in,
                                            const screened_row &own, int64_t row, const entry *scored) {
    hb_choice choice = {-HB_FARTHEST, 0, 0};
    for (int group = 0; group < in.groups; group++) {
        uint64_t bits = own.candidates(group);
        if (bits) {
            const hb_row_draw draw = hb_draw_for_row(map.seed, map.sweep, row, group);
            hb_choice picked = pick(scored, __popcll(bits), map.mode, draw.within);
            scored += __popcll(bits);
            for (; picked.label > 0; picked.label--) {
                bits &= bits - 1;
            }
            picked.label = group * HB_GROUP + __ffsll(bits) - 1;
            choice = hb_choose(choice, picked, map.mode, draw.takeover);
        }
    }
    return choice;
}

/* The sum over this lane and those before it. */
__device__ __forceinline__ int running_sum(int value) {
#pragma unroll
    for (int distance = 1; distance < HB_WARP; distance *= 2) {
        const int earlier = __shfl_up_sync(HB_ALL_LANES, value, distance);
        value += threadIdx.x % HB_WARP >= distance ? earlier : 0;
    }
    return value;
}

/* A thread for each row. It stays unlabelled if a cluster that was ruled out could have mattered, or if its
 * warp has too many candidates. */
__global__ void __launch_bounds__(HB_BLOCK, 4)
    settle(const hb_map_arguments map, const model in, const findings found, const tile_rows tile) {
    __shared__ entry lists[HB_BLOCK / HB_WARP][MOST_LISTED];
    entry *list = lists[threadIdx.x / HB_WARP];
    const int lane = threadIdx.x % HB_WARP;
    const int64_t row = hb_thread_index();
    const float margin = margin_of(map.mode);
    const screened_row own(in, found, hb_min(row, tile.rows - 1), tile.rows, margin);
    int count = 0, label = UNLABELLED;
    for (int group = 0; row < tile.rows && group < in.groups; group++) {
        const uint64_t bits = own.candidates(group);
        count += __popcll(bits);
        label = bits ? group * HB_GROUP + __ffsll(bits) - 1 : label;
    }
    const bool sure = count == 1 && own.assured >= own.needed && map.mode != HB_MAP_MEASURE;
    label = sure ? label : UNLABELLED;
    count = sure || !(own.needed < INFINITY) ? 0 : count;
    if (count) {
        prefetch(tile.points + row * map.cols);
    }
    const int end = running_sum(count), total = __shfl_sync(HB_ALL_LANES, end, HB_WARP - 1);
    double likelihood = 0;
    if (total <= min(MOST_LISTED, MOST_FOR_GROUP * in.groups)) {
        for (int group = 0, place = end - count; place < end; group++) {
            for (uint64_t bits = own.candidates(group); bits; bits &= bits - 1) {
                list[place++].pair = (group * HB_GROUP + __ffsll(bits) - 1) * HB_WARP + lane;
            }
        }
        __syncwarp();
        score_list(map, in, tile.points + (row - lane) * map.cols, list, total);
        __syncwarp();
        if (count) {
            const hb_choice choice = choose(map, in, own, tile.first + row, list + end - count);
            label = choice.top - margin >= own.needed ? choice.label : UNLABELLED;
            likelihood = label == UNLABELLED ? 0 : likelihood_of(choice);
        }
    }
    if (row < tile.rows) {
        tile.labels[row] = label;
    }
    if (map.mode == HB_MAP_MEASURE) {
        add_likelihood(likelihood, tile);
    }
}

} // namespace
} // namespace screened
