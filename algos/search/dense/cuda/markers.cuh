/* The two consumers of a sweep that find rivals. A second sweep takes only the rows in doubt, but for wide
 * rows it costs far more than to look out for every row's rivals during the first. */
#pragma once

#include "algos/search/dense/cuda/doubts.cuh"
#include "algos/search/dense/cuda/sweep.cuh"

/* A bunch's part of a lane's word of marks. */
DEVICE unsigned marks_below(Estimates estimates, int row, int bunch, int threshold) {
    unsigned marks = 0;
#pragma unroll
    for (int member = 0; member < Estimates::BUNCH; member++) {
        if (estimates.at(row, bunch, member) < threshold) {
            marks |= 1U << (bunch * Estimates::BUNCH + member);
        }
    }
    return marks;
}

DEVICE int zone_of_item(const Queries &queries, const Worklist &worklist, const Item &item) {
    return queries.zones ? queries.zones[worklist.row(item.first_slot)] : 0;
}

DEVICE int first_tile_of(const hb_references &set, int zone) {
    return set.frame.zones[zone].first / HB_TILE_REFERENCES;
}

/* For the first sweep. Its thresholds come from the least estimates so far, so they pass every rival. */
struct Lookout {
    const Sweep &sweep;
    const Queries &queries;
    Sighting *sightings;
    Sighting *own[Estimates::ROWS]; /* by tile; NULL for a query that the item lacks */
    hb_filter filter;               /* even lanes have the first row's, and odd ones the second's */

    __device__ __forceinline__ void begin(const Item &item) {
        const int zone = zone_of_item(queries, sweep.worklist, item);
        const int64_t tiles = hb_divide_up(sweep.set.count, HB_TILE_REFERENCES);
        int rows[Estimates::ROWS];
#pragma unroll
        for (int row = 0; row < Estimates::ROWS; row++) {
            const int query = Estimates::query(row);
            rows[row] = sweep.worklist.row(item.first_slot + min(query, item.slots - 1));
            own[row] = query < item.slots
                           ? sightings + (rows[row] * tiles - first_tile_of(sweep.set, zone)) * QUAD +
                                 threadIdx.x % QUAD
                           : nullptr;
        }
        filter = filter_of(sweep.set, zone, queries.traits[threadIdx.x % 2 ? rows[1] : rows[0]]);
    }

    /* `first` and `second` are the lane's least estimates so far for its two rows, this tile's included. */
    __device__ __forceinline__ void take(Estimates estimates, int tile, int first, int second) const {
        const bool odd = threadIdx.x % 2;
        int best = min(odd ? second : first, __shfl_xor_sync(HB_ALL_LANES, odd ? first : second, 1));
        best = min(best, __shfl_xor_sync(HB_ALL_LANES, best, 2));
        const int own_threshold = __float_as_int(hb_threshold_for_rivals(&filter, estimate_from(best)));
#pragma unroll
        for (int row = 0; row < Estimates::ROWS; row++) {
            const int threshold = __shfl_sync(HB_ALL_LANES, own_threshold, row, 2);
            Sighting seen = {INFINITE_BITS, 0};
#pragma unroll
            for (int bunch = 0; bunch < Estimates::BUNCHES; bunch++) {
                seen.least = min(seen.least, estimates.least(row, bunch));
                seen.marks |= marks_below(estimates, row, bunch, threshold);
            }
            if (own[row]) {
                own[row][tile * QUAD] = seen;
            }
        }
    }
};

/* For a second sweep, in which a warp's queries are a squad. */
struct Marker {
    static_assert(WARP_QUERIES == SQUAD);
    const Doubts &doubts;
    const float *thresholds_of_rows;
    uint4 *marks; /* by tile; NULL but in the first quad of a warp that has queries */
    int thresholds[Estimates::ROWS];

    __device__ __forceinline__ void begin(const Item &item) {
        const int first = threadIdx.x / HB_WARP * SQUAD,
                  zone = zone_of_item(doubts.queries, doubts.worklist, item);
        const int64_t squad = squad_number(item.first_slot + first, zone);
        marks = first < item.slots && threadIdx.x % HB_WARP < QUAD
                    ? doubts.marks + squad * doubts.mark_stride - first_tile_of(doubts.labels.centres, zone)
                    : nullptr;
#pragma unroll
        for (int row = 0; row < Estimates::ROWS; row++) {
            const int query = Estimates::query(row);
            thresholds[row] =
                query < item.slots
                    ? __float_as_int(thresholds_of_rows[doubts.worklist.row(item.first_slot + query)])
                    : INT32_MIN;
        }
    }

    __device__ __forceinline__ void take(Estimates estimates, int tile) const {
        unsigned word = 0;
#pragma unroll
        for (int bunch = 0; bunch < Estimates::BUNCHES; bunch++) {
            if (__any_sync(HB_ALL_LANES, (estimates.least(0, bunch) < thresholds[0]) |
                                             (estimates.least(1, bunch) < thresholds[1]))) {
                word |= marks_below(estimates, 0, bunch, thresholds[0]) |
                        marks_below(estimates, 1, bunch, thresholds[1]);
            }
        }
#pragma unroll
        for (int distance = QUAD; distance < HB_WARP; distance *= 2) {
            word |= __shfl_xor_sync(HB_ALL_LANES, word, distance);
        }
        if (marks) {
            ((unsigned *)(marks + tile))[threadIdx.x % QUAD] = word;
        }
    }

    __device__ __forceinline__ void end(const Item &) const {
    }
};

/* For a kernel that only rows of up to HB_MOST_HELD_STEPS need. */
template <typename... Arguments>
static hb_status launch_narrow_sweep(const hb_tile *tile, const Sweep &sweep,
                                     void (*kernel)(Sweep, Arguments...), Arguments... arguments) {
    void (*const no_wide_kernel)(Sweep, Arguments...) = nullptr;
    return launch_sweep(tile, sweep, kernel, no_wide_kernel, arguments...);
}
