/* A tile's queries on CUDA, and worklists of them.
 *
 * A *worklist* lists the queries that a step is for, zone after zone. Each has a *slot* in it. How many there
 * are is often known only to the device. */
#pragma once

#include "algos/search/dense/cuda/instructions.cuh"
#include "algos/search/dense/references.h"

constexpr int QUAD = 4;       /* lanes that share a row of a product */
constexpr int PIECE_COLS = 8; /* a *piece* is 16 bytes of a packed row */
constexpr int INFINITE_BITS = 0x7f800000;

struct Queries {
    const float *values;
    int count;
    uint8_t *zones; /* NULL where there is only zone 0 */
    uint4 *packed;  /* hb_query_steps for each row */
    hb_traits *traits;

    __device__ __forceinline__ int zone(int row) const {
        return zones ? zones[row] : 0;
    }
};

/* pack.cu and zones.cu */
void hb_pack_queries(const hb_tile *tile, const hb_references &set, const Queries &queries);
void hb_find_zones(const hb_tile *tile, const hb_references &set, const Queries &queries);

/* Packs zone 0's list again, in the order of these references. */
void hb_repack_references(const hb_tile *tile, const hb_references &set, const int *order);

/* For packed references. */
DEVICE hb_filter filter_of(const hb_references &set, int zone, hb_traits query) {
    return hb_filter_of(&set, zone, hb_cuda_errors(set.frame.cols), query);
}

/* Estimates are compared as the ints of their bits. That is wrong only among negative ones, which are
 * rounding errors, and are all as good as zero. */
DEVICE float estimate_from(int bits) {
    return __int_as_float(max(bits, 0));
}

/* It starts as zeros. */
struct SlotCounts {
    int total;
    int zones[HB_MOST_ZONES], placed[HB_MOST_ZONES];
};

struct Worklist {
    const int *rows;               /* NULL: slot i holds row i */
    const SlotCounts *slot_counts; /* NULL: every slot is in use, and in zone 0 */
    int begin, end;                /* the slots to work on, if they are in use */

    __device__ __forceinline__ int row(int slot) const {
        return rows ? rows[slot] : slot;
    }

    __device__ __forceinline__ int used_end() const {
        return slot_counts ? min(end, slot_counts->total) : end;
    }
};

static inline Worklist everyone(const Queries &queries) {
    return {nullptr, nullptr, 0, queries.count};
}

/* Where a new worklist goes. */
struct NewWorklist {
    int *rows;
    SlotCounts *slot_counts;
    int *cleared; /* unless NULL, gets a zero for each slot */
};

/* Adds one to a counter for each lane that names one, and returns the lane's own place. */
DEVICE int take_place(int *counters, int counter) {
    if (__all_sync(HB_ALL_LANES, counter < 0)) {
        return 0;
    }
    const unsigned same = __match_any_sync(HB_ALL_LANES, counter),
                   earlier = same & ((1U << threadIdx.x % HB_WARP) - 1);
    const int first = counter >= 0 && !earlier ? atomicAdd(&counters[counter], __popc(same)) : 0;
    return __shfl_sync(HB_ALL_LANES, first, __ffs((int)same) - 1) + __popc(earlier);
}

constexpr int PICKED_BY_THREAD = 4; /* unless the GPU has a thread for each row */

/* With several zones it runs twice, to count and then to place. Thread z keeps zone z's books. */
template <typename Pick>
static __global__ void __launch_bounds__(HB_BLOCK)
    copy_picked_rows(const Queries queries, const Worklist from, const NewWorklist into, const Pick pick,
                     bool placing, int own) {
    static_assert(HB_BLOCK == HB_MOST_ZONES);
    __shared__ int counts[HB_MOST_ZONES], firsts[HB_MOST_ZONES];
    int zone_first = 0;
    if (placing && queries.zones) {
        firsts[threadIdx.x] = into.slot_counts->zones[threadIdx.x];
        __syncthreads();
        for (unsigned zone = 0; zone < threadIdx.x; zone++) {
            zone_first += firsts[zone];
        }
    }
    const int end = from.used_end(), stride = own * HB_BLOCK;
    for (int first = from.begin + blockIdx.x * stride; first < end; first += gridDim.x * stride) {
        counts[threadIdx.x] = 0;
        __syncthreads();
        int rows[PICKED_BY_THREAD], zones[PICKED_BY_THREAD], places[PICKED_BY_THREAD];
#pragma unroll
        for (int i = 0; i < PICKED_BY_THREAD; i++) {
            const int slot = first + i * HB_BLOCK + threadIdx.x;
            rows[i] = from.row(min(slot, end - 1));
            zones[i] = queries.zone(rows[i]);
            zones[i] = i < own && slot < end && pick(slot, rows[i], zones[i]) ? zones[i] : -1;
        }
#pragma unroll
        for (int i = 0; i < PICKED_BY_THREAD; i++) {
            places[i] = take_place(counts, zones[i]);
        }
        __syncthreads();
        if (const int count = counts[threadIdx.x]) {
            int *counter = !queries.zones ? &into.slot_counts->total
                           : placing      ? &into.slot_counts->placed[threadIdx.x]
                                          : &into.slot_counts->zones[threadIdx.x];
            firsts[threadIdx.x] = zone_first + atomicAdd(counter, count);
            if (!placing) {
                atomicAdd(&into.slot_counts->total, count);
            }
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < PICKED_BY_THREAD; i++) {
            if (placing && zones[i] >= 0) {
                into.rows[firsts[zones[i]] + places[i]] = rows[i];
                if (into.cleared) {
                    into.cleared[firsts[zones[i]] + places[i]] = 0;
                }
            }
        }
    }
}

/* The worklist of the queries for which pick(slot, row, zone) holds. With several zones they are asked a
 * second time, through `again`. */
template <typename Pick, typename Again>
static Worklist pick_rows(const hb_tile *tile, const Queries &queries, const Worklist &from,
                          const NewWorklist &into, const Pick &pick, const Again &again) {
    const int own = from.end - from.begin > 2048 * tile->cuda->multiprocessors ? PICKED_BY_THREAD : 1;
    const unsigned blocks = hb_grid(tile, hb_divide_up(from.end - from.begin, own));
    cudaStream_t stream = tile->cuda->stream;
    copy_picked_rows<<<blocks, HB_BLOCK, 0, stream>>>(queries, from, into, pick, !queries.zones, own);
    if (queries.zones) {
        copy_picked_rows<<<blocks, HB_BLOCK, 0, stream>>>(queries, from, into, again, true, own);
    }
    return {into.rows, into.slot_counts, 0, from.end - from.begin};
}

template <typename Pick>
static Worklist pick_rows(const hb_tile *tile, const Queries &queries, const Worklist &from,
                          const NewWorklist &into, const Pick &pick) {
    return pick_rows(tile, queries, from, into, pick, pick);
}

struct PickAll {
    __device__ __forceinline__ bool operator()(int, int, int) const {
        return true;
    }
};

/* The sum over each aligned group of `lanes`, a power of two. `members` are the lanes that call it. */
template <typename T>
DEVICE T group_sum(T value, int lanes, unsigned members = HB_ALL_LANES) {
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(members, value, distance);
    }
    return value;
}

/* A row's hash is the sum of these. */
DEVICE unsigned hash_of_word(unsigned word, int column) {
    unsigned mixed = (word + (unsigned)column * 0x9e3779b9U) * 0x85ebca6bU;
    mixed = (mixed ^ mixed >> 15) * 0xc2b2ae35U;
    mixed = (mixed ^ mixed >> 13) * 0x27d4eb2fU;
    return mixed ^ mixed >> 16;
}

/* Raises a maximum of floats that are not negative. Most calls need no atomic. */
DEVICE void raise_to(float *maximum, float value) {
    if (value > *(volatile float *)maximum) {
        atomicMax((int *)maximum, __float_as_int(value));
    }
}
