/* Labels on float64 tensor cores, straight from the float32 rows. A warp takes 32 rows and a group of classes
 * at a time, and keeps their scores in registers. */
#include "algos/cuda_tools.cuh"
#include "algos/lda/kernels.h"
#include "variants/dense/mma.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int SPAN = 16;       /* columns in a step: each lane of a quad has four neighbours of them */
constexpr int OCTET = 8;       /* classes in one matrix instruction */
constexpr int MOST_OCTETS = 7; /* in a group */

/* Fewer rows than this leave a GPU partly idle, unless several blocks share their groups. */
constexpr int64_t AMPLE_ROWS = 1 << 17, MOST_SHARES = 18;

/* A row's best class within one share. */
struct finalist {
    double score;
    int32_t label;
};

/* The classifier, padded, and with its weights in the order in which the lanes read them. */
struct packing {
    int steps, groups, octets;
    double2 *weights; /* groups × steps × octets × 2 × lanes */
    double2 *mean;

    __host__ __device__ int64_t pairs() const {
        return (int64_t)groups * steps * octets * 2 * HB_WARP;
    }
};

packing packing_of(const hb_lda_classifier &classifier) {
    const int64_t octets = hb_divide_up(classifier.classes, OCTET),
                  groups = hb_divide_up(octets, MOST_OCTETS);
    const int64_t each = hb_divide_up(octets, groups);
    return {(int)hb_divide_up(classifier.cols, SPAN), (int)groups,
            each <= 2   ? 2
            : each <= 4 ? 4
                        : MOST_OCTETS,
            nullptr, nullptr};
}

__device__ double2 pair_at(const double *values, int64_t column, int64_t cols) {
    return {column < cols ? values[column] : 0, column + 1 < cols ? values[column + 1] : 0};
}

__global__ void pack(hb_lda_classifier from, packing to) {
    for (int64_t i = hb_thread_index(); i < to.pairs(); i += hb_thread_count()) {
        const int64_t lane = i % HB_WARP, half = i / HB_WARP % 2, octet = i / (2 * HB_WARP);
        const int64_t step = octet / to.octets % to.steps, group = octet / to.octets / to.steps;
        const int64_t label = (group * to.octets + octet % to.octets) * OCTET + lane / 4;
        to.weights[i] = pair_at(from.weights + label * from.cols, step * SPAN + lane % 4 * 4 + half * 2,
                                label < from.classes ? from.cols : 0);
        if (i < to.steps * SPAN / 2) {
            to.mean[i] = pair_at(from.mean, 2 * i, from.cols);
        }
    }
}

/* Four columns of a row, with zeros beyond its end. */
template <bool ALIGNED>
__device__ __forceinline__ void load(float (&to)[4], const float *row, int column, int cols) {
#pragma unroll
    for (int j = 0; j < 4; j++) {
        to[j] = !ALIGNED && column + j < cols ? __ldg(row + column + j) : 0;
    }
    if (ALIGNED && column < cols) {
#if __CUDA_ARCH__ < 750 /* Volta takes no hint to fetch the whole line */
        asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];"
#else
        asm("ld.global.nc.L2::128B.v4.f32 {%0, %1, %2, %3}, [%4];"
#endif
            : "=f"(to[0]), "=f"(to[1]), "=f"(to[2]), "=f"(to[3])
            : "l"(row + column));
    }
}

/* Calls a step's weights into the first-level cache, a line for each of a block's first threads. */
template <int OCTETS>
__device__ __forceinline__ void prefetch(const double2 *weights) {
    constexpr int LINE = 128 / sizeof(double2);
    if (threadIdx.x * LINE < OCTETS * 2 * HB_WARP) {
        asm volatile("prefetch.global.L1 [%0];" ::"l"(weights + threadIdx.x * LINE));
    }
}

/* A quad has four of the warp's rows, eight apart. */
template <int OCTETS, bool ALIGNED>
__device__ __forceinline__ void score_group(double (&scores)[2][OCTETS][4], const float *const (&rows)[4],
                                            int cols, const packing &packed, int group) {
    const int lane = threadIdx.x % HB_WARP, own = lane % 4 * 4;
    const double2 *weights = packed.weights + (int64_t)group * packed.steps * OCTETS * 2 * HB_WARP + lane;
    float values[4][4];
#pragma unroll
    for (int r = 0; r < 4; r++) {
        load<ALIGNED>(values[r], rows[r], own, cols);
    }
#pragma unroll 1
    for (int column = own; column < packed.steps * SPAN; column += SPAN, weights += OCTETS * 2 * HB_WARP) {
        const double2 low = __ldg(packed.mean + column / 2), high = __ldg(packed.mean + column / 2 + 1);
        const double mean[4] = {low.x, low.y, high.x, high.y};
        double2 centred[2][4], pairs[2][OCTETS];
#pragma unroll
        for (int e = 0; e < 2 * OCTETS; e++) {
            pairs[e / OCTETS][e % OCTETS] = __ldg(weights + (e % OCTETS * 2 + e / OCTETS) * HB_WARP);
        }
#pragma unroll
        for (int e = 0; e < 8; e++) {
            const int m = e / 4, j = e % 4;
            centred[m][j] = {values[2 * m][j] - mean[j], values[2 * m + 1][j] - mean[j]};
        }
#pragma unroll
        for (int r = 0; r < 4; r++) {
            load<ALIGNED>(values[r], rows[r], column + SPAN, cols);
        }
        if (column + SPAN < packed.steps * SPAN) {
            prefetch<OCTETS>(weights - lane + OCTETS * 2 * HB_WARP);
        }
#pragma unroll
        for (int e = 0; e < 4 * OCTETS; e++) { /* products that add to the same scores are far apart */
            const int half = e / (2 * OCTETS), n = e / 2 % OCTETS, m = e % 2;
            hb_multiply_add_twice(scores[m][n], centred[m][2 * half], centred[m][2 * half + 1],
                                  pairs[half][n]);
        }
    }
}

template <int OCTETS, bool ALIGNED>
__global__ void __launch_bounds__(THREADS, OCTETS <= 2 ? 3 : 2)
    pick_classes(const float *points, int64_t count, hb_lda_classifier classifier, packing packed,
                 finalist *finalists, int32_t *labels) {
    const int lane = threadIdx.x % HB_WARP, cols = (int)classifier.cols;
    const int64_t first = hb_thread_index() - lane + lane / 4;
    const float *rows[4];
    double highest[4];
    int32_t best[4] = {};
#pragma unroll
    for (int r = 0; r < 4; r++) {
        rows[r] = points + hb_min(first + 8 * r, count - 1) * cols;
        highest[r] = -INFINITY;
    }
#pragma unroll 1
    for (int group = blockIdx.y; group < packed.groups; group += gridDim.y) {
        double scores[2][OCTETS][4] = {};
        score_group<OCTETS, ALIGNED>(scores, rows, cols, packed, group);
#pragma unroll
        for (int e = 0; e < 2 * OCTETS; e++) {
            const int32_t label = (group * OCTETS + e / 2) * OCTET + lane % 4 * 2 + e % 2;
            const double bias = label < classifier.classes ? classifier.biases[label] : -INFINITY;
#pragma unroll
            for (int r = 0; r < 4; r++) {
                const double score = scores[r / 2][e / 2][r % 2 * 2 + e % 2] + bias;
                best[r] = score > highest[r] ? label : best[r];
                highest[r] = fmax(highest[r], score);
            }
        }
    }
#pragma unroll
    for (int r = 0; r < 4; r++) {
        for (int distance = 1; distance < 4; distance *= 2) {
            const double score = __shfl_xor_sync(HB_ALL_LANES, highest[r], distance);
            const int32_t label = __shfl_xor_sync(HB_ALL_LANES, best[r], distance);
            best[r] = score > highest[r] || (score == highest[r] && label < best[r]) ? label : best[r];
            highest[r] = fmax(highest[r], score);
        }
        if (lane % 4 == 0 && first + 8 * r < count && gridDim.y > 1) {
            finalists[blockIdx.y * count + first + 8 * r] = {highest[r], best[r]};
        } else if (lane % 4 == 0 && first + 8 * r < count) {
            labels[first + 8 * r] = best[r];
        }
    }
}

__global__ void pick_finalists(const finalist *finalists, int64_t count, int shares, int32_t *labels) {
    for (int64_t row = hb_thread_index(); row < count; row += hb_thread_count()) {
        finalist best = finalists[row];
        for (int share = 1; share < shares; share++) {
            const finalist other = finalists[share * count + row];
            best = other.score > best.score || (other.score == best.score && other.label < best.label) ? other
                                                                                                       : best;
        }
        labels[row] = best.label;
    }
}

template <bool ALIGNED>
auto kernel_for(int octets) {
    return octets == 2   ? pick_classes<2, ALIGNED>
           : octets == 4 ? pick_classes<4, ALIGNED>
                         : pick_classes<MOST_OCTETS, ALIGNED>;
}

} // namespace

void hb_lda_size_prediction(int64_t rows, hb_lda_classifier *classifier, hb_pass *pass) {
    const packing packed = packing_of(*classifier);
    const int64_t wanted = hb_min(hb_divide_up(AMPLE_ROWS, hb_max(rows, 1)), MOST_SHARES);
    classifier->shares = (int)hb_divide_up(packed.groups, hb_divide_up(packed.groups, wanted));
    pass->scratch_bytes += (packed.pairs() + packed.steps * SPAN / 2) * (int64_t)sizeof(double2);
    pass->scratch_bytes_per_row = classifier->shares > 1 ? classifier->shares * (int64_t)sizeof(finalist) : 0;
}

hb_status hb_lda_predict_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_lda_classifier &classifier = *(const hb_lda_classifier *)arguments;
    packing packed = packing_of(classifier);
    packed.weights = (double2 *)tile->scratch;
    packed.mean = packed.weights + packed.pairs();
    pack<<<hb_grid(tile, packed.pairs()), HB_BLOCK, 0, tile->cuda->stream>>>(classifier, packed);
    const float *points = (const float *)tile->views[HB_LDA_POINTS].data;
    const bool aligned = classifier.cols % 4 == 0 && (uintptr_t)points % sizeof(float4) == 0;
    const auto kernel = aligned ? kernel_for<true>(packed.octets) : kernel_for<false>(packed.octets);
    auto *finalists = (finalist *)(packed.mean + packed.steps * SPAN / 2);
    auto *labels = (int32_t *)tile->views[HB_LDA_LABELS].data;
    kernel<<<dim3((unsigned)hb_divide_up(tile->rows, THREADS), classifier.shares), THREADS, 0,
             tile->cuda->stream>>>(points, tile->rows, classifier, packed, finalists, labels);
    if (classifier.shares > 1) {
        pick_finalists<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
            finalists, tile->rows, classifier.shares, labels);
    }
    return HB_OK;
}
