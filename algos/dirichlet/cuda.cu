/* The map step as one kernel. It is fast because no score leaves the registers: a warp takes 32 rows against
 * 64 clusters, each lane 8 by 8 of them, so six loads feed 128 multiply-adds. The eight lanes that share a
 * row draw its label by shuffles. The warp then adds up its rows of equal label before it touches the block's
 * tallies. Warps never wait for each other, so one's loads and atomics hide behind another's arithmetic. */
#include "algos/cuda_tools.cuh"
#include "algos/dirichlet/kernels.h"

namespace {

constexpr int SPAN = 8; /* a lane's rows, its clusters, and the lanes in a team that shares rows */
constexpr int WARPS = HB_BLOCK / HB_WARP, BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr int PITCH = HB_WARP + 4; /* floats between a stage's columns: 16-byte stores meet no conflict */
constexpr int STAGE_FLOATS = HB_WARP * PITCH, STAGES_BYTES = WARPS * STAGE_FLOATS * sizeof(float);
constexpr int MOST_SHARED_BYTES = 104 << 10; /* two blocks still leave the model some cache */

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

/* A lane takes a column, and reads back only what it staged itself. */
__device__ __forceinline__ void tally(const hb_map_arguments &map, const strip &own, int label,
                                      double *tallies) {
    const int64_t cols = map.cols, width = hb_tally_width(cols);
    const unsigned present = HB_ALL_LANES >> (HB_WARP - own.rows);
    const unsigned fellows = __match_any_sync(HB_ALL_LANES, label) & present;
    const bool leads = own.lane == __ffs(fellows) - 1;
    const unsigned leaders = __ballot_sync(HB_ALL_LANES, leads);
    if (leads) {
        atomicAdd(tallies + label * width + 2 * cols, (double)__popc(fellows));
    }
    __syncwarp();
    for (int64_t first = 0; first < cols; first += HB_WARP) {
        const int64_t column = hb_min(first + own.lane, cols - 1);
        const float *value = own.values + column;
#pragma unroll
        for (int r = 0; r < HB_WARP; r++) {
            own.stage[r * HB_WARP + own.lane] = __ldg(value);
            value += r + 1 < own.rows ? cols : 0;
        }
        for (unsigned waiting = leaders; waiting; waiting &= waiting - 1) {
            const int leader = __ffs(waiting) - 1, cluster = __shfl_sync(HB_ALL_LANES, label, leader);
            const double centre = __ldg(map.centres + cluster * cols + column);
            double sum = 0, squares = 0;
            for (unsigned rows = __shfl_sync(HB_ALL_LANES, fellows, leader); rows; rows &= rows - 1) {
                const double difference = own.stage[(__ffs(rows) - 1) * HB_WARP + own.lane] - centre;
                sum += difference;
                squares += difference * difference;
            }
            if (first + own.lane < cols) {
                atomicAdd(tallies + cluster * width + column, sum);
                atomicAdd(tallies + cluster * width + cols + column, squares);
            }
        }
    }
}

/* A block keeps `cached` tallies in shared memory: all of them, or none where they would not fit. */
template <hb_map_mode MODE>
__global__ void __launch_bounds__(HB_BLOCK, BLOCKS_PER_MULTIPROCESSOR)
    map_rows(const hb_map_arguments map, const float *points, int64_t first, int64_t rows, int32_t *labels,
             double *fold, int cached) {
    extern __shared__ float4 shared[];
    double *cache = (double *)((char *)shared + STAGES_BYTES);
    for (int i = threadIdx.x; i < cached; i += HB_BLOCK) {
        cache[i] = 0;
    }
    __syncthreads();
    const int lane = threadIdx.x % HB_WARP;
    double likelihood = 0;
    for (int64_t begin = hb_thread_index() - lane; begin < rows; begin += hb_thread_count()) {
        const strip own = {points + begin * map.cols, (int)hb_min(HB_WARP, rows - begin),
                           (float *)shared + threadIdx.x / HB_WARP * STAGE_FLOATS, lane};
        const hb_choice choice = choose<MODE>(map, own, first + begin + lane);
        if (MODE == HB_MAP_MEASURE) {
            likelihood += lane < own.rows ? (double)choice.top + log2f(choice.mass) : 0;
            continue;
        }
        if (lane < own.rows) {
            labels[begin + lane] = choice.label;
        }
        if (cached) { /* two calls, so that each knows which memory its atomics are in */
            tally(map, own, choice.label, cache);
        } else {
            tally(map, own, choice.label, fold);
        }
    }
    if (MODE == HB_MAP_MEASURE) {
        likelihood = hb_lane_sum(likelihood);
        if (lane == 0) {
            atomicAdd(fold, likelihood);
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < cached; i += HB_BLOCK) {
        if (cache[i] != 0) {
            atomicAdd(fold + i, cache[i]);
        }
    }
}

} // namespace

hb_status hb_dirichlet_map_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_map_arguments &map = *(const hb_map_arguments *)arguments;
    const auto kernel = map.mode == HB_MAP_DRAW   ? map_rows<HB_MAP_DRAW>
                        : map.mode == HB_MAP_BEST ? map_rows<HB_MAP_BEST>
                                                  : map_rows<HB_MAP_MEASURE>;
    const int64_t tallies = map.mode == HB_MAP_MEASURE ? 0 : map.clusters * hb_tally_width(map.cols);
    const int64_t room = hb_min(MOST_SHARED_BYTES, tile->cuda->shared_bytes) - STAGES_BYTES;
    const int cached = tallies * (int64_t)sizeof(double) <= room ? (int)tallies : 0;
    const int bytes = STAGES_BYTES + cached * (int)sizeof(double);
    const unsigned blocks = (unsigned)hb_min(hb_divide_up(tile->rows, HB_BLOCK),
                                             BLOCKS_PER_MULTIPROCESSOR * tile->cuda->multiprocessors);
    HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    kernel<<<blocks, HB_BLOCK, bytes, tile->cuda->stream>>>(
        map, (const float *)tile->views[HB_MAP_POINTS].data, tile->first, tile->rows,
        (int32_t *)tile->views[HB_MAP_LABELS].data, (double *)tile->folds[0], cached);
    return HB_OK;
}
