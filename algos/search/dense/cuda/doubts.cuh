/* The rows whose nearest centre the product leaves in doubt. They are settled in *squads*: up to SQUAD
 * neighbouring slots of one zone. A squad's *rivals* are the centres that may be the nearest to any of its
 * rows.
 */
#pragma once

#include "algos/search/dense/cuda/nearest.cuh"

#include <cub/block/block_scan.cuh>

constexpr int SQUAD = 16;

/* A tile's *marks* are a bit for each rival. Each word covers the estimates of one lane of a quad. */
DEVICE int position_of_mark(int bit) {
    return bit % 32 / 2 * 8 + bit / 32 * 2 + bit % 2;
}

/* Each row has one of its rivals as its label so far. */
struct Doubts {
    Labels labels;
    Queries queries;
    Worklist worklist;
    uint4 *marks;    /* for each squad, and each tile of its list */
    int mark_stride; /* 0 if all squads have the same rivals */

    /* The slots of the zone that has this thread's number. */
    __device__ __forceinline__ int slots_of_own_zone() const {
        static_assert(HB_BLOCK == HB_MOST_ZONES);
        return queries.zones ? worklist.slot_counts->zones[threadIdx.x]
               : threadIdx.x ? 0
                             : worklist.used_end();
    }
};

/* A zone's last squad may be short, so each zone moves the numbers of those that follow on by one. */
DEVICE int squad_number(int first_slot, int zone) {
    return first_slot / SQUAD + zone;
}

struct Squad {
    int zone, first_slot;
    int slots; /* not positive where a number is not in use */
};

struct Squads {
    const int *starts; /* each zone's first slot */
    int zones, count;

    /* The whole block, of HB_BLOCK threads, calls it. */
    __device__ __forceinline__ explicit Squads(const Doubts &doubts)
        : zones(doubts.labels.centres.frame.zone_count),
          count(squad_number(doubts.worklist.used_end(), zones)) {
        using Scan = cub::BlockScan<int, HB_BLOCK, cub::BLOCK_SCAN_WARP_SCANS>;
        __shared__ Scan::TempStorage storage;
        __shared__ int sums[HB_MOST_ZONES + 1];
        Scan(storage).InclusiveSum(doubts.slots_of_own_zone(), sums[threadIdx.x + 1]);
        if (threadIdx.x == 0) {
            sums[0] = 0;
        }
        __syncthreads();
        starts = sums;
    }

    __device__ __forceinline__ Squad operator[](int number) const {
        int zone = 0;
        for (int half = zones > 1 ? HB_MOST_ZONES / 2 : 0; half > 0; half /= 2) {
            zone +=
                zone + half < zones && squad_number(starts[zone + half], zone + half) <= number ? half : 0;
        }
        const int first = starts[zone] + (number - squad_number(starts[zone], zone)) * SQUAD;
        return {zone, first, min(SQUAD, starts[zone + 1] - first)};
    }
};

/* It starts as zeros. */
struct alignas(16) DoubtBins {
    static constexpr int COUNT = 8192;
    int counts[COUNT];
};

/* What one lane saw of a row in one tile: its least estimate, and the marks of those that might be rivals. */
struct alignas(8) Sighting {
    int least;
    unsigned marks;
};

/* rivals.cu. The first returns a worklist in which squads have fewer rivals, if that repays its cost.
 * `places` and `ordered` have room for every row. The second fills in the marks: from the sightings, which
 * are laid out [row][tile][lane], or if there are none by another sweep. */
Worklist hb_order_doubts(const hb_tile *tile, const Doubts &doubts, DoubtBins *bins, int2 *places,
                         int *ordered);
hb_status hb_mark_rivals(const hb_tile *tile, const Doubts &doubts, const float *thresholds,
                         const Sighting *sightings);

/* settle.cu: labels each row with the nearest of its squad's rivals. */
void hb_settle_doubts(const hb_tile *tile, const Doubts &doubts);
