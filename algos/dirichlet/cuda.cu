/* Draws the rows' labels. It is fast because no score leaves the registers: a warp takes 32 rows against 64
 * clusters, each lane 8 by 8 of them, so six loads feed 128 multiply-adds. The eight lanes that share a row
 * draw its label by shuffles. Warps never wait for each other, so one's loads hide behind another's
 * arithmetic. */
#include "algos/cuda_tools.cuh"
#include "algos/dirichlet/kernels.h"

namespace {

constexpr int SPAN = 8; /* a lane's rows, its clusters, and the lanes in a team that shares rows */
constexpr int WARPS = HB_BLOCK / HB_WARP, BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr int PITCH = HB_WARP + 4; /* floats between a stage's columns: 16-byte stores meet no conflict */

static_assert(SPAN * SPAN == HB_GROUP, "a team holds one group's scores");

/* A warp's rows. A short strip repeats its last row. */
struct strip {
    const float *values;
    int rows;
    float *stage; /* shared memory for 32 of their columns */
    int lane;
};

__device__ __forceinline__ void load_span(const float *low, const float *high, float (&values)[SPAN]) {
    const float4 a = *(const float4 *)low, b = *(const float4 *)high;
    values[0] = a.x, values[1] = a.y, values[2] = a.z, values[3] = a.w;
    values[4] = b.x, values[5] = b.y, values[6] = b.z, values[7] = b.w;
}

/* Puts the columns from `first` on in the stage, column by column, in the frame's units. */
__device__ __forceinline__ void stage_columns(const hb_map_arguments &map, const strip &own, int64_t first) {
    const int64_t column = hb_min(first + own.lane, map.cols - 1);
    const float unit = map.units[column], shift = map.shifts[column];
    const float *value = own.values + column;
    __syncwarp();
#pragma unroll
    for (int r = 0; r < HB_WARP; r += 4) {
        float four[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            four[i] = fmaf(__ldg(value), unit, shift);
            value += r + i + 1 < own.rows ? map.cols : 0;
        }
        *(float4 *)(own.stage + own.lane * PITCH + r) = make_float4(four[0], four[1], four[2], four[3]);
    }
    __syncwarp();
}

/* scores[i][j] is for the team's row i and this lane's cluster j. */
__device__ __forceinline__ void score(const hb_map_arguments &map, const strip &own, int group,
                                      float (&scores)[SPAN][SPAN]) {
    const int member = own.lane % SPAN;
    const float *term = map.terms + group * map.cols * 2 * HB_GROUP + hb_term_place(member * SPAN);
    for (int64_t first = 0; first < map.cols; first += HB_WARP) {
        if (group == 0 || map.cols > HB_WARP) {
            stage_columns(map, own, first);
        }
        const float *staged = own.stage + own.lane / SPAN * SPAN;
        const int count = (int)hb_min(HB_WARP, map.cols - first);
#pragma unroll 4
        for (int c = 0; c < count; c++, term += 2 * HB_GROUP, staged += PITCH) {
            float values[SPAN], slopes[SPAN], offsets[SPAN];
            load_span(staged, staged + 4, values);
            load_span(term, term + hb_term_place(4), slopes);
            load_span(term + HB_GROUP, term + HB_GROUP + hb_term_place(4), offsets);
#pragma unroll
            for (int j = 0; j < SPAN; j++) {
#pragma unroll
                for (int i = 0; i < SPAN; i++) {
                    const float deviation = fmaf(values[i], slopes[j], offsets[j]);
                    scores[i][j] = fmaf(deviation, deviation, scores[i][j]);
                }
            }
        }
    }
    float biases[SPAN];
    const float *bias = map.biases + group * HB_GROUP + member * SPAN;
    load_span(bias, bias + 4, biases);
#pragma unroll
    for (int i = 0; i < SPAN; i++) {
#pragma unroll
        for (int j = 0; j < SPAN; j++) {
            scores[i][j] = biases[j] - fminf(scores[i][j], HB_FARTHEST);
        }
    }
}

/* exp2f without its care for results below 2^-126, which no draw can reach. */
__device__ __forceinline__ float power_of_two(float x) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}

/* A team's choice for one row within one group, in all its lanes. */
template <hb_map_mode MODE>
__device__ __forceinline__ hb_choice pick(const float (&scores)[SPAN], float uniform, int lane) {
    const int member = lane % SPAN;
    float top = scores[0];
#pragma unroll
    for (int j = 1; j < SPAN; j++) {
        top = fmaxf(top, scores[j]);
    }
#pragma unroll
    for (int distance = 1; distance < SPAN; distance *= 2) {
        top = fmaxf(top, __shfl_xor_sync(HB_ALL_LANES, top, distance));
    }
    float running[SPAN], own = 0;
#pragma unroll
    for (int j = 0; j < SPAN; j++) {
        running[j] = own += power_of_two(scores[j] - top);
    }
    float through = own;
#pragma unroll
    for (int distance = 1; distance < SPAN; distance *= 2) {
        const float earlier = __shfl_up_sync(HB_ALL_LANES, through, distance, SPAN);
        through += member >= distance ? earlier : 0;
    }
    const float mass = __shfl_sync(HB_ALL_LANES, through, SPAN - 1, SPAN);
    const float before = __shfl_up_sync(HB_ALL_LANES, through, 1, SPAN);

    /* Lanes round their sums differently, so the draw goes to the last lane with any mass that starts at or
     * before the target, and stays inside that lane's part. It never lands on an impossible cluster. */
    const float target = uniform * mass - (member ? before : 0);
    const float within = fminf(fmaxf(target, own * 0x1p-24f), own * (1 - 0x1p-23f));
    int label = 0;
#pragma unroll
    for (int j = SPAN - 1; j >= 0; j--) {
        label = (MODE == HB_MAP_BEST ? scores[j] == top : running[j] > within) ? j : label;
    }
    bool candidate = own > 0x1p-30f && target >= 0;
    if (MODE == HB_MAP_BEST) {
        candidate = false;
#pragma unroll
        for (int j = 0; j < SPAN; j++) {
            candidate |= scores[j] == top;
        }
    }
    const unsigned candidates = __ballot_sync(HB_ALL_LANES, candidate) >> (lane - member) & 0xff;
    const int winner = MODE == HB_MAP_BEST ? __ffs(candidates) - 1 : 31 - __clz(candidates);
    return {top, mass, winner * SPAN + __shfl_sync(HB_ALL_LANES, label, winner, SPAN)};
}

/* The choice for the row with this lane's number. */
template <hb_map_mode MODE>
__device__ __forceinline__ hb_choice choose(const hb_map_arguments &map, const strip &own, int64_t row) {
    hb_choice choice = {};
    for (int group = 0; group * HB_GROUP < map.clusters; group++) {
        float scores[SPAN][SPAN] = {};
        score(map, own, group, scores);
        const hb_row_draw draw = hb_draw_for_row(map.seed, map.sweep, row, group);
        hb_choice picked = {};
#pragma unroll
        for (int i = 0; i < SPAN; i++) {
            const hb_choice teams =
                pick<MODE>(scores[i], __shfl_sync(HB_ALL_LANES, draw.within, i, SPAN), own.lane);
            picked = own.lane % SPAN == i ? teams : picked;
        }
        picked.label += group * HB_GROUP;
        choice = group ? hb_choose(choice, picked, MODE, draw.takeover) : picked;
    }
    return choice;
}

/* Starts a row of the warp's next strip on its way from memory. */
__device__ __forceinline__ void prefetch(const float *points, int64_t rows, int64_t cols, int64_t row) {
    if (row < rows) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(points + row * cols));
    }
}

template <hb_map_mode MODE>
__global__ void __launch_bounds__(HB_BLOCK, BLOCKS_PER_MULTIPROCESSOR)
    map_rows(const hb_map_arguments map, const float *points, int64_t first, int64_t rows, int32_t *labels,
             double *fold) {
    alignas(16) __shared__ float stages[WARPS][HB_WARP * PITCH];
    const int lane = threadIdx.x % HB_WARP;
    double likelihood = 0;
    for (int64_t begin = hb_thread_index() - lane; begin < rows; begin += hb_thread_count()) {
        const strip own = {points + begin * map.cols, (int)hb_min(HB_WARP, rows - begin),
                           stages[threadIdx.x / HB_WARP], lane};
        prefetch(points, rows, map.cols, begin + hb_thread_count() + lane);
        const hb_choice choice = choose<MODE>(map, own, first + begin + lane);
        if (MODE == HB_MAP_MEASURE) {
            likelihood += lane < own.rows ? (double)choice.top + log2f(choice.mass) : 0;
        } else if (lane < own.rows) {
            labels[begin + lane] = choice.label;
        }
    }
    if (MODE == HB_MAP_MEASURE) {
        likelihood = hb_lane_sum(likelihood);
        if (lane == 0) {
            atomicAdd(fold, likelihood);
        }
    }
}

} // namespace

hb_status hb_dirichlet_map_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_map_arguments &map = *(const hb_map_arguments *)arguments;
    const auto kernel = map.mode == HB_MAP_DRAW   ? map_rows<HB_MAP_DRAW>
                        : map.mode == HB_MAP_BEST ? map_rows<HB_MAP_BEST>
                                                  : map_rows<HB_MAP_MEASURE>;
    const unsigned blocks = (unsigned)hb_min(hb_divide_up(tile->rows, HB_BLOCK),
                                             BLOCKS_PER_MULTIPROCESSOR * tile->cuda->multiprocessors);
    kernel<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(
        map, (const float *)tile->views[HB_MAP_POINTS].data, tile->first, tile->rows,
        (int32_t *)tile->views[HB_MAP_LABELS].data, (double *)tile->folds[0]);
    if (map.mode != HB_MAP_MEASURE) {
        hb_dirichlet_tally_on_cuda(tile, &map);
    }
    return HB_OK;
}
