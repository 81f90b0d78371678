/* The nearest centre, on CUDA. Rows whose labels still stand are left alone. For the others one sweep keeps
 * the two least estimates in registers, which settles nearly all of them. The few in doubt are swept again
 * for their candidates, which are measured. */
#include "algos/search/dense/cuda/candidates.cuh"
#include "algos/search/dense/cuda/sweep.cuh"

namespace {

constexpr int ROWS = Estimates::ROWS, BUNCHES = Estimates::BUNCHES, BUNCH = Estimates::BUNCH;
constexpr int MOST_QUERIES = 1 << 24; /* in one tile */
constexpr int FEW_CANDIDATES = 24;    /* more than these take a whole block */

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
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
#pragma unroll
            for (int bunch = FIRST_BUNCH; bunch < FIRST_BUNCH + BUNCHES / 2; bunch++) {
                lines[row].offer(estimates.least(row, bunch), tile * BUNCHES + bunch);
#pragma unroll
                for (int member = 0; member < BUNCH; member++) {
                    columns[row][member] = min(columns[row][member], estimates.at(row, bunch, member));
                }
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

template <typename S>
__global__ void __launch_bounds__(S::THREADS, 1) lead(const Sweep sweep, Leaders *results) {
    LeaderFinder finder = {results, Room(sweep).plan, (int)sweep.set.count, {}, {}};
    run_sweep<S>(sweep, finder);
}

struct Labels {
    hb_references centres;
    int32_t *nearest;
    float *expiry;
};

struct PickExpired {
    Labels labels;

    __device__ __forceinline__ bool operator()(int, int row, int) const {
        return !hb_label_stands(&labels.centres, labels.nearest[row], labels.expiry[row]);
    }
};

/* Labels every row that it is asked about, and picks those where the second comes too close. */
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
        const int nearest = labels.nearest[row] = labels.centres.members[top.position];
        if (second > threshold) {
            labels.expiry[row] = hb_expiry(&labels.centres, zone, &filter, nearest, best, second);
            return false;
        }
        labels.expiry[row] = 0;
        thresholds[row] = threshold;
        return true;
    }
};

struct Settlement {
    Labels labels;
    Queries queries;
    Worklist doubts;
    Candidates candidates;
    int lanes; /* that measure one centre together */
};

/* A centre, and its squared distance summed in any order. */
struct Measured {
    double distance;
    int centre;
};

__device__ __attribute__((noinline)) double direct_distance(const float *row, const double *centre,
                                                            int64_t cols) {
    double sum = 0;
#pragma unroll 4
    for (int64_t c = 0; c < cols; c++) {
        sum = add_square(sum, row[c], centre[c]);
    }
    return sum;
}

/* Only near ties need the definition's order. */
__device__ __forceinline__ Measured nearer(const hb_references &centres, const float *row, Measured a,
                                           Measured b) {
    const int64_t cols = centres.frame.cols;
    if (b.centre < 0 || hb_surely_farther(b.distance, a.distance, cols)) {
        return a;
    }
    if (a.centre < 0 || hb_surely_farther(a.distance, b.distance, cols)) {
        return b;
    }
    const auto *values = (const double *)centres.values;
    return hb_nearer(direct_distance(row, values + a.centre * cols, cols), a.centre,
                     direct_distance(row, values + b.centre * cols, cols), b.centre)
               ? a
               : b;
}

/* A group of lanes measures every `stride`-th of a slot's candidates, or of its whole list if they
 * overflowed. */
__device__ __forceinline__ Measured measure(const Settlement &job, int slot, int room, int first,
                                            int stride) {
    const hb_references &centres = job.labels.centres;
    const int row = job.doubts.row(slot), zone = job.queries.zone(row), listed = job.candidates.counts[slot];
    const int cols = (int)centres.frame.cols, lane = threadIdx.x & (job.lanes - 1);
    const int count = listed > room ? hb_list_length(&centres, zone) : listed;
    const unsigned group = HB_ALL_LANES >> (HB_WARP - job.lanes) << (threadIdx.x % HB_WARP - lane);
    const float *values = job.queries.values + (int64_t)row * cols;
    Measured best = {INFINITY, -1};
    for (int i = first; i < count; i += stride) {
        const int centre =
            centres.members[listed > room ? centres.frame.zones[zone].first + i
                                          : job.candidates.entries[(int64_t)slot * room + i].position];
        const double *own = (const double *)centres.values + (int64_t)centre * cols;
        double sum = 0;
#pragma unroll 8
        for (int c = lane; c < cols; c += job.lanes) {
            const double difference = __ldg(values + c) - __ldg(own + c);
            sum += difference * difference;
        }
        best = nearer(centres, values, best, {group_sum(sum, job.lanes, group), centre});
    }
    if (centres.measured && first == 0 && lane == 0) {
        atomicAdd((unsigned long long *)centres.measured, (unsigned long long)count);
    }
    return best;
}

/* Each group of lanes takes a slot. Those with many candidates are left for the whole block. */
__global__ void __launch_bounds__(HB_BLOCK) settle(const Settlement job) {
    __shared__ Measured leaders[HB_BLOCK / QUAD];
    const hb_references &centres = job.labels.centres;
    const int groups = HB_BLOCK / job.lanes, group = threadIdx.x / job.lanes, end = job.doubts.used_end();
    const int room = job.candidates.room(job.doubts), few = min(room, FEW_CANDIDATES);
    for (int first = blockIdx.x * groups; first < end; first += gridDim.x * groups) {
        const bool many = first + group < end && job.candidates.counts[first + group] > few;
        if (first + group < end && !many) {
            const Measured best = measure(job, first + group, room, 0, 1);
            if (threadIdx.x % job.lanes == 0) {
                job.labels.nearest[job.doubts.row(first + group)] = best.centre;
            }
        }
        if (!__syncthreads_or(many)) {
            continue;
        }
        for (int slot = first; slot < min(first + groups, end); slot++) {
            if (job.candidates.counts[slot] <= few) {
                continue;
            }
            const int row = job.doubts.row(slot);
            Measured best = measure(job, slot, room, group, groups);
            for (int half = groups / 2; half > 0; half /= 2) {
                if (threadIdx.x % job.lanes == 0 && group >= half && group < 2 * half) {
                    leaders[group] = best;
                }
                __syncthreads();
                if (threadIdx.x % job.lanes == 0 && group < half) {
                    best = nearer(centres, job.queries.values + row * centres.frame.cols, best,
                                  leaders[group + half]);
                }
            }
            if (threadIdx.x == 0) {
                job.labels.nearest[row] = best.centre;
            }
            __syncthreads();
        }
    }
}

/* The room for Leaders, which the candidates then take over. More centres need more of both. */
int64_t results_per_row(const hb_references &centres) {
    const int64_t tiles = hb_divide_up(centres.count, HB_TILE_REFERENCES);
    return hb_max(least_shares_for(centres.frame.cols), hb_min(4 + tiles / 4, 32));
}

struct Counters {
    int shares;
    SlotCounts searched, doubted;
};

} // namespace

void hb_plan_nearest_on_cuda(const hb_references *centres, hb_pass *pass) {
    pass->tile_rows = MOST_QUERIES;
    pass->scratch_bytes = (int64_t)sizeof(Counters) + HB_SCRATCH_PADDING;
    pass->scratch_bytes_per_row =
        results_per_row(*centres) * (int64_t)sizeof(Leaders) + 4 * (int64_t)sizeof(int);
}

hb_status hb_nearest_on_cuda(const hb_tile *tile, const hb_references *centres, const int32_t **nearest) {
    const hb_view *views = tile->views;
    const int64_t rows = tile->rows, cols = centres->frame.cols,
                  most_results = rows * results_per_row(*centres);
    const Queries queries = {(const float *)views[HB_SEARCH_QUERIES].data, (int)rows,
                             centres->frame.zone_count > 1 ? (uint8_t *)views[HB_SEARCH_ZONES].data : nullptr,
                             (uint4 *)views[HB_SEARCH_PACKED].data,
                             (hb_traits *)views[HB_SEARCH_TRAITS].data};
    const Labels labels = {*centres, (int32_t *)views[HB_SEARCH_NEAREST].data,
                           (float *)views[HB_SEARCH_EXPIRY].data};
    void *scratch = tile->scratch;
    auto *counters = (Counters *)hb_take(&scratch, 1, sizeof(Counters));
    auto *results = (Leaders *)hb_take(&scratch, most_results, sizeof(Leaders));
    const Candidates candidates = {(float *)hb_take(&scratch, rows, sizeof(float)),
                                   (int *)hb_take(&scratch, rows, sizeof(int)), (Candidate *)results,
                                   2 * most_results, (int)centres->count};
    const NewWorklist searched = {(int *)hb_take(&scratch, rows, sizeof(int)), &counters->searched, nullptr},
                      doubted = {(int *)hb_take(&scratch, rows, sizeof(int)), &counters->doubted,
                                 candidates.counts};
    HB_TRY_CUDA(cudaMemsetAsync(counters, 0, sizeof *counters, tile->cuda->stream));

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
    Sweep leading = sweep;
    leading.most_results = most_results;
    leading.shares = &counters->shares;
    HB_TRY(launch_sweep(tile, leading, lead<Narrow>, lead<Wide>, results));
    sweep.worklist =
        pick_rows(tile, queries, sweep.worklist, doubted,
                  PickDoubtful{labels, queries.traits, results, &counters->shares, candidates.thresholds});
    HB_TRY(hb_sweep_candidates(tile, sweep, candidates, nullptr));
    const int lanes = cols <= 32 ? 4 : cols <= 192 ? 8 : HB_WARP;
    settle<<<hb_grid(tile, rows * lanes), HB_BLOCK, 0, tile->cuda->stream>>>(
        Settlement{labels, queries, sweep.worklist, candidates, lanes});
    *nearest = labels.nearest;
    return HB_OK;
}
