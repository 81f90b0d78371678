/* Scores in float32, in the direct form of kernels.h. A warp takes 32 rows against a group of clusters, each
 * lane 8 by 8 of them, so six loads feed 128 multiply-adds. */
#pragma once

#include "algos/dirichlet/cuda_draw.cuh"

namespace direct {

constexpr int SPAN = 8;            /* a lane's rows, its clusters, and the lanes in a team that shares rows */
constexpr int PITCH = HB_WARP + 4; /* floats between a stage's columns: 16-byte stores meet no conflict */
constexpr int STAGE_VALUES = HB_WARP * PITCH; /* a stage is a warp's shared memory for 32 columns */

static_assert(SPAN * SPAN == HB_GROUP, "a team holds one group's scores");

static __device__ __forceinline__ void load_span(const float *low, const float *high, float (&values)[SPAN]) {
    const float4 a = *(const float4 *)low, b = *(const float4 *)high;
    values[0] = a.x, values[1] = a.y, values[2] = a.z, values[3] = a.w;
    values[4] = b.x, values[5] = b.y, values[6] = b.z, values[7] = b.w;
}

/* Puts the columns from `first` on in the stage, column by column, in the frame's units. */
static __device__ __forceinline__ void stage_columns(const hb_map_arguments &map, const strip &own,
                                                     float *stage, int first) {
    const int column = min(first + own.lane, (int)map.cols - 1);
    const float unit = map.units[column], shift = map.shifts[column];
    strip rows = own;
    asm volatile(""
                 : "+r"(rows.rows)); /* or the compiler keeps all 32 rows' offsets, and spills the scores */
    __syncwarp();
#pragma unroll
    for (int r = 0; r < HB_WARP; r += 4) {
        float four[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            four[i] = fmaf(__ldg(rows.at(r + i, column, (int)map.cols)), unit, shift);
        }
        *(float4 *)(stage + own.lane * PITCH + r) = make_float4(four[0], four[1], four[2], four[3]);
    }
    __syncwarp();
}

/* scores[i][j] is for the team's row i and this lane's cluster j. */
static __device__ __forceinline__ void score(const hb_map_arguments &map, const strip &own, float *stage,
                                             int group, float (&scores)[SPAN][SPAN]) {
    const int member = own.lane % SPAN;
    const float *term = map.terms + group * map.cols * 2 * HB_GROUP + hb_term_place(member * SPAN);
    for (int first = 0; first < map.cols; first += HB_WARP) {
        if (group == 0 || map.cols > HB_WARP) {
            stage_columns(map, own, stage, first);
        }
        const float *staged = stage + own.lane / SPAN * SPAN;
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

/* The choice for the row with this lane's number. */
template <hb_map_mode MODE>
static __device__ __forceinline__ hb_choice choose(const hb_map_arguments &map, const strip &own,
                                                   float *stage) {
    hb_choice choice = {};
    for (int group = 0; group * HB_GROUP < map.clusters; group++) {
        float scores[SPAN][SPAN] = {};
        score(map, own, stage, group, scores);
        choice = choose_again<MODE>(map, own, group, choice, scores);
    }
    return choice;
}

} // namespace direct
