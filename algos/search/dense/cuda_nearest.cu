/* The nearest centre, on CUDA. One sweep keeps each query's best two scores in registers, and settles every
 * query whose two lie further apart than the bound. The few in doubt are swept again for their candidates. */
#include "algos/search/dense/cuda_candidates.cuh"

namespace {

constexpr unsigned SCORE_BITS = LANE_SCORES - 1;
constexpr int SETTLING_LANES = 4;

struct Leaders {
    float best, second;
    int index; /* the best's tile during the sweep, then its centre */

    __device__ __forceinline__ void offer(float score) {
        second = fmaxf(second, fminf(best, score));
        best = fmaxf(best, score);
    }

    __device__ __forceinline__ void merge_quad() {
        index = index * HB_REFERENCE_TILE + position_of(__float_as_uint(best) & SCORE_BITS);
#pragma unroll
        for (int distance = 1; distance < QUAD; distance *= 2) {
            const float other = __shfl_xor_sync(HB_ALL_LANES, best, distance);
            const int other_index = __shfl_xor_sync(HB_ALL_LANES, index, distance);
            second = fmaxf(second, __shfl_xor_sync(HB_ALL_LANES, second, distance));
            index = other > best ? other_index : index;
            offer(other);
        }
    }
};

/* Field by field, which keeps both in registers. */
__device__ __forceinline__ Leaders either(bool first, Leaders a, Leaders b) {
    return {first ? a.best : b.best, first ? a.second : b.second, first ? a.index : b.index};
}

struct Doubts {
    int *count, *rows;
    Candidates candidates;
};

/* A score's lowest bits are replaced by its place in the tile, so a maximum carries its index along for free.
 * `kept` is ~SCORE_BITS, hidden from the compiler: an instruction holds only one constant. */
__device__ __forceinline__ float with_place(float score, int place, unsigned kept) {
    return __uint_as_float((__float_as_uint(score) & kept) | place);
}

template <int CHUNKS>
__global__ void __launch_bounds__(HB_BLOCK, CHUNKS == 1 ? 3 : 2)
    lead(const Product product, const hb_bounds *bounds, const float *slack, int count, int32_t *nearest,
         const Doubts doubts, unsigned kept) {
    const int first = blockIdx.x * HB_BLOCK, row = first + block_row(threadIdx.x % QUAD);
    const float own_slack = bounds[min(row, count - 1)].slack;
    int rows[LANE_ROWS];
    Leaders leaders[LANE_ROWS];
#pragma unroll
    for (int i = 0; i < LANE_ROWS; i++) {
        rows[i] = min(first + block_row(i), count - 1);
        leaders[i] = {-INFINITY, -INFINITY, 0};
    }
    sweep<CHUNKS>(product, rows, [&](const auto &scores, int tile) {
#pragma unroll
        for (int i = 0; i < scores.ROWS; i++) {
            Leaders &row_leaders = leaders[scores.first_row + i];
            const float before = row_leaders.best;
#pragma unroll
            for (int score = 0; score < scores.COUNT; score++) {
                row_leaders.offer(with_place(scores.at(i, score), scores.first_score + score, kept));
            }
            row_leaders.index = row_leaders.best > before ? tile : row_leaders.index;
        }
    });
#pragma unroll
    for (Leaders &row_leaders : leaders) {
        row_leaders.merge_quad();
    }
    const bool odd = threadIdx.x & 1; /* each lane of a quad finishes one of its rows */
    const Leaders own =
        either(threadIdx.x & 2, either(odd, leaders[3], leaders[2]), either(odd, leaders[1], leaders[0]));
    if (row >= count) {
        return;
    }
    nearest[row] = own.index;
    const float threshold = own.best - 2 * (own_slack + slack[own.index]);
    if (own.second >= threshold) {
        const int slot = atomicAdd(doubts.count, 1);
        doubts.rows[slot] = row;
        doubts.candidates.thresholds[slot] = threshold;
        doubts.candidates.counts[slot] = 0;
    }
}

/* A few lanes measure a doubtful query's candidates, or every centre if they overflowed. */
__global__ void settle(const float *queries, const hb_references centres, const Candidates candidates,
                       int32_t *nearest) {
    const int64_t cols = centres.frame.cols,
                  threads = hb_round_up((int64_t)*candidates.used_slots * SETTLING_LANES, HB_WARP);
    for (int64_t thread = hb_thread_index(); thread < threads; thread += hb_thread_count()) {
        const int64_t slot = thread / SETTLING_LANES;
        const bool used = slot < *candidates.used_slots;
        const int row = used ? candidates.rows[slot] : 0, listed = used ? candidates.counts[slot] : 0;
        const bool overflowed = listed > candidates.room;
        double least = INFINITY;
        int best = INT32_MAX;
        for (int i = threadIdx.x % SETTLING_LANES; i < (overflowed ? centres.count : listed);
             i += SETTLING_LANES) {
            const int centre = overflowed ? i : candidates.positions[slot * candidates.room + i];
            const double distance =
                centre < centres.count ? direct_distance(queries + row * cols,
                                                         (const double *)centres.values + centre * cols, cols)
                                       : INFINITY;
            if (hb_nearer(distance, centre, least, best)) {
                least = distance;
                best = centre;
            }
        }
        for (int lanes = 1; lanes < SETTLING_LANES; lanes *= 2) {
            const double distance = __shfl_xor_sync(HB_ALL_LANES, least, lanes);
            const int centre = __shfl_xor_sync(HB_ALL_LANES, best, lanes);
            if (hb_nearer(distance, centre, least, best)) {
                least = distance;
                best = centre;
            }
        }
        if (used && threadIdx.x % SETTLING_LANES == 0) {
            nearest[row] = best;
        }
    }
}

} // namespace

hb_status hb_nearest_on_cuda(const hb_tile *tile, const hb_references *centres, const int32_t **nearest) {
    const int64_t rows = tile->rows;
    cudaStream_t stream = tile->cuda->stream;
    void *scratch = tile->scratch;
    auto *found = (int32_t *)hb_take(&scratch, rows, sizeof(int32_t));
    Doubts doubts;
    doubts.count = (int *)hb_take(&scratch, 1, sizeof(int));
    doubts.rows = (int *)hb_take(&scratch, rows, sizeof(int));
    doubts.candidates = take_candidates(&scratch, rows, HB_CENTRE_CANDIDATES);
    doubts.candidates.used_slots = doubts.count;
    doubts.candidates.rows = doubts.rows;

    hb_pack_queries_on_cuda(tile, &centres->frame);
    HB_TRY_CUDA(cudaMemsetAsync(doubts.count, 0, sizeof(int), stream));
    const Product product = product_of(tile, centres, 0, centres->count);
    const auto *bounds = (const hb_bounds *)tile->views[HB_SEARCH_BOUNDS].data;
    for_width(product, [&](auto chunks) {
        lead<chunks.value><<<(unsigned)hb_divide_up(rows, HB_BLOCK), HB_BLOCK, 0, stream>>>(
            product, bounds, centres->slack, (int)rows, found, doubts, ~SCORE_BITS);
    });
    hb_collect_candidates(tile, product, doubts.candidates);
    settle<<<hb_grid(tile, rows * SETTLING_LANES), HB_BLOCK, 0, stream>>>(
        (const float *)tile->views[HB_SEARCH_QUERIES].data, *centres, doubts.candidates, found);
    *nearest = found;
    return HB_OK;
}
