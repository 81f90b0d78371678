/* Makes the bundles, by two counting sorts: of the lists, and of each group's pairs by their references. */
#include "algos/search/dense/cuda/bundles.cuh"

namespace {

constexpr int ORDERING_THREADS = 1024, THREAD_KEYS = 8, KEYS = ORDERING_THREADS * THREAD_KEYS;

struct Sorting {
    Bundling bundling;
    int *keys;    /* for each list */
    int *tallies; /* for each group and reference: the number of its pairs, and then where they begin */
};

/* A list's key is its lowest reference. Two lists have the same one as often as their references are shared:
 * this is Broder's MinHash. A warp takes each list. The kernel also clears the counts. */
__global__ void __launch_bounds__(HB_BLOCK) find_keys(const Batch batch, const Sorting sorting) {
    if (!batch.bundled()) {
        return;
    }
    const Bundling &bundling = sorting.bundling;
    for (int64_t i = hb_thread_index(); i < bundling.groups * batch.search.references.count;
         i += hb_thread_count()) {
        sorting.tallies[i] = 0;
        if (i < bundling.groups) {
            bundling.counts[i] = {};
        }
    }
    if (const int list = WarpTeam::number(); list < batch.lists()) {
        const int *survivors = batch.survivors_of(list), count = batch.survivor_count(list);
        int lowest = INT32_MAX;
#pragma unroll 8
        for (int i = WarpTeam::member(); i < count; i += HB_WARP) {
            lowest = min(lowest, __ldg(survivors + i));
        }
        lowest = hb_lane_min(lowest);
        if (WarpTeam::member() == 0) {
            sorting.keys[list] = lowest % KEYS;
        }
    }
}

__global__ void __launch_bounds__(ORDERING_THREADS) order_lists(const Batch batch, const Sorting sorting) {
    __shared__ int places[KEYS], placed;
    if (!batch.bundled()) {
        return;
    }
    const int lists = batch.lists();
    int *own = places + threadIdx.x * THREAD_KEYS, sum = 0;
    for (int key = threadIdx.x; key < KEYS; key += ORDERING_THREADS) {
        places[key] = 0;
    }
    if (threadIdx.x == 0) {
        placed = 0;
    }
    __syncthreads();
#pragma unroll 4
    for (int list = threadIdx.x; list < lists; list += ORDERING_THREADS) {
        atomicAdd(&places[__ldg(sorting.keys + list)], 1);
    }
    __syncthreads();
    for (int i = 0; i < THREAD_KEYS; i++) {
        sum += own[i];
    }
    for (int i = 0, place = reserve_in_warp(&placed, sum); i < THREAD_KEYS; i++) {
        const int count = own[i];
        own[i] = place;
        place += count;
    }
    __syncthreads();
#pragma unroll 4
    for (int list = threadIdx.x; list < lists; list += ORDERING_THREADS) {
        sorting.bundling.order[atomicAdd(&places[__ldg(sorting.keys + list)], 1)] = list;
    }
}

/* A block takes each list, twice: to count its pairs, and to place them. In between, their ranks among those
 * of the same reference lie where their distances will. */
__global__ void __launch_bounds__(HB_BLOCK)
    sort_pairs(const Batch batch, const Sorting sorting, bool placing) {
    if (!batch.bundled()) {
        return;
    }
    const Bundling &bundling = sorting.bundling;
    const unsigned group = blockIdx.x / bundling.group_lists, member = blockIdx.x % bundling.group_lists;
    const int list = bundling.order[blockIdx.x], count = batch.survivor_count(list);
    const int *survivors = batch.survivors_of(list);
    int *tallies = sorting.tallies + group * batch.search.references.count,
        *ranks = (int *)batch.measures(list);
    BundledPair *pairs = bundling.pairs + batch.start_of(group * bundling.group_lists);
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        if (placing) {
            pairs[tallies[survivors[i]] + ranks[i]] = {member, (unsigned)i};
        } else {
            ranks[i] = atomicAdd(tallies + survivors[i], 1);
        }
    }
}

constexpr int THREAD_REFERENCES = 4;

/* A thread takes a few references of the group blockIdx.x, and cuts each one's pairs into bundles that differ
 * by at most one. It runs twice, to count and then to place. Bundles stay small enough to give `busy` threads
 * one each. */
__global__ void __launch_bounds__(HB_BLOCK)
    cut_bundles(const Batch batch, const Sorting sorting, int busy, bool placing) {
    __shared__ int of_size[MOST_BUNDLED + 1];
    if (!batch.bundled()) {
        return;
    }
    const Bundling &bundling = sorting.bundling;
    GroupCounts &counts = bundling.counts[blockIdx.x];
    const int references = (int)batch.search.references.count,
              first = (blockIdx.y * HB_BLOCK + threadIdx.x) * THREAD_REFERENCES;
    const unsigned most_size = min(*batch.parcel_count / (busy / PARCEL) + 1, MOST_BUNDLED);
    int *tallies = sorting.tallies + (int64_t)blockIdx.x * references;
    unsigned pairs[THREAD_REFERENCES], all_pairs = 0;
#pragma unroll
    for (int i = 0; i < THREAD_REFERENCES; i++) {
        all_pairs += pairs[i] = first + i < references ? tallies[first + i] : 0;
    }
    if (threadIdx.x <= MOST_BUNDLED) {
        of_size[threadIdx.x] = 0;
    }
    if (!__syncthreads_or(all_pairs)) {
        return;
    }
    struct {
        unsigned bundles, size, larger; /* how many of them have one more */
        int places[2];
    } cuts[THREAD_REFERENCES] = {};
#pragma unroll
    for (int i = 0; i < THREAD_REFERENCES; i++) {
        if (auto &cut = cuts[i]; pairs[i]) {
            cut.bundles = (pairs[i] + most_size - 1) / most_size;
            cut.size = pairs[i] / cut.bundles;
            cut.larger = pairs[i] - cut.size * cut.bundles;
            cut.places[0] = atomicAdd(&of_size[cut.size], cut.bundles - cut.larger);
            cut.places[1] =
                cut.larger ? atomicAdd(&of_size[cut.size + 1], cut.larger) - (cut.bundles - cut.larger) : 0;
        }
    }
    __syncthreads();
    if (const int size = threadIdx.x; size <= MOST_BUNDLED && of_size[size]) {
        const int place = atomicAdd((placing ? counts.placed : counts.bundles) + size, of_size[size]);
        of_size[size] = placing ? counts.bundles_above(size) + place : 0;
    }
    if (!placing) {
        return;
    }
    unsigned pair = reserve_in_warp(&counts.pairs, all_pairs);
    Bundle *bundles = bundling.bundles + batch.start_of(blockIdx.x * bundling.group_lists);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < THREAD_REFERENCES; i++) {
        const auto &cut = cuts[i];
        if (pairs[i]) {
            tallies[first + i] = (int)pair;
        }
        for (int number = 0; number < (int)cut.bundles; number++) {
            const bool larger = number + cut.larger >= cut.bundles;
            bundles[of_size[cut.size + larger] + (larger ? cut.places[1] : cut.places[0]) + number] = {
                pair, cut.size + larger};
            pair += cut.size + larger;
        }
    }
}

} // namespace

bool hb_bundles_pay(const hb_references &set, int64_t queries) {
    constexpr int64_t LEAST_COLS = 384, MOST_REFERENCES = 1 << 20;
    const int64_t likely =
        set.crowded ? hb_max(set.wanted, set.count / 16) : set.wanted; /* survivors of a query */
    return set.frame.cols >= LEAST_COLS && set.count < MOST_REFERENCES &&
           queries * (likely + likely / 4) >= least_bundled_pairs(set) &&
           likely * set.frame.cols >= set.count;
}

void hb_plan_bundles(const hb_neighbour_arguments &search, int64_t room_per_row, hb_pass *pass) {
    constexpr int64_t ENTRY_BYTES = sizeof(BundledPair) + sizeof(Bundle);
    const int64_t group_bytes = search.references.count * (int64_t)sizeof(int) + (int64_t)sizeof(GroupCounts);
    pass->scratch_bytes_per_row +=
        room_per_row * ENTRY_BYTES + hb_divide_up(group_bytes, MOST_GROUP_LISTS) + 2 * (int64_t)sizeof(int);
    pass->scratch_bytes += search.spare_candidates * ENTRY_BYTES + group_bytes + HB_SCRATCH_PADDING;
}

Bundling hb_make_bundles(const hb_tile *tile, const Batch &batch) {
    const hb_references &set = batch.search.references;
    const int lists = batch.lists();
    cudaStream_t stream = tile->cuda->stream;
    void *scratch = batch.bundling;
    Sorting sorting = {};
    Bundling &bundling = sorting.bundling;
    bundling.groups = (int)hb_divide_up(lists, MOST_GROUP_LISTS);
    bundling.group_lists = (int)hb_divide_up(lists, bundling.groups);
    bundling.order = (int *)hb_take(&scratch, lists, sizeof(int));
    bundling.counts = (GroupCounts *)hb_take(&scratch, bundling.groups, sizeof(GroupCounts));
    bundling.pairs = (BundledPair *)hb_take(&scratch, batch.candidates.pool, sizeof(BundledPair));
    bundling.bundles = (Bundle *)hb_take(&scratch, batch.candidates.pool, sizeof(Bundle));
    sorting.keys = (int *)hb_take(&scratch, lists, sizeof(int));
    sorting.tallies = (int *)scratch;
    const auto clearing_blocks = hb_grid(tile, bundling.groups * set.count / 4);
    const auto list_threads =
        (unsigned)(set.crowded ? HB_BLOCK : hb_min(hb_round_up(set.wanted, HB_WARP), HB_BLOCK));
    const dim3 cutting_grid(bundling.groups, (unsigned)hb_divide_up(set.count, HB_BLOCK * THREAD_REFERENCES));
    find_keys<<<(unsigned)hb_max(WarpTeam::blocks(batch.worklist), clearing_blocks), HB_BLOCK, 0, stream>>>(
        batch, sorting);
    order_lists<<<1, ORDERING_THREADS, 0, stream>>>(batch, sorting);
    sort_pairs<<<lists, list_threads, 0, stream>>>(batch, sorting, false);
    for (const bool placing : {false, true}) {
        cut_bundles<<<cutting_grid, HB_BLOCK, 0, stream>>>(batch, sorting,
                                                           HB_BLOCK * tile->cuda->multiprocessors, placing);
    }
    sort_pairs<<<lists, list_threads, 0, stream>>>(batch, sorting, true);
    return bundling;
}
