/* The consumers that find candidates: one takes a sample's least estimates, and one all that pass a
 * threshold.
 */
#include "algos/search/dense/cuda/candidates.cuh"
#include "algos/search/dense/cuda/sweep.cuh"

namespace {

constexpr int ROWS = Estimates::ROWS, BUNCHES = Estimates::BUNCHES, BUNCH = Estimates::BUNCH;

/* A lane keeps each bunch's least over a *span* of tiles before it goes to a bucket. A sample with too few
 * bunches to fill the buckets has a span of 0, and every estimate goes there. */
struct Sampler {
    const Sweep &sweep;
    const Minima &minima;
    int least[ROWS][BUNCHES];
    int lists[ROWS]; /* -1 for a query that the item lacks */
    int span_bits, last_tile;

    __device__ __forceinline__ void begin(const Item &item) {
        const int span = min(item.list_tiles * BUNCHES * QUAD / minima.buckets, 64);
        span_bits = 31 - __clz(span);
        last_tile = item.end_tile - 1;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const int query = Estimates::query(row);
            lists[row] = query < item.slots ? item.first_slot + query - sweep.worklist.begin : -1;
#pragma unroll
            for (int &value : least[row]) {
                value = INFINITE_BITS;
            }
        }
    }

    __device__ __forceinline__ void deal(int row, int bucket, int estimate) const {
        if (lists[row] >= 0) {
            atomicMin(minima.values + (int64_t)lists[row] * minima.buckets + (bucket & (minima.buckets - 1)),
                      estimate);
        }
    }

    __device__ __forceinline__ void store(Estimates estimates, int tile) const {
#pragma unroll
        for (int i = 0; i < Estimates::COUNT / 2; i++) {
            const int row = i % ROWS, bunch = i / ROWS * 2 / BUNCH, member = i / ROWS * 2 % BUNCH;
            if (lists[row] >= 0) {
                *(int2 *)(minima.values + (int64_t)lists[row] * minima.buckets + tile * HB_TILE_REFERENCES +
                          Estimates::position(bunch, member)) =
                    make_int2(estimates.at(row, bunch, member), estimates.at(row, bunch, member + 1));
            }
        }
    }

    __device__ __forceinline__ void take(Estimates estimates, int tile) {
        if (minima.whole) {
            store(estimates, tile);
            return;
        }
        if (span_bits < 0) {
#pragma unroll
            for (int i = 0; i < Estimates::COUNT; i++) {
                const int place = i / ROWS;
                deal(i % ROWS, tile * HB_TILE_REFERENCES + place * QUAD + threadIdx.x % QUAD,
                     estimates.at(i % ROWS, place / BUNCH, place % BUNCH));
            }
            return;
        }
#pragma unroll
        for (int i = 0; i < ROWS * BUNCHES; i++) {
            least[i % ROWS][i / ROWS] = min(least[i % ROWS][i / ROWS], estimates.least(i % ROWS, i / ROWS));
        }
        if (tile == last_tile || (tile + 1) >> span_bits != tile >> span_bits) {
#pragma unroll
            for (int i = 0; i < ROWS * BUNCHES; i++) {
                deal(i % ROWS, ((tile >> span_bits) * BUNCHES + i / ROWS) * QUAD + threadIdx.x % QUAD,
                     least[i % ROWS][i / ROWS]);
                least[i % ROWS][i / ROWS] = INFINITE_BITS;
            }
        }
    }

    __device__ __forceinline__ void end(const Item &) {
    }
};

/* Most estimates cost half an instruction. The few that pass wait in the lane's own log, since every trip to
 * an atomic holds up a whole warp group. All warps empty their logs at the same tiles, so that those delays
 * coincide. A logged position is doubled, and has the row in its lowest bit. */
constexpr int FULL_LOG = 40, LOG_ROOM = FULL_LOG + Estimates::COUNT, TILES_PER_LOG = 512, AT_ONCE = 4;

template <bool TRIANGULAR>
struct Collector {
    const Sweep &sweep;
    const Candidates &candidates;
    const float *sorted;
    Candidate *log, *top;
    int first_list;
    int thresholds[ROWS];

    __device__ __forceinline__ void begin(const Item &item) {
        first_list = item.first_slot + Estimates::query(0) - sweep.worklist.begin;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const int query = Estimates::query(row);
            thresholds[row] =
                query < item.slots
                    ? __float_as_int(candidates.thresholds[sweep.worklist.row(item.first_slot + query)])
                    : INT32_MIN;
        }
    }

    __device__ __forceinline__ void take(Estimates estimates, int tile) {
        int least[ROWS][BUNCHES];
        bool any = false;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
#pragma unroll
            for (int bunch = 0; bunch < BUNCHES; bunch++) {
                least[row][bunch] = estimates.least(row, bunch);
            }
            any |=
                min(min(least[row][0], least[row][1]), min(least[row][2], least[row][3])) < thresholds[row];
        }
        if (any) {
#pragma unroll
            for (int i = 0; i < ROWS * BUNCHES; i++) {
                if (least[i / BUNCHES][i % BUNCHES] < thresholds[i / BUNCHES]) {
                    log_bunch(estimates, tile, i / BUNCHES, i % BUNCHES);
                }
            }
        }
        if (__any_sync(HB_ALL_LANES, top > log + FULL_LOG) || tile % TILES_PER_LOG == TILES_PER_LOG - 1) {
            empty_log();
        }
    }

    __device__ __forceinline__ void log_bunch(Estimates estimates, int tile, int row, int bunch) {
#pragma unroll
        for (int member = 0; member < BUNCH; member++) {
            if (estimates.at(row, bunch, member) < thresholds[row]) {
                *top++ = {estimates.at(row, bunch, member),
                          2 * (tile * HB_TILE_REFERENCES + Estimates::position(bunch, member)) + row};
            }
        }
    }

    /* Adds entries to lists, with their atomics in flight together. A negative list takes none. */
    __device__ __forceinline__ void append(const int (&lists)[AT_ONCE], const Candidate (&entries)[AT_ONCE],
                                           int room) const {
        int places[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            places[i] = lists[i] >= 0 ? atomicAdd(candidates.counts + lists[i], 1) : room;
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            if (places[i] < room) {
                candidates.entries[(int64_t)lists[i] * room + places[i]] = entries[i];
            }
        }
    }

    /* A pair belongs to its later row, whose threshold is the greater. So one test has served both. */
    __device__ __forceinline__ void offer_to_both(int logged, int room) const {
#pragma unroll 1
        for (int first = 0; first < logged; first += AT_ONCE) {
            Candidate entries[AT_ONCE], mirrored[AT_ONCE];
            int lists[AT_ONCE], others[AT_ONCE];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                const Candidate entry = log[min(first + i, logged - 1)];
                const int own = first_list + entry.position % 2 * 8, other = entry.position / 2;
                const bool mine = first + i < logged && other <= own;
                entries[i] = {entry.estimate, other};
                mirrored[i] = {entry.estimate, own};
                lists[i] = mine ? own : -1;
                others[i] = mine && other < own && entry.estimate < __float_as_int(__ldg(sorted + other))
                                ? other
                                : -1;
            }
            append(lists, entries, room);
            append(others, mirrored, room);
        }
    }

    __device__ __forceinline__ void offer_to_own(int logged, int room) const {
        int later = 0;
#pragma unroll 4
        for (int i = 0; i < logged; i++) {
            later += log[i].position & 1;
        }
        int place = logged > later ? atomicAdd(candidates.counts + first_list, logged - later) : 0;
        int later_place = later ? atomicAdd(candidates.counts + first_list + 8, later) : 0;
#pragma unroll 4
        for (int i = 0; i < logged; i++) {
            const Candidate entry = log[i];
            const int row = entry.position & 1, own_place = row ? later_place++ : place++;
            if (own_place < room) {
                candidates.entries[(int64_t)(first_list + 8 * row) * room + own_place] = {entry.estimate,
                                                                                          entry.position / 2};
            }
        }
    }

    __device__ __forceinline__ void empty_log() {
        if (const int logged = (int)(top - log)) {
            const int room = candidates.room(sweep.worklist);
            TRIANGULAR ? offer_to_both(logged, room) : offer_to_own(logged, room);
            top = log;
        }
        __syncwarp();
    }

    __device__ __forceinline__ void end(const Item &) {
        empty_log();
    }
};

template <typename S>
__global__ void __launch_bounds__(S::THREADS, 1) sample(const Sweep sweep, const Minima minima) {
    Sampler sampler = {sweep, minima, {}, {}, 0, 0};
    run_sweep<S>(sweep, sampler);
}

template <typename S, bool TRIANGULAR>
__global__ void __launch_bounds__(S::THREADS, 1)
    collect(const Sweep sweep, const Candidates candidates, const float *sorted) {
    Candidate log[LOG_ROOM];
    Collector<TRIANGULAR> collector = {sweep, candidates, sorted, log, log, 0, {}};
    run_sweep<S>(sweep, collector);
}

} // namespace

hb_status hb_sweep_sample(const hb_tile *tile, const Sweep &sweep, const Minima &minima) {
    return launch_sweep(tile, sweep, sample<Narrow>, sample<Wide>, minima);
}

hb_status hb_sweep_candidates(const hb_tile *tile, const Sweep &sweep, const Candidates &candidates,
                              const float *sorted) {
    return sweep.triangular
               ? launch_sweep(tile, sweep, collect<Narrow, true>, collect<Wide, true>, candidates, sorted)
               : launch_sweep(tile, sweep, collect<Narrow, false>, collect<Wide, false>, candidates, sorted);
}
