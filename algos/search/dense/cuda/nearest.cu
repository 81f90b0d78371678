/* The nearest centre, on CUDA. Rows whose labels still stand are left alone. For the others one sweep keeps
 * the two least estimates in registers, which settles nearly all of them. For the rest, float64 decides among
 * the rivals: see doubts.cuh. */
#include "algos/search/dense/cuda/markers.cuh"

namespace {

constexpr int ROWS = Estimates::ROWS, BUNCHES = Estimates::BUNCHES, BUNCH = Estimates::BUNCH;
constexpr int MOST_QUERIES = 1 << 24; /* in one tile */
constexpr int64_t MOST_PAIRS = 1LL << 32;

struct alignas(16) Leaders {
    int best, second, position;

    static __device__ __forceinline__ Leaders none() {
        return {INFINITE_BITS, INFINITE_BITS, 0};
    }

    __device__ __forceinline__ void offer(int estimate, int place) {
        position = estimate < best ? place : position;
        second = min(second, max(best, estimate));
        best = min(best, estimate);
    }

    __device__ __forceinline__ void merge(const Leaders &other) {
        offer(other.best, other.position);
        second = min(second, other.second);
    }
};

/* One instruction on Hopper, which the compiler does not always find by itself. */
DEVICE int least_of(int a, int b, int c) {
    int least;
    asm("{.reg .s32 t; min.s32 t, %1, %2; min.s32 %0, t, %3;}" : "=r"(least) : "r"(b), "r"(c), "r"(a));
    return least;
}

/* Think of a row's estimates as a table, with a line for each bunch. The best lies in the best line and the
 * best column. The second differs from it in one of the two, so it leads the second line or the second
 * column. Minima of lines and columns are far cheaper than comparing each estimate with the leaders. */
struct LeaderFinder {
    Leaders *results; /* for each slot, one for each share */
    const Plan *plan;
    int centres;
    Leaders lines[ROWS];
    int columns[ROWS][BUNCH];

    __device__ __forceinline__ void begin(const Item &) {
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            lines[row] = Leaders::none();
#pragma unroll
            for (int &column : columns[row]) {
                column = INFINITE_BITS;
            }
        }
    }

    template <int FIRST_BUNCH>
    __device__ __forceinline__ void take_half(Estimates estimates, int tile) {
        static_assert(BUNCHES / 2 == 2);
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
#pragma unroll
            for (int bunch = FIRST_BUNCH; bunch < FIRST_BUNCH + BUNCHES / 2; bunch++) {
                lines[row].offer(estimates.least(row, bunch), tile * BUNCHES + bunch);
            }
#pragma unroll
            for (int member = 0; member < BUNCH; member++) {
                columns[row][member] = least_of(columns[row][member], estimates.at(row, FIRST_BUNCH, member),
                                                estimates.at(row, FIRST_BUNCH + 1, member));
            }
        }
    }

    __device__ __forceinline__ void take(Estimates estimates, int tile) {
        take_half<0>(estimates, tile);
        if (centres > HB_TILE_REFERENCES / 2) { /* else the rest is padding */
            take_half<BUNCHES / 2>(estimates, tile);
        }
    }

    __device__ __forceinline__ void end(const Item &item) {
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            Leaders own = Leaders::none();
#pragma unroll
            for (int member = 0; member < BUNCH; member++) {
                own.offer(columns[row][member], Estimates::position(0, member) - Estimates::position(0, 0));
            }
            own.second = min(own.second, lines[row].second);
            own.position += lines[row].position * (HB_TILE_REFERENCES / BUNCHES) + Estimates::position(0, 0);
#pragma unroll
            for (int distance = 1; distance < QUAD; distance *= 2) {
                own.merge({__shfl_xor_sync(HB_ALL_LANES, own.best, distance),
                           __shfl_xor_sync(HB_ALL_LANES, own.second, distance),
                           __shfl_xor_sync(HB_ALL_LANES, own.position, distance)});
            }
            if (threadIdx.x % QUAD == 0 && Estimates::query(row) < item.slots) {
                results[(int64_t)(item.first_slot + Estimates::query(row)) * (int)(plan->cheapest & 0xffff) +
                        item.share] = own;
            }
        }
    }
};

struct LeaderFinderWithLookout : LeaderFinder {
    Lookout lookout;

    __device__ __forceinline__ void begin(const Item &item) {
        LeaderFinder::begin(item);
        lookout.begin(item);
    }

    __device__ __forceinline__ void take(Estimates estimates, int tile) {
        LeaderFinder::take(estimates, tile);
        lookout.take(estimates, tile, lines[0].best, lines[1].best);
    }
};

template <typename S, bool LOOKS_OUT>
__global__ void __launch_bounds__(S::THREADS, 1)
    lead(const Sweep sweep, Leaders *results, const Queries queries, Sighting *sightings) {
    if (hb_thread_index() == 0) {
        count_in(sweep.set.searched, sweep.worklist.used_end());
    }
    LeaderFinder finder = {results, Room(sweep).plan, (int)sweep.set.count, {}, {}};
    if constexpr (LOOKS_OUT) {
        LeaderFinderWithLookout both = {finder, {sweep, queries, sightings, {}, {}}};
        run_sweep<S>(sweep, both);
    } else {
        run_sweep<S>(sweep, finder);
    }
}

constexpr float IN_DOUBT = -INFINITY; /* as an expiry */

/* Labels every row that it is asked about, and picks those where the second comes too close. Each of those
 * gets the first share's leader that is a rival, so that rows with much the same rivals tend to get the same
 * label. */
struct PickDoubtful {
    Labels labels;
    const hb_traits *traits;
    const Leaders *results;
    const int *shares;
    float *thresholds;

    __device__ __forceinline__ bool operator()(int slot, int row, int zone) const {
        Leaders top = results[(int64_t)slot * *shares];
        for (int share = 1; share < *shares; share++) {
            top.merge(results[(int64_t)slot * *shares + share]);
        }
        const hb_filter filter = filter_of(labels.centres, zone, traits[row]);
        const float best = estimate_from(top.best), second = estimate_from(top.second),
                    threshold = hb_threshold_for_rivals(&filter, best);
        if (second > threshold) {
            const int nearest = labels.nearest[row] = labels.centres.members[top.position];
            labels.expiry[row] = hb_expiry(&labels.centres, zone, &filter, nearest, best, second);
            return false;
        }
        const Leaders *first = results + (int64_t)slot * *shares;
        while (first->best != top.best && estimate_from(first->best) > threshold) {
            first++;
        }
        labels.nearest[row] = labels.centres.members[first->position];
        labels.expiry[row] = IN_DOUBT;
        thresholds[row] = threshold;
        return true;
    }
};

struct PickInDoubt {
    const float *expiry;

    __device__ __forceinline__ bool operator()(int, int row, int) const {
        return expiry[row] == IN_DOUBT;
    }
};

int64_t tiles_of(const hb_references &centres) {
    return hb_divide_up(centres.count, HB_TILE_REFERENCES);
}

/* The room for Leaders, which the doubts' order and then their marks take over. More centres need more of
 * both. */
int64_t results_per_row(const hb_references &centres) {
    static_assert(sizeof(Leaders) == sizeof *Doubts::marks);
    const int64_t tiles = tiles_of(centres);
    const int64_t shares = hb_max(least_shares_for(centres.frame.cols), hb_min(4 + tiles / 4, 32));
    return hb_max(shares, hb_divide_up(tiles, SQUAD));
}

int64_t sightings_per_row(const hb_references &centres) {
    return hb_steps_of(centres.frame.cols) > HB_MOST_HELD_STEPS ? tiles_of(centres) * QUAD : 0;
}

bool are_narrow(const hb_references &centres) {
    return centres.frame.cols <= HB_FEW_STEPS * HB_STEP_COLS;
}

struct Counters {
    int shares;
    SlotCounts searched, doubted;
    DoubtBins bins;
};

} // namespace

void hb_plan_nearest_on_cuda(const hb_references *centres, hb_pass *pass) {
    pass->tile_rows = MOST_QUERIES;
    if (centres->few) {
        if (!are_narrow(*centres)) {
            hb_plan_few_wide(*centres, pass);
        }
        return;
    }
    const int64_t spare_marks = centres->frame.zone_count * tiles_of(*centres);
    pass->scratch_bytes =
        (int64_t)sizeof(Counters) + spare_marks * (int64_t)sizeof(Leaders) + HB_SCRATCH_PADDING;
    pass->scratch_bytes_per_row = results_per_row(*centres) * (int64_t)sizeof(Leaders) +
                                  sightings_per_row(*centres) * (int64_t)sizeof(Sighting) +
                                  3 * (int64_t)sizeof(int);
    if (sightings_per_row(
            *centres)) { /* they grow with the pairs, and so many pairs keep a GPU busy for long */
        pass->tile_rows = hb_min(MOST_QUERIES, hb_divide_up(MOST_PAIRS, centres->count));
    }
}

hb_status hb_nearest_on_cuda(const hb_tile *tile, const hb_references *centres, const int32_t **nearest) {
    const hb_view *views = tile->views;
    const int64_t rows = tile->rows, most_results = rows * results_per_row(*centres);
    const Queries queries = {(const float *)views[HB_SEARCH_QUERIES].data, (int)rows,
                             centres->frame.zone_count > 1 ? (uint8_t *)views[HB_SEARCH_ZONES].data : nullptr,
                             (uint4 *)views[HB_SEARCH_PACKED].data,
                             (hb_traits *)views[HB_SEARCH_TRAITS].data};
    const Labels labels = {*centres, (int32_t *)views[HB_SEARCH_NEAREST].data,
                           (float *)views[HB_SEARCH_EXPIRY].data};
    *nearest = labels.nearest;
    if (centres->few) {
        return are_narrow(*centres) ? hb_label_among_few_narrow(tile, labels)
                                    : hb_label_among_few_wide(tile, labels, queries);
    }
    void *scratch = tile->scratch;
    auto *counters = (Counters *)hb_take(&scratch, 1, sizeof(Counters));
    HB_TRY_CUDA(cudaMemsetAsync(counters, 0, sizeof *counters, tile->cuda->stream));
    const int64_t spare_marks = centres->frame.zone_count * tiles_of(*centres),
                  seen = rows * sightings_per_row(*centres);
    auto *results = (Leaders *)hb_take(&scratch, most_results + spare_marks, sizeof(Leaders));
    auto *sightings = seen ? (Sighting *)hb_take(&scratch, seen, sizeof(Sighting)) : nullptr;
    auto *thresholds = (float *)hb_take(&scratch, rows, sizeof(float));
    const NewWorklist searched = {(int *)hb_take(&scratch, rows, sizeof(int)), &counters->searched, nullptr},
                      doubted = {(int *)hb_take(&scratch, rows, sizeof(int)), &counters->doubted, nullptr};

    Sweep sweep = {};
    sweep.set = *centres;
    sweep.queries = queries.packed;
    sweep.worklist = everyone(queries);
    if (!views[HB_SEARCH_PACKED].stale) {
        sweep.worklist = pick_rows(tile, queries, sweep.worklist, searched, PickExpired{labels});
    } else {
        if (queries.zones) {
            hb_find_zones(tile, *centres, queries);
            sweep.worklist = pick_rows(tile, queries, sweep.worklist, searched, PickAll());
        }
        hb_pack_queries(tile, *centres, queries);
    }
    sweep.most_results = most_results;
    sweep.shares = &counters->shares;
    HB_TRY(sightings
               ? launch_sweep(tile, sweep, lead<Narrow, true>, lead<Wide, true>, results, queries, sightings)
               : launch_narrow_sweep(tile, sweep, lead<Narrow, false>, results, queries, sightings));

    Doubts doubts = {labels, queries, {}, (uint4 *)results, (int)tiles_of(*centres)};
    doubts.worklist = pick_rows(tile, queries, sweep.worklist, doubted,
                                PickDoubtful{labels, queries.traits, results, &counters->shares, thresholds},
                                PickInDoubt{labels.expiry});
    doubts.worklist = hb_order_doubts(tile, doubts, &counters->bins, (int2 *)results, searched.rows);
    HB_TRY(hb_mark_rivals(tile, doubts, thresholds, sightings));
    hb_settle_doubts(tile, doubts);
    return HB_OK;
}
