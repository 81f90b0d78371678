/* How the scan of wide rows is cut up. A *unit* is one warp's references with a round's queries, and each
 * block gets an equal span of the units. */
#pragma once

#include "algos/search/dense/cuda/items.cuh"

constexpr int WARP_REFERENCES = 16;

struct Round {
    int zone, first_slot, slots;
    int first_place, references; /* of the zone's list. After the last round there are none. */
};

struct ZoneLoad {
    int slots, length; /* of its list, as far as that is swept */
};

/* The whole block calls it. */
DEVICE void note_zone_loads(const Sweep &sweep, ZoneLoad *zones) {
    const Worklist &worklist = sweep.worklist;
    const int count = sweep.set.frame.zone_count;
    for (int zone = threadIdx.x; zone < count; zone += blockDim.x) {
        zones[zone] = {count > 1 ? worklist.slot_counts->zones[zone] : worklist.end,
                       sampled_references(hb_list_length(&sweep.set, zone), sweep.ratio)};
    }
    __syncthreads();
    for (int zone = 0, first = 0; threadIdx.x == 0 && zone < count; zone++) {
        const int begin = max(first, worklist.begin);
        first += zones[zone].slots;
        zones[zone].slots = max(0, min(first, worklist.end) - begin);
    }
    __syncthreads();
}

/* Goes through this block's rounds. A few empty units at the end of each list stand for the cost of a round.
 */
template <int WARPS, int QUERIES>
struct Planner {
    static constexpr int EMPTY_UNITS = 3;
    const ZoneLoad *zones;
    int zone = 0, first_slot, slots_left; /* in the zone */
    int64_t next, end;                    /* counted from the first unit of the queries at `first_slot` */

    __device__ __forceinline__ int units_of(int number) const {
        return (zones[number].length + WARP_REFERENCES - 1) / WARP_REFERENCES + EMPTY_UNITS;
    }

    __device__ __forceinline__ Planner(const Sweep &sweep, const ZoneLoad *loads)
        : zones(loads), first_slot(sweep.worklist.begin), slots_left(loads[0].slots) {
        int64_t all = 0;
        for (int number = 0; number < sweep.set.frame.zone_count; number++) {
            all += (int64_t)((zones[number].slots + QUERIES - 1) / QUERIES) * units_of(number);
        }
        next = all * blockIdx.x / gridDim.x;
        end = all * (blockIdx.x + 1) / gridDim.x;
    }

    /* A span's rounds in one list are of even size. */
    __device__ __forceinline__ Round next_round() {
        while (next < end) {
            if (slots_left == 0) {
                slots_left = zones[++zone].slots;
                continue;
            }
            const int units = units_of(zone), slots = min(slots_left, QUERIES);
            if (next < units - EMPTY_UNITS) {
                const int left = (int)(hb_min(end, units - EMPTY_UNITS) - next),
                          rounds = (left + WARPS - 1) / WARPS;
                const int warps = (left + rounds - 1) / rounds, first_place = (int)next * WARP_REFERENCES;
                next += warps;
                return {zone, first_slot, slots, first_place,
                        min(warps * WARP_REFERENCES, zones[zone].length - first_place)};
            }
            next = hb_max(next - units, 0);
            end -= units;
            first_slot += slots;
            slots_left -= slots;
        }
        return {};
    }
};
