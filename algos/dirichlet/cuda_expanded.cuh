/* Scores on tensor cores, in the expanded form of kernels.h: [z z²] times a matrix of coefficients.
 *
 * Every factor is split into a float16 and a float16 remainder, and three products of those parts keep 22
 * bits. A warp takes 32 rows against a group of clusters, 16 columns at a time. The order of rows, columns
 * and clusters within an instruction is free, so each quad of lanes takes four consecutive rows, and each of
 * its lanes four consecutive columns and 16 consecutive clusters. */
#pragma once

#include "algos/cuda_volta.cuh"
#include "algos/dirichlet/cuda_feed.cuh"
#include "algos/dirichlet/cuda_hopper.cuh"

#include <cuda_fp16.h>

namespace expanded {

constexpr int RUN = HB_GROUP / QUAD, OCTETS = HB_GROUP / 8;
enum { LINEAR, SQUARE, POWERS };

struct model {
    /* For each group, chunk, power and octet of clusters, each lane's four coefficients: as float16 in x and
     * y, and their remainders in z and w. */
    uint4 *coefficients;
    float *biases;
    int chunks;
    unsigned held; /* where hopper::hold has put the coefficients in shared memory */
};

static inline model model_in(void *scratch, const hb_map_arguments &map) {
    float *biases = (float *)scratch;
    return {(uint4 *)(biases + hb_round_up(map.clusters, HB_GROUP)), biases,
            (int)hb_divide_up(map.cols, HB_CHUNK), 0};
}

static __device__ __forceinline__ void split(float a, float b, unsigned *high, unsigned *low) {
    const __half2 rounded = __floats2half2_rn(a, b),
                  rest = __floats2half2_rn(a - __low2float(rounded), b - __high2float(rounded));
    *high = reinterpret_cast<const unsigned &>(rounded);
    *low = reinterpret_cast<const unsigned &>(rest);
}

/* A deviation is z·α + β. A β beyond `farthest` is cut to that, which must leave no chance to any row that is
 * served. */
static __device__ __forceinline__ double2 deviation_of(const hb_map_arguments &map, int64_t k, int64_t column,
                                                       double farthest) {
    if (k >= map.clusters || column >= map.cols) {
        return {0, 0};
    }
    const float *term = hb_term_of(&map, k, column);
    const double slope = term[0] * (double)map.units[column],
                 offset = slope * map.middles[column] + (double)term[0] * map.shifts[column] + term[HB_GROUP];
    return {slope / map.gains[column], fmin(fmax(offset, -farthest), farthest)};
}

/* Where a cluster's coefficients for a part of four columns are, among those of their group and chunk. */
static __device__ __forceinline__ int entry_of(int64_t k, int part) {
    const int member = k % HB_GROUP, octet = member % RUN / 2, place = member / RUN * 2 + member % 2;
    return octet * HB_WARP + place * QUAD + part % QUAD;
}

/* A warp for each cluster, a lane to four columns at a time. */
static __global__ void prepare(const hb_map_arguments map, const model out) {
    const int64_t k = hb_thread_index() / HB_WARP;
    double constant = 0;
    for (int part = threadIdx.x % HB_WARP; part < out.chunks * QUAD; part += HB_WARP) {
        float values[POWERS][4];
        for (int i = 0; i < 4; i++) {
            const double2 deviation = deviation_of(map, k, part * 4 + i, 2e4); /* for float16 */
            values[LINEAR][i] = (float)(-2 * deviation.x * deviation.y);
            values[SQUARE][i] = (float)(-deviation.x * deviation.x);
            constant += deviation.y * deviation.y;
        }
        for (int power = 0; power < POWERS; power++) {
            uint4 parts;
            split(values[power][0], values[power][1], &parts.x, &parts.z);
            split(values[power][2], values[power][3], &parts.y, &parts.w);
            const int64_t step = (k / HB_GROUP * out.chunks + part / QUAD) * POWERS + power;
            out.coefficients[step * OCTETS * HB_WARP + entry_of(k, part)] = parts;
        }
    }
    constant = hb_lane_sum(constant);
    if (threadIdx.x % HB_WARP == 0) {
        out.biases[k] = (float)(map.biases[k] - constant);
    }
}

/* Adds to two rows' scores for two clusters. `a` holds the first row's two pairs of values, then the
 * second's.
 */
static __device__ __forceinline__ void multiply(float *first, float *second, const unsigned (&a)[4],
                                                unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(first[0]), "+f"(first[1]), "+f"(second[0]), "+f"(second[1])
        : "r"(a[0]), "r"(a[2]), "r"(a[1]), "r"(a[3]), "r"(b0), "r"(b1));
#elif __CUDA_ARCH__ < 750
    hb_volta_multiply(first, second, a[0], a[2], b0);
    hb_volta_multiply(first, second, a[1], a[3], b1);
#else
    for (int half = 0; half < 2; half++) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+f"(first[0]), "+f"(first[1]), "+f"(second[0]), "+f"(second[1])
            : "r"(a[half]), "r"(a[2 + half]), "r"(half ? b1 : b0));
    }
#endif
}

/* Starts every row's sums at their clusters' values. */
static __device__ __forceinline__ void fill(float (&scores)[QUAD][RUN], const float *biases) {
#pragma unroll
    for (int j = 0; j < RUN; j += 4) {
        const float4 bias = __ldg((const float4 *)(biases + threadIdx.x % QUAD * RUN + j));
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            scores[i][j] = bias.x, scores[i][j + 1] = bias.y;
            scores[i][j + 2] = bias.z, scores[i][j + 3] = bias.w;
        }
    }
}

/* `step` counts the model's groups, chunks and powers. */
template <bool HELD>
static __device__ __forceinline__ void add_power(const float (&values)[QUAD][4], const model &in, int step,
                                                 float (&scores)[QUAD][RUN]) {
    unsigned high[2][4], low[2][4];
#pragma unroll
    for (int i = 0; i < 2 * QUAD; i++) {
        split(values[i / 2][i % 2 * 2], values[i / 2][i % 2 * 2 + 1], &high[i / 4][i % 4],
              &low[i / 4][i % 4]);
    }
    if constexpr (HELD) {
        hopper::start_products(high, low, in.held + step * 2 * hopper::MATRIX_BYTES, scores);
        return;
    }
    const uint4 *coefficients = in.coefficients + (int64_t)step * OCTETS * HB_WARP + threadIdx.x % HB_WARP;
#pragma unroll
    for (int octet = 0; octet < OCTETS; octet++) {
        const uint4 b = __ldg(coefficients + octet * HB_WARP);
#pragma unroll
        for (int pair = 0; pair < 2; pair++) {
            float *first = &scores[2 * pair][2 * octet], *second = &scores[2 * pair + 1][2 * octet];
            multiply(first, second, low[pair], b.x, b.y);
            multiply(first, second, high[pair], b.z, b.w);
            multiply(first, second, high[pair], b.x, b.y);
        }
    }
}

/* Draws for the row with this lane's number. False if the row is beyond the bound. */
template <bool HELD>
static __device__ __forceinline__ bool draw(const hb_map_arguments &map, const model &in, const strip &own,
                                            feed &rows, hb_choice *choice) {
    const int member = own.lane % QUAD;
    float length = 0;
    for (int group = 0, step = 0; group * HB_GROUP < map.clusters; group++) {
        float scores[QUAD][RUN], lengths[QUAD] = {};
        fill(scores, in.biases + group * HB_GROUP);
        if constexpr (HELD) {
            hopper::pin(scores);
        }
#pragma unroll 1
        for (int chunk = 0; chunk < in.chunks; chunk++, step += POWERS) {
            float z[QUAD][4];
            rows.take(map, chunk, z);
            add_power<HELD>(z, in, step + LINEAR, scores);
#pragma unroll
            for (int i = 0; i < QUAD * 4; i++) {
                z[i / 4][i % 4] *= z[i / 4][i % 4];
                lengths[i / 4] += z[i / 4][i % 4];
            }
            add_power<HELD>(z, in, step + SQUARE, scores);
            if constexpr (HELD) {
                hopper::await_products(scores);
            }
        }
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            const float sum = hb_lane_sum<QUAD>(lengths[i]);
            length = member == i ? sum : length;
        }
        *choice = choose_again<HB_MAP_DRAW>(map, own, group, *choice, scores);
    }
    return length + fabsf(choice->top) <= hb_expansion_bound(map.cols);
}

} // namespace expanded
