/* Candidates on CUDA: the references that the filter could not rule out, and their direct measurement. */
#pragma once

#include "algos/search/dense/cuda/items.cuh"

struct alignas(8) Candidate {
    int estimate, position;
};

/* A list for each slot of a worklist, counted from the worklist's `begin`. */
struct Candidates {
    float *thresholds; /* for each row */
    int *counts;       /* over the room if a list overflowed */
    Candidate *entries;
    int64_t pool;  /* entries in all */
    int most_room; /* for one list */

    /* The fewer the slots, the longer their lists. */
    __device__ __forceinline__ int room(const Worklist &worklist) const {
        return (int)hb_min(most_room, pool / max(1, worklist.used_end() - worklist.begin));
    }
};

/* Each slot's least estimates in a sample of its list. References are dealt into buckets, which start as a
 * huge value. The r-th least bucket then shows that r references have no greater estimate.
 *
 * A short list can be its own sample, and is then `whole`: each position's estimate is stored in a bucket of
 * its own, and there is no need to sweep again. */
struct Minima {
    int *values;
    int buckets; /* a power of two, unless `whole` */
    bool whole;
};

/* collect.cu: the sweeps over packed references. In a triangular one, each pair is offered to both of its
 * rows. The slots must then be in the order of their thresholds, which `sorted` has. */
hb_status hb_sweep_sample(const hb_tile *tile, const Sweep &sweep, const Minima &minima);
hb_status hb_sweep_candidates(const hb_tile *tile, const Sweep &sweep, const Candidates &candidates,
                              const float *sorted);

/* A few of a list's survivors. Lists differ in length, so the work on wide rows is dealt out in these. */
constexpr int PARCEL = 8;

struct alignas(8) Parcel {
    int list, first;
};

/* Bundles pay where references are in several pairs each, and the pairs fill the GPU. */
static __host__ __device__ __forceinline__ int64_t least_bundled_pairs(const hb_references &set) {
    return hb_max(1 << 16, 3 * set.count / 2);
}

/* A batch of a worklist's slots, all of them in use, on its way from candidates to neighbours. */
struct Batch {
    hb_neighbour_arguments search;
    Queries queries;
    Worklist worklist;
    Candidates candidates;
    int *survivors; /* the references to measure, laid out like the entries. Their distances replace those. */
    Parcel *parcels;     /* NULL for narrow rows */
    int *parcel_count;   /* the merge leaves it zero */
    uint8_t *unfinished; /* for each row */
    int *unfinished_count;
    int64_t first_query; /* the global index of row 0 */
    int64_t *indices;
    double *distances;
    void *spill;    /* hb_spill_bytes for each slot */
    void *bundling; /* scratch as hb_plan_bundles asks, or NULL */
    unsigned long long
        *excess; /* if the search has a limit: the survivors so far, less those that are wanted */

    /* None once the search is beyond its limit. */
    __device__ __forceinline__ int survivor_count(int list) const {
        return excess && *excess > (unsigned long long)search.most_excess ? 0 : candidates.counts[list];
    }

    /* Whether the survivors are measured in bundles. Only the device knows how many there are. */
    __device__ __forceinline__ bool bundled() const {
        return bundling && (int64_t)*parcel_count * PARCEL >= least_bundled_pairs(search.references);
    }

    __host__ __device__ __forceinline__ int lists() const {
        return worklist.end - worklist.begin;
    }

    __device__ __forceinline__ int64_t start_of(int list) const {
        return (int64_t)list * candidates.room(worklist);
    }

    __device__ __forceinline__ int *survivors_of(int list) const {
        return survivors + start_of(list);
    }

    __device__ __forceinline__ double *measures(int list) const {
        return (double *)candidates.entries + start_of(list);
    }
};

/* select.cu. The first sets thresholds from a sample. They are `optimistic`: low enough that one in about a
 * million proves too low. The second keeps the candidates that may be neighbours. Where a list overflowed or
 * optimism failed, it marks the query unfinished and gives it a threshold that is sure to be enough. */
void hb_choose_thresholds(const hb_tile *tile, const Batch &batch, const Minima &minima, int ratio);
void hb_narrow_candidates(const hb_tile *tile, const Batch &batch, bool optimistic);

/* Keeps the survivors of whole lists, which lie where each slot's candidates would. */
void hb_narrow_whole_lists(const hb_tile *tile, const Batch &batch);

/* Which of the least estimates in a sample gives the threshold, if the sample is this share of the list. */
static __host__ __device__ __forceinline__ int optimistic_rank(int64_t wanted, float share) {
    const float expected = (float)(wanted - 1) * share;
    return (int)hb_min(wanted, (int64_t)ceilf(expected + 4.8f * sqrtf(expected * (1 - share)) + 2.5f));
}

/* rank.cu: merges the measured survivors into the lists. */
hb_status hb_rank_survivors(const hb_tile *tile, const Batch &batch);
int64_t hb_spill_bytes(int64_t k);

/* The threads that work on one slot together: a warp, or a whole block where slots are few or large. */
template <int SIZE_>
struct Team {
    static constexpr int SIZE = SIZE_, THREADS = SIZE > HB_BLOCK ? SIZE : HB_BLOCK, IN_BLOCK = THREADS / SIZE;

    static __device__ __forceinline__ int member() {
        return threadIdx.x % SIZE;
    }

    static __device__ __forceinline__ int in_block() {
        return threadIdx.x / SIZE;
    }

    static __device__ __forceinline__ int number() {
        return blockIdx.x * IN_BLOCK + in_block();
    }

    static __device__ __forceinline__ void wait() {
        if constexpr (SIZE == HB_WARP) {
            __syncwarp();
        } else {
            __syncthreads();
        }
    }

    static unsigned blocks(const Worklist &worklist) {
        return (unsigned)hb_divide_up(worklist.end - worklist.begin, IN_BLOCK);
    }
};

using WarpTeam = Team<HB_WARP>;
using BlockTeam = Team<HB_BLOCK>;
using LargeTeam = Team<1024>;

static inline bool slots_are_few(const hb_tile *tile, const Worklist &worklist) {
    return worklist.end - worklist.begin <= 2 * tile->cuda->multiprocessors;
}

static inline bool warps_fill_gpu(const hb_tile *tile, const Worklist &worklist) {
    return worklist.end - worklist.begin >= 12 * tile->cuda->multiprocessors;
}

struct alignas(16) Neighbour {
    double distance;
    int64_t index;

    __device__ __forceinline__ bool operator<(const Neighbour &other) const {
        return hb_nearer(distance, index, other.distance, other.index);
    }
};

/* Fills the places of a list that no reference has yet. */
DEVICE Neighbour nobody() {
    return {INFINITY, INT64_MAX};
}

/* The sum over the lanes up to and including this one. The whole warp must call it. */
DEVICE int running_sum(int value) {
    for (int distance = 1; distance < HB_WARP; distance *= 2) {
        const int earlier = __shfl_up_sync(HB_ALL_LANES, value, distance);
        value += (int)threadIdx.x % HB_WARP >= distance ? earlier : 0;
    }
    return value;
}

/* Adds each lane's count to a counter at once, and returns where the lane's own places begin. */
DEVICE int reserve_in_warp(int *counter, int count) {
    const int through = running_sum(count);
    const int first = threadIdx.x % HB_WARP == HB_WARP - 1 ? atomicAdd(counter, through) : 0;
    return __shfl_sync(HB_ALL_LANES, first, HB_WARP - 1) + through - count;
}

/* Unfused, and summed in order, so that it equals the host's to the last bit. */
DEVICE double add_square(double sum, double x, double y) {
    return __dadd_rn(sum, __dmul_rn(x - y, x - y));
}
