/* Turns estimates into thresholds: first a sample's, then the candidates'. */
#include "algos/search/dense/cuda/differences.cuh"

namespace {

constexpr int BIN_BITS = 8, BINS = 1 << BIN_BITS, LANE_BINS = BINS / HB_WARP;
constexpr int IGNORED_BITS = 6; /* of an estimate: far less than its margin */

/* A team's shared memory. */
struct Selection {
    int bins[BINS];
    int low, high, rank, kept;
};

/* The first warp finds the bin that holds the rank, and narrows the range to it. */
__device__ __forceinline__ void enter_bin(Selection &state, int low, int high, int rank, int shift) {
    const int lane = threadIdx.x % HB_WARP;
    int own = 0;
    for (int i = 0; i < LANE_BINS; i++) {
        own += state.bins[lane * LANE_BINS + i];
    }
    const int through = running_sum(own);
    if (through - own < rank && rank <= through) {
        int bin = lane * LANE_BINS;
        for (rank -= through - own; rank > state.bins[bin]; bin++) {
            rank -= state.bins[bin];
        }
        state.low = low + (bin << shift);
        state.high = state.low + min(high - state.low, (1 << shift) - 1);
        state.rank = rank;
    }
}

/* At least the rank-th least of `count` estimates that lie `stride` ints apart, and hardly more. */
template <typename T>
__device__ __forceinline__ float select(Selection &state, const int *estimates, int stride, int count,
                                        int rank) {
    if (count < rank) {
        return INFINITY;
    }
    int low = INT32_MAX, high = 0;
    if (T::member() == 0) {
        state.low = low;
        state.high = high;
        state.rank = rank;
    }
#pragma unroll 4
    for (int i = T::member(); i < count; i += T::SIZE) {
        low = min(low, estimates[i * stride]);
        high = max(high, estimates[i * stride]);
    }
    for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
        low = min(low, __shfl_xor_sync(HB_ALL_LANES, low, distance));
        high = max(high, __shfl_xor_sync(HB_ALL_LANES, high, distance));
    }
    T::wait();
    if (threadIdx.x % HB_WARP == 0) {
        atomicMin(&state.low, max(low, 0));
        atomicMax(&state.high, high);
    }
    for (;;) {
        T::wait();
        low = state.low;
        high = state.high;
        rank = state.rank;
        if (high - low < 1 << IGNORED_BITS) {
            return __int_as_float(high);
        }
        const int shift = max(0, 32 - __clz(high - low) - BIN_BITS);
        for (int bin = T::member(); bin < BINS; bin += T::SIZE) {
            state.bins[bin] = 0;
        }
        T::wait();
#pragma unroll 4
        for (int i = T::member(); i < count; i += T::SIZE) {
            const int estimate = max(estimates[i * stride], 0);
            if (estimate >= low && estimate <= high) {
                atomicAdd(&state.bins[(estimate - low) >> shift], 1);
            }
        }
        T::wait();
        if (T::member() < HB_WARP) {
            enter_bin(state, low, high, rank, shift);
        }
    }
}

/* Nothing is of use beyond the last neighbour from earlier blocks, either. */
__device__ __forceinline__ float threshold_for(const Batch &batch, int row, float estimate, bool swept) {
    const hb_references &set = batch.search.references;
    const double last = batch.search.first_block ? INFINITY : batch.distances[(row + 1) * batch.search.k - 1];
    if (by_differences(set)) {
        return threshold_of_differences(fminf(estimate, __double2float_ru(last)), set.frame.cols);
    }
    const int zone = batch.queries.zone(row);
    const hb_traits query = batch.queries.traits[row];
    const hb_filter filter =
        set.packed ? filter_of(set, zone, query) : filter_of_scan(set, zone, query, swept);
    const float threshold = hb_threshold_for_rivals(&filter, estimate);
    return batch.search.first_block
               ? threshold
               : fminf(threshold, hb_threshold_in_data(&filter, &set.frame.zones[zone], last));
}

template <typename T>
__global__ void __launch_bounds__(HB_BLOCK)
    choose_thresholds(const Batch batch, const Minima minima, int ratio) {
    __shared__ Selection states[T::IN_BLOCK];
    const hb_references &set = batch.search.references;
    if (batch.worklist.begin + T::number() >= batch.worklist.end) {
        return;
    }
    const int row = batch.worklist.row(batch.worklist.begin + T::number()),
              length = hb_list_length(&set, batch.queries.zone(row));
    const int rank = optimistic_rank(set.wanted, (float)sampled_references(length, ratio) / (float)length);
    const float estimate =
        select<T>(states[T::in_block()], minima.values + (int64_t)T::number() * minima.buckets, 1,
                  minima.buckets, rank);
    if (T::member() == 0) {
        batch.candidates.thresholds[row] = threshold_for(batch, row, estimate, false);
    }
}

enum class Source { OPTIMISTIC_SWEEP, SURE_SWEEP, WHOLE_LIST };

template <typename T>
__global__ void __launch_bounds__(T::THREADS) narrow(const Batch batch, Source source) {
    __shared__ Selection states[T::IN_BLOCK];
    Selection &state = states[T::in_block()];
    const hb_references &set = batch.search.references;
    const Candidates &candidates = batch.candidates;
    const int list = T::number(), room = candidates.room(batch.worklist);
    if (batch.worklist.begin + list >= batch.worklist.end) {
        return;
    }
    const bool whole = source == Source::WHOLE_LIST;
    const int row = batch.worklist.row(batch.worklist.begin + list),
              count = whole ? room : candidates.counts[list];
    const Candidate *entries = candidates.entries + (int64_t)list * room;
    const int *estimates = &entries->estimate, stride = whole ? 1 : 2;
    const float used = whole ? FLT_MAX : candidates.thresholds[row];
    if (T::member() == 0) {
        state.kept = 0;
    }
    float needed = threshold_for(
        batch, row, select<T>(state, estimates, stride, min(count, room), (int)set.wanted), true);
    needed = source == Source::OPTIMISTIC_SWEEP ? needed : fminf(needed, used);
    const bool finished = count <= room && needed <= used;
    T::wait();
#pragma unroll 4
    for (int i = T::member(); i < (finished ? count : 0); i += T::SIZE) {
        if (__ldg(estimates + i * stride) < __float_as_int(needed)) {
            const int position = whole ? i : __ldg(&entries[i].position);
            batch.survivors[(int64_t)list * room + atomicAdd(&state.kept, 1)] =
                set.packed ? __ldg(set.members + position) : position;
        }
    }
    T::wait();
    if (batch.parcels && T::member() < HB_WARP) {
        const int parcels = (state.kept + PARCEL - 1) / PARCEL;
        const int first =
            __shfl_sync(HB_ALL_LANES, T::member() == 0 ? atomicAdd(batch.parcel_count, parcels) : 0, 0);
        for (int i = T::member(); i < parcels; i += HB_WARP) {
            batch.parcels[first + i] = {list, i * PARCEL};
        }
    }
    if (T::member() == 0) {
        candidates.counts[list] = state.kept;
        candidates.thresholds[row] = needed;
        batch.unfinished[row] = !finished;
        if (!finished) {
            atomicAdd(batch.unfinished_count, 1);
        }
        if (const int excess = (count > room ? count : state.kept) - (int)set.wanted;
            batch.excess && excess > 0) {
            atomicAdd(batch.excess, (unsigned long long)excess);
        }
        if (set.measured) {
            atomicAdd((unsigned long long *)set.measured, (unsigned long long)state.kept);
        }
    }
}

template <typename T>
void launch_narrow(const hb_tile *tile, const Batch &batch, Source source) {
    narrow<T><<<T::blocks(batch.worklist), T::THREADS, 0, tile->cuda->stream>>>(batch, source);
}

void narrow_from(const hb_tile *tile, const Batch &batch, Source source) {
    (warps_fill_gpu(tile, batch.worklist)  ? launch_narrow<WarpTeam>
     : slots_are_few(tile, batch.worklist) ? launch_narrow<LargeTeam>
                                           : launch_narrow<BlockTeam>)(tile, batch, source);
}

} // namespace

void hb_choose_thresholds(const hb_tile *tile, const Batch &batch, const Minima &minima, int ratio) {
    const bool warps = warps_fill_gpu(tile, batch.worklist);
    const auto kernel = warps ? choose_thresholds<WarpTeam> : choose_thresholds<BlockTeam>;
    kernel<<<(warps ? WarpTeam::blocks : BlockTeam::blocks)(batch.worklist), HB_BLOCK, 0,
             tile->cuda->stream>>>(batch, minima, ratio);
}

void hb_narrow_candidates(const hb_tile *tile, const Batch &batch, bool optimistic) {
    narrow_from(tile, batch, optimistic ? Source::OPTIMISTIC_SWEEP : Source::SURE_SWEEP);
}

void hb_narrow_whole_lists(const hb_tile *tile, const Batch &batch) {
    narrow_from(tile, batch, Source::WHOLE_LIST);
}
