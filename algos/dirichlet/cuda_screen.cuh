/* The screened form's first kernel. One product in bfloat16 bounds every score from both sides, and leaves
 * each row its candidates: the clusters that may come within a margin of its highest score.
 *
 * A block takes a span of one or two groups, whose coefficients pass through shared memory a chunk at a time.
 * A warp takes 16 rows, a quad of lanes two of them, and each of its lanes four consecutive columns and 16
 * consecutive clusters of each group. */
#pragma once

#include "algos/dirichlet/cuda_expanded.cuh"

#include <cuda_bf16.h>

namespace screened {
namespace {

using expanded::OCTETS;
using expanded::POWERS;
using expanded::RUN;

constexpr int ROWS = HB_BLOCK / QUAD * 2, STAGES = 4;
constexpr int MATRIX_WORDS = hopper::MATRIX_BYTES / 4;

struct model {
    unsigned *coefficients; /* for each group, chunk and power, a matrix as in cuda_hopper.cuh */
    float *uppers, *lowers; /* a score's bounds are these plus a multiple of the product */
    float *terms;           /* for each cluster, whole chunks of slopes and then of offsets */
    float *origins;         /* a deviation is (x - origin)·slope + offset */
    int chunks, groups, spans;
    float error; /* of a product's terms, each as a share of itself */
};

/* Of a row's scores in one span. */
struct alignas(16) bounds {
    float lower, upper; /* of the highest */
    float threshold;    /* every cluster but the candidates scores less */
};

/* What the screen finds, for all rows of one span or group after another. */
struct findings {
    bounds *bounded;
    uint64_t *candidates; /* a bit for each of the group's clusters */
};

inline model model_in(void *scratch, const hb_map_arguments &map) {
    const int64_t padded = hb_round_up(map.clusters, HB_GROUP), width = hb_round_up(map.cols, HB_CHUNK);
    float *uppers = (float *)scratch, *lowers = uppers + padded, *coefficients = lowers + padded,
          *terms = coefficients + padded * width;
    const int chunks = (int)(width / HB_CHUNK), groups = (int)(padded / HB_GROUP);
    return {(unsigned *)coefficients,
            uppers,
            lowers,
            terms,
            terms + 2 * padded * width,
            chunks,
            groups,
            (int)hb_divide_up(groups, HB_SPAN_GROUPS),
            0x1.1p-7f + 0x1p-20f * (float)chunks};
}

__device__ __forceinline__ float margin_of(hb_map_mode mode) {
    return mode == HB_MAP_BEST ? 1 : HB_FLOOR_MARGIN;
}

__device__ __forceinline__ unsigned rounded(float a, float b) {
    const __nv_bfloat162 pair = __floats2bfloat162_rn(a, b);
    return reinterpret_cast<const unsigned &>(pair);
}

/* A block for each cluster, and a thread to two columns at a time.
 *
 * With deviations z·α + β, let Q be the sum of their squares, and B that of β². The product is B - Q, and its
 * terms add up to at most Q + 4√(QB) + 3B in size, which is at most 3Q + 5B. */
__global__ void prepare(const hb_map_arguments map, const model out) {
    const int k = blockIdx.x, width = out.chunks * HB_CHUNK;
    double constant = 0;
    for (int first = 2 * threadIdx.x; first < width; first += 2 * HB_BLOCK) {
        float linear[2], square[2], *terms = out.terms + (int64_t)k * 2 * width;
        for (int i = 0, column = first; i < 2; i++, column++) {
            const double2 deviation = expanded::deviation_of(map, k, column, 1e16);
            linear[i] = (float)(-2 * deviation.x * deviation.y);
            square[i] = (float)(-deviation.x * deviation.x);
            constant += deviation.y * deviation.y;
            const bool real = column < map.cols;
            terms[column] = real ? *hb_term_of(&map, k, column) * map.units[column] : 0;
            terms[width + column] = real ? hb_term_of(&map, k, column)[HB_GROUP] : 0;
            if (k == 0) {
                out.origins[column] = real ? -map.shifts[column] / map.units[column] : 0;
            }
        }
        const int entry = expanded::entry_of(k, first / 4);
        unsigned *word = out.coefficients +
                         ((int64_t)(k / HB_GROUP) * out.chunks + first / HB_CHUNK) * POWERS * MATRIX_WORDS +
                         (entry / HB_WARP * 2 + first / 2 % 2) * HB_WARP + entry % HB_WARP;
        word[0] = rounded(linear[0], linear[1]);
        word[MATRIX_WORDS] = rounded(square[0], square[1]);
    }
    constant = hb_block_sum(constant);
    if (threadIdx.x == 0) {
        const double error = out.error;
        out.uppers[k] = __double2float_ru(map.biases[k] - constant * (1 - 5 * error) / (1 + 3 * error));
        out.lowers[k] = __double2float_rd(map.biases[k] - constant * (1 + 5 * error) / (1 - 3 * error));
    }
}

/* One chunk. A thread reads only those values that it copied itself. */
template <int GROUPS>
struct stage {
    uint4 coefficients[GROUPS][HB_BLOCK];
    float4 values[2][HB_BLOCK];
};

template <int GROUPS>
struct pipeline {
    stage<GROUPS> stages[STAGES];
    uint64_t arrivals[STAGES]; /* on Hopper, barriers that tell when a stage's coefficients have come */
};

#if __CUDA_ARCH__ >= 800

/* A thread's two rows, and the span's first group. */
struct source {
    const float *rows[2];
    int group;
    int width; /* the most values that are aligned for one copy */
};

/* Columns past the end repeat the last. */
template <typename piece>
__device__ __forceinline__ void request_values(const source &from, int cols, int chunk,
                                               float4 (&to)[2][HB_BLOCK]) {
    constexpr int WIDTH = sizeof(piece) / sizeof(float);
#pragma unroll
    for (int i = 0; i < 2 * 4; i += WIDTH) {
        const int column = min(chunk * HB_CHUNK + (int)threadIdx.x % QUAD * 4 + i % 4, cols - WIDTH);
        start_copy((piece *)(&to[i / 4][threadIdx.x].x + i % 4), from.rows[i / 4] + column);
    }
}

/* Groups past the end repeat the last. */
template <int GROUPS>
__device__ __forceinline__ void request(const model &in, const source &from, int cols, int chunk,
                                        pipeline<GROUPS> &pipe) {
    stage<GROUPS> &to = pipe.stages[chunk % STAGES];
    if (chunk < in.chunks) {
        if (from.width == 4) {
            request_values<float4>(from, cols, chunk, to.values);
        } else if (from.width == 2) {
            request_values<float2>(from, cols, chunk, to.values);
        } else {
            request_values<float>(from, cols, chunk, to.values);
        }
#pragma unroll
        for (int g = 0; g < GROUPS; g++) {
            const int64_t step = min(from.group + g, in.groups - 1) * in.chunks + chunk;
            const uint4 *matrices = (const uint4 *)in.coefficients + step * HB_BLOCK;
            if constexpr (!hopper::PRESENT) {
                start_copy(&to.coefficients[g][threadIdx.x], (const float *)(matrices + threadIdx.x));
            } else if (threadIdx.x == 0) {
                hopper::fetch(to.coefficients[g], matrices, sizeof to.coefficients[g],
                              pipe.arrivals + chunk % STAGES);
            }
        }
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* For each power, the first row's two pairs of values and then the second's. */
struct factors {
    unsigned pairs[POWERS][4];
};

/* Adds the squares to `lengths`. */
__device__ __forceinline__ factors factors_of(const hb_map_arguments &map, int chunk,
                                              const float4 (&values)[2][HB_BLOCK], float (&lengths)[2]) {
    const int first = chunk * HB_CHUNK + threadIdx.x % QUAD * 4;
    const float4 middle = __ldg((const float4 *)(map.middles + first)),
                 gain = __ldg((const float4 *)(map.gains + first));
    feed::await<STAGES - 2>();
    factors made;
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const float4 x = values[i][threadIdx.x];
        const float a = (x.x - middle.x) * gain.x, b = (x.y - middle.y) * gain.y,
                    c = (x.z - middle.z) * gain.z, d = (x.w - middle.w) * gain.w;
        made.pairs[expanded::LINEAR][2 * i] = rounded(a, b);
        made.pairs[expanded::LINEAR][2 * i + 1] = rounded(c, d);
        made.pairs[expanded::SQUARE][2 * i] = rounded(a * a, b * b);
        made.pairs[expanded::SQUARE][2 * i + 1] = rounded(c * c, d * d);
        lengths[i] += a * a + b * b + c * c + d * d;
    }
    return made;
}

/* On Hopper, nothing may come between the products and the wait for them: the compiler would give it the
 * registers of `left`, which they are still reading. */
template <int GROUPS>
__device__ __forceinline__ void add_products(factors &left, const stage<GROUPS> &right,
                                             float (&sums)[2 * GROUPS][RUN]) {
    if constexpr (hopper::PRESENT) {
        hopper::begin(left.pairs);
    }
#pragma unroll
    for (int i = 0; i < POWERS * GROUPS; i++) {
        const unsigned(&a)[4] = left.pairs[i / GROUPS];
        const unsigned *matrix = (const unsigned *)right.coefficients[i % GROUPS] + i / GROUPS * MATRIX_WORDS;
        float(&first)[RUN] = sums[i % GROUPS * 2], (&second)[RUN] = sums[i % GROUPS * 2 + 1];
        if constexpr (hopper::PRESENT) {
            hopper::multiply<hopper::BFLOAT16>(first, second, a, hopper::address_of(matrix));
        } else {
#pragma unroll
            for (int j = 0; j < RUN; j += 2) {
                const unsigned *b = matrix + j * HB_WARP + threadIdx.x % HB_WARP;
                asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
                    "{%8,%9}, "
                    "{%0,%1,%2,%3};"
                    : "+f"(first[j]), "+f"(first[j + 1]), "+f"(second[j]), "+f"(second[j + 1])
                    : "r"(a[0]), "r"(a[2]), "r"(a[1]), "r"(a[3]), "r"(b[0]), "r"(b[HB_WARP]));
            }
        }
    }
    if constexpr (hopper::PRESENT) {
        hopper::commit();
        hopper::await_products(sums);
    }
}

template <int GROUPS>
__device__ __forceinline__ void multiply(const hb_map_arguments &map, const model &in, const source &from,
                                         pipeline<GROUPS> &pipe, float (&sums)[2 * GROUPS][RUN],
                                         float (&lengths)[2]) {
    if constexpr (hopper::PRESENT) {
        hopper::open_barriers(pipe.arrivals, GROUPS);
        hopper::pin(sums);
    }
#pragma unroll 1
    for (int chunk = 0; chunk < STAGES - 1; chunk++) {
        request(in, from, (int)map.cols, chunk, pipe);
    }
#pragma unroll 1
    for (int chunk = 0; chunk < in.chunks; chunk++) {
        factors left = factors_of(map, chunk, pipe.stages[chunk % STAGES].values, lengths);
        __syncthreads();
        request(in, from, (int)map.cols, chunk + STAGES - 1, pipe);
        if constexpr (hopper::PRESENT) {
            hopper::await_fetches(pipe.arrivals + chunk % STAGES, chunk / STAGES);
        }
        add_products(left, pipe.stages[chunk % STAGES], sums);
    }
}

/* Turns the sums into upper bounds, and bounds this lane's highest score for each row. */
template <int GROUPS>
__device__ __forceinline__ void bound_scores(const model &in, int group, float (&sums)[2 * GROUPS][RUN],
                                             bounds (&found)[2]) {
    const float upwards = 1 / (1 + 3 * in.error), downwards = 1 / (1 - 3 * in.error);
    found[0] = found[1] = {-INFINITY, -INFINITY, 0};
#pragma unroll
    for (int part = 0; part < GROUPS * RUN / 4; part++) {
        const int g = part / (RUN / 4), first = part % (RUN / 4) * 4,
                  k = min(group + g, in.groups - 1) * HB_GROUP + threadIdx.x % QUAD * RUN + first;
        const float4 above = __ldg((const float4 *)(in.uppers + k)),
                     below = __ldg((const float4 *)(in.lowers + k));
        const float uppers[4] = {above.x, above.y, above.z, above.w},
                    lowers[4] = {below.x, below.y, below.z, below.w};
#pragma unroll
        for (int e = 0; e < 2 * 4; e++) {
            float &sum = sums[2 * g + e / 4][first + e % 4];
            found[e / 4].lower = fmaxf(found[e / 4].lower, fmaf(sum, downwards, lowers[e % 4]));
            sum = fmaf(sum, upwards, uppers[e % 4]);
            found[e / 4].upper = fmaxf(found[e / 4].upper, sum);
        }
    }
}

/* From each lane's bounds to its quad's. Tight clusters leave them too far apart to rule much out, so the
 * floor does. Where a square or a score might overflow, no score can clear the threshold. */
__device__ __forceinline__ bounds set_threshold(const hb_map_arguments &map, bounds own, float length) {
#pragma unroll
    for (int distance = 1; distance < QUAD; distance *= 2) {
        own.lower = fmaxf(own.lower, __shfl_xor_sync(HB_ALL_LANES, own.lower, distance));
        own.upper = fmaxf(own.upper, __shfl_xor_sync(HB_ALL_LANES, own.upper, distance));
    }
    const bool close = own.upper - own.lower <= (float)map.cols + 2 * HB_FLOOR_MARGIN;
    own.threshold = fmaxf(own.lower - margin_of(map.mode), close ? -HB_FARTHEST / 16 : map.floor);
    return hb_lane_sum<QUAD>(length) < 1e28f ? own : bounds{-INFINITY, -INFINITY, INFINITY};
}

#endif

/* Neighbouring blocks take the spans of the same rows. Rows beyond the tile repeat its last. */
template <int GROUPS>
__global__ void __launch_bounds__(HB_BLOCK, GROUPS == 1 ? 3 : 2)
    screen(const hb_map_arguments map, const model in, const float *points, int64_t rows,
           const findings out) {
#if __CUDA_ARCH__ >= 800
    extern __shared__ __align__(128) int32_t memory[];
    const int span = blockIdx.x % in.spans, member = threadIdx.x % QUAD;
    const int64_t first = (int64_t)(blockIdx.x / in.spans) * ROWS + threadIdx.x / QUAD * 2;
    const int misfit = (int)((map.cols | (uintptr_t)points / sizeof(float)) % 4);
    const source from = {
        {points + hb_min(first, rows - 1) * map.cols, points + hb_min(first + 1, rows - 1) * map.cols},
        span * GROUPS,
        misfit % 4 == 0 ? 4 : 2 - misfit % 2};
    float sums[2 * GROUPS][RUN] = {}, lengths[2] = {};
    bounds found[2];
    multiply(map, in, from, *(pipeline<GROUPS> *)memory, sums, lengths);
    bound_scores<GROUPS>(in, from.group, sums, found);
#pragma unroll
    for (int i = 0; i < 2; i++) {
        found[i] = set_threshold(map, found[i], lengths[i]);
        if (member == 0 && first + i < rows) {
            out.bounded[span * rows + first + i] = found[i];
        }
#pragma unroll
        for (int g = 0; g < GROUPS; g++) {
            unsigned below = 0;
#pragma unroll
            for (int j = RUN - 1; j >= 0; j--) {
                below = __funnelshift_l(__float_as_uint(sums[2 * g + i][j] - found[i].threshold), below, 1);
            }
            if (from.group + g < in.groups && first + i < rows) {
                ((uint16_t *)&out.candidates[(from.group + g) * rows + first + i])[member] = (uint16_t)~below;
            }
        }
    }
#else
    (void)map, (void)in, (void)points, (void)rows, (void)out;
#endif
}

} // namespace
} // namespace screened
