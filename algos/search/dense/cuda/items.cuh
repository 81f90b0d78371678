/* How the product's work is cut up. A *sweep* takes a worklist's queries past their zones' lists. An *item*
 * of it is one block of a zone's queries with one *share* of the list's tiles. Each multiprocessor keeps one
 * block of threads, which takes items in turn. */
#pragma once

#include "algos/search/dense/cuda/queries.cuh"

/* A packed tile is [step][8 references][piece][reference]: the 8 × 8 matrices that tensor cores read. */
constexpr int STEP_BYTES = HB_STEP_COLS * 2, TILE_STEP_BYTES = HB_TILE_REFERENCES * STEP_BYTES;

struct Sweep {
    hb_references set;
    const uint4 *queries;
    Worklist worklist;
    int ratio = 1;                    /* only the first of so many parts of each list is swept */
    bool triangular = false;          /* slots are positions, and meet only those up to their own */
    int64_t most_results = 1LL << 40; /* a limit on slots × shares */
    int *shares = nullptr;            /* gets the number of shares, unless NULL */

    /* launch_sweep sets the rest. */
    int steps = 0, query_pieces = 0, least_shares = 1;
    int chunk_steps = 0, stages = 0; /* references pass through a ring of stages, a chunk of a tile in each */
    int query_buffers = 0;           /* for shapes that hold their queries */
    int stage_bytes = 0, query_bytes = 0;
};

/* The references at the start of a list that stand for all of it. */
static __host__ __device__ __forceinline__ int sampled_references(int length, int ratio) {
    return (int)hb_min(length, hb_round_up(hb_divide_up(length, ratio), HB_TILE_REFERENCES));
}

/* Wide queries are read again for each tile. Shares make the multiprocessors read the same ones, so that
 * those stay in cache. Up to 1,000 columns they do so anyway. */
static inline int least_shares_for(int64_t cols) {
    return hb_steps_of(cols) > 64 ? (int)hb_min(hb_divide_up(hb_steps_of(cols), 16), 16) : 1;
}

struct Item {
    int first_slot, slots;
    int share, first_tile, end_tile;
    int list_tiles; /* in all shares together */
};

/* Lives in shared memory, followed by a ZoneWork for each zone. */
struct alignas(16) Plan {
    unsigned long long cheapest; /* a cost, then the number of shares */
    int blocks;

    struct ZoneWork {
        int first_block, first_slot, end_slot, first_tile, tiles;
    };

    __device__ __forceinline__ ZoneWork *zones() {
        return (ZoneWork *)(this + 1);
    }
};

static inline int plan_bytes(int zones) {
    return (int)(sizeof(Plan) + zones * sizeof(Plan::ZoneWork));
}

/* The time that the busiest multiprocessor takes, in tiles. Each item adds a few for its start. */
DEVICE int64_t cost_of_shares(int shares, int blocks, int64_t all_tiles, int most_tiles, bool even) {
    constexpr int START = 2;
    const int item = (most_tiles + shares - 1) / shares + START;
    return even ? (int64_t)(((unsigned)blocks * shares + gridDim.x - 1) / gridDim.x) * item
                : (all_tiles + (int64_t)blocks * shares * START) / gridDim.x + item;
}

/* The whole block calls it. Each thread tries one number of shares. */
template <int BLOCK_QUERIES>
DEVICE void make_plan(const Sweep &sweep, Plan *plan) {
    const Worklist &worklist = sweep.worklist;
    const int zone_count = sweep.set.frame.zone_count;
    Plan::ZoneWork *zones = plan->zones();
    if ((int)threadIdx.x < zone_count) {
        const int zone = threadIdx.x, length = hb_list_length(&sweep.set, zone);
        zones[zone] = {0, 0, zone_count > 1 ? worklist.slot_counts->zones[zone] : worklist.used_end(),
                       sweep.set.frame.zones[zone].first / HB_TILE_REFERENCES,
                       (sampled_references(length, sweep.ratio) + HB_TILE_REFERENCES - 1) /
                           HB_TILE_REFERENCES};
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        plan->blocks = 0;
        plan->cheapest = ~0ULL;
        for (int zone = 0, first = 0; zone < zone_count; zone++) {
            Plan::ZoneWork &work = zones[zone];
            work.first_block = plan->blocks;
            work.first_slot = max(first, worklist.begin);
            first += work.end_slot;
            work.end_slot = max(work.first_slot, min(first, worklist.end));
            plan->blocks += (work.end_slot - work.first_slot + BLOCK_QUERIES - 1) / BLOCK_QUERIES;
        }
    }
    __syncthreads();
    int64_t all_tiles = 0;
    int most_tiles = 1, slots = 0;
    for (int zone = 0; zone < zone_count; zone++) {
        const int own = zones[zone].end_slot - zones[zone].first_slot;
        slots += own;
        all_tiles += (int64_t)((own + BLOCK_QUERIES - 1) / BLOCK_QUERIES) * zones[zone].tiles;
        most_tiles = own ? max(most_tiles, zones[zone].tiles) : most_tiles;
    }
    const int shares = min(sweep.least_shares, (most_tiles + 1) / 2) + (int)threadIdx.x;
    if (threadIdx.x == 0 || (threadIdx.x < 2 * gridDim.x && !sweep.triangular && shares <= most_tiles &&
                             (int64_t)shares * slots <= sweep.most_results)) {
        const int64_t cost = cost_of_shares(shares, plan->blocks, all_tiles, most_tiles, zone_count == 1);
        atomicMin(&plan->cheapest, (unsigned long long)cost << 16 | shares);
    }
    __syncthreads();
    if (sweep.shares && blockIdx.x == 0 && threadIdx.x == 0) {
        *sweep.shares = (int)(plan->cheapest & 0xffff);
    }
}

/* This block's item in a round, if there is one. Every other round is dealt backwards, which evens out items
 * that shrink. Shares begin at a multiple of TILES. */
template <int BLOCK_QUERIES, int TILES>
DEVICE bool find_item(const Sweep &sweep, Plan *plan, int round, Item &item) {
    const unsigned shares = (unsigned)(plan->cheapest & 0xffff);
    const unsigned number = round * gridDim.x + (round % 2 ? gridDim.x - 1 - blockIdx.x : blockIdx.x);
    const int turn = (int)(shares > 1 ? number / shares : number), zone_count = sweep.set.frame.zone_count;
    if (turn >= plan->blocks) {
        return false;
    }
    const int block = sweep.triangular ? plan->blocks - 1 - turn : turn; /* the longest first */
    int zone = 0;
    for (int half = zone_count > 1 ? HB_MOST_ZONES / 2 : 0; half > 0; half /= 2) {
        zone += zone + half < zone_count && plan->zones()[zone + half].first_block <= block ? half : 0;
    }
    const Plan::ZoneWork work = plan->zones()[zone];
    item.first_slot = work.first_slot + (block - work.first_block) * BLOCK_QUERIES;
    item.slots = min(BLOCK_QUERIES, work.end_slot - item.first_slot);
    item.list_tiles =
        sweep.triangular ? (item.first_slot + item.slots - 1) / HB_TILE_REFERENCES + 1 : work.tiles;
    item.share = (int)(number - turn * shares);
    const unsigned runs = (item.list_tiles + TILES - 1) / TILES;
    item.first_tile = work.first_tile;
    item.end_tile = work.first_tile + item.list_tiles;
    if (shares > 1) { /* short items would feel these divisions */
        item.first_tile += (int)(runs * item.share / shares) * TILES;
        item.end_tile =
            work.first_tile + min(item.list_tiles, (int)(runs * (item.share + 1) / shares) * TILES);
    }
    return true;
}
