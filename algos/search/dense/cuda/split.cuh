/* Estimates for few centres, straight from the float32 rows. The product is then so short that most of the
 * time of nearest.cu would go on its lists, packed rows and doubts. A value is *split* into two float16
 * parts, so that three products are nearly as good as float32. */
#pragma once

#include "algos/search/dense/cuda/nearest.cuh"

#include <type_traits>

constexpr int PANEL = 8; /* the centres in one product */
constexpr int LANE_COLS = HB_STEP_COLS / QUAD;

/* Float16 cannot hold a centre whose half norm is 4 FAR or more. It counts as zeros with a half norm of FAR,
 * which underestimates its distance from any row whose half norm is under FAR / 4. */
constexpr float FAR = 0x1p27f;

DEVICE bool is_searched(const hb_references &set, int centre) {
    return centre < set.count && !(set.copies && set.copies[centre] == HB_SPARE_COPY);
}

DEVICE float held_half_norm(float half_norm, bool searched) {
    return !searched ? INFINITY : half_norm < 4 * FAR ? half_norm : FAR;
}

/* A lane's columns of one row: four in each step. Rows and centres agree on the order of the columns, which
 * is all that a product needs. */
template <int STEPS>
struct Share {
    float values[STEPS][LANE_COLS];

    static __device__ __forceinline__ int column(int step) {
        return step * HB_STEP_COLS + threadIdx.x % QUAD * LANE_COLS;
    }

    /* In the frame and negated, from the column `first` on. Zeros unless `searched`. */
    static __device__ __forceinline__ Share of_centre(const hb_references &set, int centre, int first,
                                                      bool searched) {
        const double scale = set.frame.zones[0].scale,
                     *own = (const double *)set.values + centre * set.frame.cols;
        Share share;
#pragma unroll
        for (int i = 0; i < STEPS * LANE_COLS; i++) {
            const int c = first + column(i / LANE_COLS) + i % LANE_COLS;
            share.values[i / LANE_COLS][i % LANE_COLS] =
                searched && c < set.frame.cols ? (float)(set.frame.shifts[c] - own[c] * scale) : 0;
        }
        return share;
    }

    /* In loads of WIDTH columns, which must divide the row's length. The first FULL steps lie within `cols`.
     */
    template <int WIDTH, int FULL>
    __device__ __forceinline__ void read(const float *row, int cols) {
        using Load = std::conditional_t<WIDTH == 4, float4, std::conditional_t<WIDTH == 2, float2, float>>;
        row += column(0);
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
#pragma unroll
            for (int i = 0; i < LANE_COLS; i += WIDTH) {
                const Load loaded = step < FULL || column(step) + i < cols
                                        ? __ldg((const Load *)(row + step * HB_STEP_COLS + i))
                                        : Load{};
                memcpy(values[step] + i, &loaded, sizeof loaded);
            }
        }
    }

    __device__ __forceinline__ float squares() const {
        float sum = 0;
#pragma unroll
        for (int i = 0; i < STEPS * LANE_COLS; i++) {
            sum = fmaf(values[i / LANE_COLS][i % LANE_COLS], values[i / LANE_COLS][i % LANE_COLS], sum);
        }
        return sum;
    }

    /* Two words of leading parts, then two of what they leave. */
    __device__ __forceinline__ uint4 split(int step) const {
        __half2 parts[4];
#pragma unroll
        for (int pair = 0; pair < 2; pair++) {
            const float x = values[step][2 * pair], y = values[step][2 * pair + 1];
            parts[pair] = __floats2half2_rn(x, y);
            parts[pair + 2] = __floats2half2_rn(x - __low2float(parts[pair]), y - __high2float(parts[pair]));
        }
        uint4 words;
        memcpy(&words, parts, sizeof words);
        return words;
    }
};

/* Some steps of a warp's 32 rows. The lanes of a quad share four of them. */
template <int STEPS>
struct SplitRows {
    uint4 leading[2][STEPS], trailing[2][STEPS];

    /* Leaves the rows in the frame. */
    __device__ __forceinline__ void take(Share<STEPS> (&rows)[QUAD], const float *shifts, float scale) {
        Share<STEPS> shift;
        shift.template read<LANE_COLS, STEPS>(shifts, 0);
#pragma unroll
        for (Share<STEPS> &row : rows) {
#pragma unroll
            for (int i = 0; i < STEPS * LANE_COLS; i++) {
                float &value = row.values[i / LANE_COLS][i % LANE_COLS];
                value = fmaf(value, scale, -shift.values[i / LANE_COLS][i % LANE_COLS]);
            }
        }
#pragma unroll
        for (int i = 0; i < 2 * STEPS; i++) {
            const uint4 upper = rows[i % 2 * 2].split(i / 2), lower = rows[i % 2 * 2 + 1].split(i / 2);
            leading[i % 2][i / 2] = make_uint4(upper.x, lower.x, upper.y, lower.y);
            trailing[i % 2][i / 2] = make_uint4(upper.z, lower.z, upper.w, lower.w);
        }
    }

    /* For each of the quad's rows, its products with the lane's two centres of a panel, which is laid out
     * [step][lane]. The small products come first, so that truncation costs them nothing. */
    __device__ __forceinline__ void multiply_panel(const uint4 *panel, float (&sums)[2 * QUAD]) const {
        uint4 parts[STEPS];
#pragma unroll
        for (float &sum : sums) {
            sum = 0;
        }
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            parts[step] = panel[step * HB_WARP + threadIdx.x % HB_WARP];
#pragma unroll
            for (int half = 0; half < 2; half++) {
                multiply(sums + 4 * half, leading[half][step], {parts[step].z, parts[step].w});
                multiply(sums + 4 * half, trailing[half][step], {parts[step].x, parts[step].y});
            }
        }
#pragma unroll
        for (int i = 0; i < 2 * STEPS; i++) {
            multiply(sums + i % 2 * 4, leading[i % 2][i / 2], {parts[i / 2].x, parts[i / 2].y});
        }
    }
};

/* Turns a panel's products into estimates. */
DEVICE void add_norms(float (&sums)[2 * QUAD], const float *of_panel, const float (&of_rows)[QUAD]) {
    const float2 norms = ((const float2 *)of_panel)[threadIdx.x % QUAD];
#pragma unroll
    for (int i = 0; i < 2 * QUAD; i++) {
        sums[i] = sums[i] + (i % 2 ? norms.y : norms.x) + of_rows[i / 2];
    }
}

/* Of four values, the one that is this lane's in its quad. */
template <typename T>
DEVICE T own_of(const T (&four)[QUAD]) {
    return threadIdx.x & 2 ? (threadIdx.x & 1 ? four[3] : four[2]) : threadIdx.x & 1 ? four[1] : four[0];
}

/* An estimate of h, half of a squared distance, errs by at most `share` of the two half norms, and `least`.
 * In units of 2^-23, the share is one for each column of a product and four for each step as tensor cores
 * truncate, two for each step in the norms, 20 for centring, splitting and the last additions, and one for
 * each of the `additions` that join the products and norms of a longer row. A centre's half norm is at most
 * twice the row's and 2h, so nothing need be known of the centres. */
struct Bounds {
    float absolute, factor;

    __device__ __forceinline__ Bounds(int cols, int steps, int additions, int index_mask, float half_norm) {
        const float share = (float)(min(cols, steps * HB_STEP_COLS) + 6 * steps + 20 + additions) * 0x1p-23f,
                    least = (float)cols * 0x1p-28f;
        absolute = 3.01f * share * half_norm + least;
        factor = 1 + 2.01f * share + (float)(index_mask + 25) * 0x1p-23f;
    }

    __device__ __forceinline__ float most(float estimate) const {
        return (estimate + absolute) * factor;
    }

    __device__ __forceinline__ float least(float estimate) const {
        return fmaxf(0, estimate - absolute) * (2 - factor);
    }

    /* No centre with a greater estimate is as near. */
    __device__ __forceinline__ float threshold(float best) const {
        return most(best) * factor + absolute;
    }
};

/* It errs by 2^-22, which the bounds' factor covers. */
DEVICE float rough_root(float value) {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

/* The two least estimates, as ints that end in their centres' numbers. */
struct Pair {
    int best = INT32_MAX, second = INT32_MAX;

    __device__ __forceinline__ void merge(Pair other) {
        second = min(min(second, other.second), max(best, other.best));
        best = min(best, other.best);
    }
};

/* The compiler would make two instructions of it. */
DEVICE int tagged(float estimate, int centre, int mask) {
    int bits;
    asm("lop3.b32 %0, %1, %2, %3, 0xd8;"
        : "=r"(bits)
        : "r"(__float_as_int(estimate)), "r"(centre), "r"(mask));
    return bits;
}

/* Keeps one of two rows, and merges into it what the lane at this distance knows of it. */
DEVICE Pair trade(Pair even, Pair odd, int distance) {
    Pair kept = threadIdx.x & distance ? odd : even;
    const Pair given = threadIdx.x & distance ? even : odd;
    kept.merge({__shfl_xor_sync(HB_ALL_LANES, given.best, distance),
                __shfl_xor_sync(HB_ALL_LANES, given.second, distance)});
    return kept;
}

/* What the estimates say of a row. */
struct Verdict {
    int nearest;
    float lead;      /* see hb_label_stands */
    float threshold; /* 0 unless `nearest` is in doubt. Infinite if the row is too far out to estimate. */

    __device__ __forceinline__ float expiry(const hb_references &set, float drift) const {
        const bool has_copies = set.copies && set.copies[nearest] != HB_NO_COPY;
        return has_copies ? 0 : (drift + fminf(lead, HB_LONGEST_LEAD)) * (1 - 0x1p-20f);
    }
};

/* The leaders so far of a quad's rows. */
struct Leading {
    int index_mask; /* the low bits of an estimate, which are replaced by its centre's number */
    Pair pairs[QUAD] = {};

    /* The estimates of the panel from centre `first` on. */
    __device__ __forceinline__ void take(const float (&estimates)[2 * QUAD], int first) {
        const int centre = first + threadIdx.x % QUAD * 2;
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            const int a = tagged(estimates[2 * i], centre, index_mask),
                      b = tagged(estimates[2 * i + 1], centre + 1, index_mask);
            pairs[i].merge({min(a, b), max(a, b)});
        }
    }

    /* Of the lane's own row. The arguments are those of Bounds. */
    __device__ __forceinline__ Verdict judge(int cols, int steps, int additions, float half_norm) const {
        const Pair top = trade(trade(pairs[0], pairs[1], 1), trade(pairs[2], pairs[3], 1), 2);
        const float best = estimate_from(top.best & ~index_mask),
                    second = estimate_from(top.second & ~index_mask);
        const Bounds bounds(cols, steps, additions, index_mask, half_norm);
        const float threshold = half_norm < FAR / 4 && best < FAR / 2 ? bounds.threshold(best) : INFINITY;
        return {top.best & index_mask,
                rough_root(2 * bounds.least(second)) - rough_root(2 * bounds.most(best)),
                second > threshold ? 0 : threshold};
    }
};

/* A bit for each centre of a panel whose estimate for the lane's own row is within its threshold. */
DEVICE unsigned passing(const float (&estimates)[2 * QUAD], float own_threshold) {
    unsigned passed = 0; /* a byte for each of the quad's rows */
#pragma unroll
    for (int i = 0; i < 2 * QUAD; i++) {
        const float threshold = __shfl_sync(HB_ALL_LANES, own_threshold, i / 2, QUAD);
        passed |= (unsigned)(estimates[i] <= threshold) << (i / 2 * PANEL + i % 2);
    }
    return hb_lane_sum<QUAD>(passed << threadIdx.x % QUAD * 2) >> threadIdx.x % QUAD * PANEL & 0xff;
}
