/* The k nearest references, on CUDA. The references come in rounds, each three times as large as all before
 * it. A round collects only what beats the exact k-th distance so far: about 3k candidates a query, however
 * large the round. So nearly all of the work is the bare matrix product, and no list lives in the product's
 * kernel. */
#include "algos/search/dense/cuda_candidates.cuh"

namespace {

constexpr int GROWTH = 4;

struct Lists {
    const float *queries;
    const hb_bounds *bounds;
    int64_t first; /* the global index of the first query */
    int64_t *indices;
    double *distances;
};

/* The warp moves the farther entries of a sorted list up by one, from the far end, 32 at a time. */
__device__ void insert(double *distances, int64_t *indices, int64_t k, double distance, int64_t index) {
    for (int64_t place = k - 1 - threadIdx.x % HB_WARP;; place -= HB_WARP) {
        const bool moves = place >= 0 && hb_nearer(distance, index, distances[place], indices[place]);
        const bool follows =
            moves && place > 0 && hb_nearer(distance, index, distances[place - 1], indices[place - 1]);
        const double new_distance = follows ? distances[place - 1] : distance;
        const int64_t new_index = follows ? indices[place - 1] : index;
        __syncwarp();
        if (moves) {
            distances[place] = new_distance;
            indices[place] = new_index;
        }
        __syncwarp();
        if (!__all_sync(HB_ALL_LANES, follows)) {
            return;
        }
    }
}

/* A warp measures a query's candidates, a lane each, merges them into its list, and sets its next threshold.
 * In the opening round, and where the candidates overflowed, it measures every position from begin to end. */
__global__ void refine(const hb_neighbour_arguments search, const Lists lists, const Candidates candidates,
                       int64_t begin, int64_t end, bool opening) {
    const hb_references &set = search.references;
    const int64_t query = hb_thread_index() / HB_WARP, k = search.k, cols = set.frame.cols;
    const int lane = threadIdx.x % HB_WARP;
    if (query >= candidates.slots) {
        return;
    }
    double *distances = lists.distances + query * k;
    int64_t *indices = lists.indices + query * k;
    for (int64_t place = lane; opening && search.first_block && place < k; place += HB_WARP) {
        distances[place] = INFINITY;
        indices[place] = INT64_MAX;
    }
    const bool every = opening || candidates.counts[query] > candidates.room;
    const int64_t count = every ? end - begin : candidates.counts[query];
    __syncwarp();
    for (int64_t i = lane; i - lane < count; i += HB_WARP) {
        const int64_t position = i >= count ? set.count
                                 : every    ? begin + i
                                            : candidates.positions[query * candidates.room + i];
        const int64_t reference = hb_reference_at(&set, position), index = set.first + reference;
        const bool real = position < set.count && !(search.others && index == lists.first + query);
        const double distance = real ? direct_distance(lists.queries + query * cols,
                                                       (const float *)set.values + reference * cols, cols)
                                     : 0;
        for (bool waiting = real;;) {
            waiting = waiting && hb_nearer(distance, index, distances[k - 1], indices[k - 1]);
            const int next = __ffs((int)__ballot_sync(HB_ALL_LANES, waiting)) - 1;
            if (next < 0) {
                break;
            }
            insert(distances, indices, k, __shfl_sync(HB_ALL_LANES, distance, next),
                   __shfl_sync(HB_ALL_LANES, index, next));
            waiting = waiting && lane != next;
        }
    }
    if (lane == 0) {
        candidates.thresholds[query] =
            __double2float_rd(lists.bounds[query].base - hb_in_frame(&set.frame, distances[k - 1]));
        candidates.counts[query] = 0;
    }
}

} // namespace

hb_status hb_neighbours_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &search = *(const hb_neighbour_arguments *)arguments;
    const hb_references *set = &search.references;
    void *scratch = tile->scratch;
    const Candidates candidates = take_candidates(&scratch, tile->rows, hb_candidate_room(search.k));
    const Lists lists = {(const float *)tile->views[HB_SEARCH_QUERIES].data,
                         (const hb_bounds *)tile->views[HB_SEARCH_BOUNDS].data, tile->first,
                         (int64_t *)tile->views[HB_SEARCH_INDICES].data,
                         (double *)tile->views[HB_SEARCH_DISTANCES].data};
    const auto blocks = (unsigned)hb_divide_up(tile->rows * HB_WARP, HB_BLOCK);
    const int64_t smallest_round = hb_round_up(search.k + 1, HB_REFERENCE_TILE);

    hb_pack_queries_on_cuda(tile, &set->frame);
    int64_t done = search.first_block ? hb_min(smallest_round, set->count) : 0;
    refine<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(search, lists, candidates, 0, done, true);
    while (done < set->count) {
        const int64_t end = hb_min(hb_max(GROWTH * done, smallest_round), set->count);
        hb_collect_candidates(tile, product_of(tile, set, done, end), candidates);
        refine<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(search, lists, candidates, done, end, false);
        done = end;
    }
    return HB_OK;
}
