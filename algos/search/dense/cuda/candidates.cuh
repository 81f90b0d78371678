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
 * huge value. The r-th least bucket then shows that r references have no greater estimate. */
struct Minima {
    int *values;
    int buckets; /* a power of two */
};

/* collect.cu: the sweeps over packed references. In a triangular one, each pair is offered to both of its
 * rows. The slots must then be in the order of their thresholds, which `sorted` has. */
hb_status hb_sweep_sample(const hb_tile *tile, const Sweep &sweep, const Minima &minima);
hb_status hb_sweep_candidates(const hb_tile *tile, const Sweep &sweep, const Candidates &candidates,
                              const float *sorted);

/* scan.cu: the same for a few queries, over the float32 references. A position is then a reference. */
void hb_scan_sample(const hb_tile *tile, const Sweep &sweep, const Queries &queries, const Minima &minima);
void hb_scan_candidates(const hb_tile *tile, const Sweep &sweep, const Queries &queries,
                        const Candidates &candidates);

/* A batch of a worklist's slots, all of them in use, on its way from candidates to neighbours. */
struct Batch {
    hb_neighbour_arguments search;
    Queries queries;
    Worklist worklist;
    Candidates candidates;
    int *survivors; /* the references to measure, laid out like the entries. Their distances replace those. */
    uint8_t *unfinished; /* for each row */
    int *unfinished_count;
    int64_t first_query; /* the global index of row 0 */
    int64_t *indices;
    double *distances;
    void *spill; /* hb_spill_bytes for each slot */
};

/* select.cu. The first sets thresholds from a sample. They are `optimistic`: low enough that one in about a
 * million proves too low. The second keeps the candidates that may be neighbours. Where a list overflowed or
 * optimism failed, it marks the query unfinished and gives it a threshold that is sure to be enough. */
void hb_choose_thresholds(const hb_tile *tile, const Batch &batch, const Minima &minima, int ratio);
void hb_narrow_candidates(const hb_tile *tile, const Batch &batch, bool optimistic);

/* Which of the least estimates in a sample gives the threshold, if the sample is this share of the list. */
static __host__ __device__ __forceinline__ int optimistic_rank(int64_t wanted, float share) {
    const float expected = (float)(wanted - 1) * share;
    return (int)hb_min(wanted, (int64_t)ceilf(expected + 4.8f * sqrtf(expected * (1 - share)) + 2.5f));
}

/* rank.cu: measures the survivors, and merges them into the lists. */
hb_status hb_rank_survivors(const hb_tile *tile, const Batch &batch);
int64_t hb_spill_bytes(int64_t k);

/* The threads that work on one slot together: a warp, or a whole block where slots are few or large. */
template <int SIZE_>
struct Team {
    static constexpr int SIZE = SIZE_, IN_BLOCK = HB_BLOCK / SIZE;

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

static inline bool warps_fill_gpu(const hb_tile *tile, const Worklist &worklist) {
    return worklist.end - worklist.begin >= 12 * tile->cuda->multiprocessors;
}

/* Unfused, and summed in order, so that it equals the host's to the last bit. */
DEVICE double add_square(double sum, double x, double y) {
    return __dadd_rn(sum, __dmul_rn(x - y, x - y));
}
