/* For clusters too tight for the expanded form. One product in bfloat16 rules out the clusters whose score is
 * surely below the floor of kernels.h, and the few that remain are scored in the direct form. Rows, columns
 * and clusters are shared among lanes as in cuda_expanded.cuh. */
#pragma once

#include "algos/dirichlet/cuda_expanded.cuh"

#include <cuda_bf16.h>

namespace screened {

using expanded::OCTETS;
using expanded::RUN;

#if __CUDA_ARCH__ >= 800
constexpr bool PRESENT = true;
#else
constexpr bool PRESENT = false;
#endif

constexpr int MOST_CANDIDATES = 6 * QUAD; /* of a quad's rows in a group. With more, scoring all is faster. */

struct model {
    /* For each group, chunk and octet of clusters, each lane's four coefficients: those of z in x and y, and
     * of z² in z and w. */
    uint4 *coefficients;
    float *allowances; /* a cluster is a candidate if this and the product add up to 0 or more */
    float4 *terms;     /* for each cluster and four columns, their slopes and then their offsets */
    float4 *origins;   /* a deviation is (x - origin)·slope + offset */
    int chunks;
};

static inline model model_in(void *scratch, const hb_map_arguments &map) {
    const int64_t padded = hb_round_up(map.clusters, HB_GROUP), width = hb_round_up(map.cols, HB_CHUNK);
    float *allowances = (float *)scratch, *coefficients = allowances + padded,
          *terms = coefficients + padded * width, *origins = terms + 2 * padded * width;
    return {(uint4 *)coefficients, allowances, (float4 *)terms, (float4 *)origins, (int)(width / HB_CHUNK)};
}

static __device__ __forceinline__ unsigned rounded(float a, float b) {
    const __nv_bfloat162 pair = __floats2bfloat162_rn(a, b);
    return reinterpret_cast<const unsigned &>(pair);
}

/* With deviations z·α + β, let Q be the sum of their squares, and B that of β². The product's terms add up to
 * at most Q + 4√(QB) + 3B in size, and each is off by 2^-7 of itself, or a little more after many additions.
 */
static __device__ __forceinline__ float allowance_of(double most_q, double b, int chunks) {
    const double error = (0x1.1p-7 + 0x1p-20 * chunks) * (most_q + 4 * sqrt(most_q * b) + 3 * b);
    return most_q >= 0 ? __double2float_ru(most_q + error - b) : -INFINITY;
}

/* A warp for each cluster, a lane to four columns at a time. */
static __global__ void prepare(const hb_map_arguments map, const model out) {
    const int64_t k = hb_thread_index() / HB_WARP;
    double constant = 0;
    for (int part = threadIdx.x % HB_WARP; part < out.chunks * QUAD; part += HB_WARP) {
        float linear[4], square[4], *terms = &out.terms[(k * out.chunks * QUAD + part) * 2].x;
        for (int i = 0, column = part * 4; i < 4; i++, column++) {
            const double2 deviation = expanded::deviation_of(map, k, column, 1e16);
            linear[i] = (float)(-2 * deviation.x * deviation.y);
            square[i] = (float)(-deviation.x * deviation.x);
            constant += deviation.y * deviation.y;
            const bool real = column < map.cols;
            terms[i] = real ? *hb_term_of(&map, k, column) * map.units[column] : 0;
            terms[4 + i] = real ? hb_term_of(&map, k, column)[HB_GROUP] : 0;
            if (k == 0) {
                (&out.origins[part].x)[i] = real ? -map.shifts[column] / map.units[column] : 0;
            }
        }
        out.coefficients[(k / HB_GROUP * out.chunks + part / QUAD) * OCTETS * HB_WARP +
                         expanded::entry_of(k, part)] = {
            rounded(linear[0], linear[1]), rounded(linear[2], linear[3]), rounded(square[0], square[1]),
            rounded(square[2], square[3])};
    }
    constant = hb_lane_sum(constant);
    if (threadIdx.x % HB_WARP == 0) {
        out.allowances[k] = allowance_of((double)map.biases[k] - map.floor, constant, out.chunks);
    }
}

/* As expanded::multiply. */
static __device__ __forceinline__ void multiply(float *first, float *second, const unsigned (&a)[4],
                                                unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(first[0]), "+f"(first[1]), "+f"(second[0]), "+f"(second[1])
        : "r"(a[0]), "r"(a[2]), "r"(a[1]), "r"(a[3]), "r"(b0), "r"(b1));
#endif
}

/* A bit for each of the quad's rows and this lane's clusters: the row's number times RUN, plus the cluster's.
 * All are set if a square might overflow. */
static __device__ __forceinline__ uint64_t find_candidates(const hb_map_arguments &map, const model &in,
                                                           feed &rows, int group) {
    float sums[QUAD][RUN], largest = 0;
    expanded::fill(sums, in.allowances + group * HB_GROUP);
    const uint4 *coefficients =
        in.coefficients + (int64_t)group * in.chunks * OCTETS * HB_WARP + threadIdx.x % HB_WARP;
#pragma unroll 1
    for (int chunk = 0; chunk < in.chunks; chunk++, coefficients += OCTETS * HB_WARP) {
        float z[QUAD][4];
        unsigned linear[2][4], square[2][4];
        rows.take(map, chunk, z);
#pragma unroll
        for (int i = 0; i < 2 * QUAD; i++) {
            const float a = z[i / 2][i % 2 * 2], b = z[i / 2][i % 2 * 2 + 1];
            linear[i / 4][i % 4] = rounded(a, b);
            square[i / 4][i % 4] = rounded(a * a, b * b);
            largest += a * a + b * b;
        }
#pragma unroll
        for (int octet = 0; octet < OCTETS; octet++) {
            const uint4 b = __ldg(coefficients + octet * HB_WARP);
#pragma unroll
            for (int pair = 0; pair < 2; pair++) {
                float *first = &sums[2 * pair][2 * octet], *second = &sums[2 * pair + 1][2 * octet];
                multiply(first, second, linear[pair], b.x, b.y);
                multiply(first, second, square[pair], b.z, b.w);
            }
        }
    }
    unsigned signs[2] = {};
#pragma unroll
    for (int i = QUAD * RUN - 1; i >= 0; i--) {
        signs[i / 32] = __funnelshift_l(__float_as_uint(sums[i / RUN][i % RUN]), signs[i / 32], 1);
    }
    return largest < 1e28f ? ~((uint64_t)signs[1] << 32 | signs[0]) : ~0ULL;
}

/* The direct form's score, by a quad. The whole warp must call it. */
static __device__ __forceinline__ float score(const hb_map_arguments &map, const model &in, const strip &own,
                                              int row, int k) {
    const int cols = (int)map.cols;
    const bool aligned = cols % 4 == 0 && (uintptr_t)own.values % sizeof(float4) == 0;
    const float *values = own.at(row, 0, cols);
    const float4 *terms = in.terms + (int64_t)k * in.chunks * QUAD * 2;
    float sum = 0;
#pragma unroll 3
    for (int part = own.lane % QUAD; part < in.chunks * QUAD; part += QUAD) {
        const auto value = [&](int i) { return __ldg(values + min(part * 4 + i, cols - 1)); };
        const float4 x = aligned ? __ldg((const float4 *)(values + min(part * 4, cols - 4)))
                                 : make_float4(value(0), value(1), value(2), value(3));
        const float4 origin = __ldg(in.origins + part), slope = __ldg(terms + 2 * part),
                     offset = __ldg(terms + 2 * part + 1);
        const float a = fmaf(x.x - origin.x, slope.x, offset.x), b = fmaf(x.y - origin.y, slope.y, offset.y),
                    c = fmaf(x.z - origin.z, slope.z, offset.z), d = fmaf(x.w - origin.w, slope.w, offset.w);
        sum += a * a + b * b + c * c + d * d;
    }
    return __ldg(map.biases + k) - fminf(hb_lane_sum<QUAD>(sum), HB_FARTHEST);
}

/* Each quad scores its lanes' candidates in turn. A quad that has none left scores a cluster in vain. */
static __device__ __forceinline__ void score_candidates(const hb_map_arguments &map, const model &in,
                                                        const strip &own, int group, uint64_t candidates,
                                                        float (&scores)[QUAD][RUN]) {
    const int first_lane = own.lane / QUAD * QUAD;
    for (unsigned waiting; (waiting = __ballot_sync(HB_ALL_LANES, candidates != 0));) {
        const int member = max(__ffs(waiting >> first_lane & 15) - 1, 0);
        const int own_bit = __ffsll(candidates) - 1,
                  bit = max(__shfl_sync(HB_ALL_LANES, own_bit, member, QUAD), 0);
        const float exact =
            score(map, in, own, first_lane + bit / RUN, group * HB_GROUP + member * RUN + bit % RUN);
        const int taken = own.lane % QUAD == member ? own_bit : -1;
        candidates &= candidates - (taken >= 0);
#pragma unroll
        for (int i = 0; i < QUAD * RUN; i++) {
            scores[i / RUN][i % RUN] = i == taken ? exact : scores[i / RUN][i % RUN];
        }
    }
}

/* Chooses for the row with this lane's number. False if a cluster that was ruled out could have mattered, or
 * if the strip has too many candidates. `next` is for feed::skip_to. */
template <hb_map_mode MODE>
static __device__ __forceinline__ bool choose(const hb_map_arguments &map, const model &in, const strip &own,
                                              feed &rows, int next, hb_choice *choice) {
    *choice = {-HB_FARTHEST, 0, 0};
    for (int group = 0; group * HB_GROUP < map.clusters; group++) {
        const uint64_t candidates = find_candidates(map, in, rows, group);
        if (__any_sync(HB_ALL_LANES, hb_lane_sum<QUAD>(__popcll(candidates)) > MOST_CANDIDATES)) {
            rows.skip_to(map, next);
            return false;
        }
        if (!__any_sync(HB_ALL_LANES, candidates != 0)) {
            continue;
        }
        float scores[QUAD][RUN];
#pragma unroll
        for (int i = 0; i < QUAD * RUN; i++) {
            scores[i / RUN][i % RUN] = -HB_FARTHEST;
        }
        score_candidates(map, in, own, group, candidates, scores);
        *choice = choose_again<MODE>(map, own, group, *choice, scores);
    }
    return choice->top >= map.floor + HB_FLOOR_MARGIN;
}

} // namespace screened
