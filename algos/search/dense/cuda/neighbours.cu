/* The k nearest references, on CUDA. A sample of the references gives each query a threshold. One sweep then
 * collects all that pass it, so nearly all of the work is the bare product. The candidates' own estimates
 * narrow them down, and only the survivors are measured.
 *
 * A query whose candidates overflow tries again with more room, among fewer queries. So hard data costs in
 * proportion to its candidates. To learn whether any query must, this kernel waits for the device. */
#include "algos/cuda_sort.cuh"
#include "algos/search/dense/cuda/bundles.cuh"
#include "algos/search/dense/cuda/differences.cuh"
#include "algos/search/dense/cuda/measure.cuh"

namespace {

constexpr int64_t TILE_BYTES = 1LL << 30, MOST_SPARE_CANDIDATES = 1 << 24, LEAST_SYMMETRIC_ROWS = 1 << 15;
constexpr int ROOM_GROWTH = 8;
constexpr int64_t CANDIDATE_BYTES = sizeof(Candidate) + sizeof(int) + sizeof(Parcel) / PARCEL;

struct Sampling {
    int ratio;   /* of a list to its sample */
    int buckets; /* for Minima */
    int room;    /* for the candidates that the sample's threshold lets pass, nearly always */
};

/* A larger sample costs more of the product, and a smaller one more candidates. */
Sampling choose_sampling(const hb_references &set) {
    constexpr double CANDIDATE_COST = 40000; /* in multiplications */
    constexpr int LEAST_STEPS = 4;           /* narrower rows are no quicker */
    const double list_cost = (double)set.count * set.listed_share * (set.packed ? 1 : 8) *
                             (double)(hb_max(hb_steps_of(set.frame.cols), LEAST_STEPS) * HB_STEP_COLS);
    Sampling best = {1, 0, 0};
    double least = INFINITY;
    for (const int ratio : {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64}) {
        const double rank = optimistic_rank(set.wanted, 1.0f / (float)ratio);
        if (list_cost / ratio + CANDIDATE_COST * rank * ratio < least) {
            least = list_cost / ratio + CANDIDATE_COST * rank * ratio;
            best = {ratio, 32, (int)hb_min((int64_t)(1.25 * ratio * (rank + 4 * sqrt(rank) + 3)), set.count)};
        }
    }
    /* Whole tiles make the sample of a short list a greater share of it. */
    const int64_t shortest = set.frame.zone_count > 1 ? set.wanted : set.count;
    const int rank =
        optimistic_rank(set.wanted, (float)sampled_references((int)shortest, best.ratio) / (float)shortest);
    while (best.buckets < hb_min(6LL * rank, set.count)) {
        best.buckets *= 2;
    }
    best.room = (int)hb_max(best.room, best.buckets / 2); /* the buckets borrow the candidates' memory */
    return best;
}

int64_t sorting_bytes(const hb_neighbour_arguments &search) {
    return search.symmetric ? hb_sort_scratch(search.references.count) + 4 * search.references.count + 128
                            : 0;
}

struct Outcome {
    unsigned long long excess;
    int unfinished;
};

struct Counters {
    Outcome outcome;
    SlotCounts slot_counts;
};

struct Workspace {
    Batch batch;
    Sampling sampling;
    Counters *counters[2];
    int *worklists[2]; /* each attempt picks from one into the other */
    void *sorting;
};

Workspace take_workspace(const hb_tile *tile, const hb_neighbour_arguments &search) {
    const int64_t rows = tile->rows;
    const hb_references &set = search.references;
    void *scratch = tile->scratch;
    Workspace work = {};
    Batch &batch = work.batch;
    work.sampling = choose_sampling(set);
    batch.search = search;
    batch.first_query = tile->first;
    batch.indices = (int64_t *)tile->views[HB_SEARCH_INDICES].data;
    batch.distances = (double *)tile->views[HB_SEARCH_DISTANCES].data;
    batch.queries.values = (const float *)tile->views[HB_SEARCH_QUERIES].data;
    batch.queries.count = (int)rows;
    batch.queries.packed = (uint4 *)hb_take(&scratch, rows * hb_query_steps(set.frame.cols), STEP_BYTES);
    batch.queries.traits = (hb_traits *)hb_take(&scratch, rows, sizeof(hb_traits));
    batch.queries.zones = set.frame.zone_count > 1 ? (uint8_t *)hb_take(&scratch, rows, 1) : nullptr;
    batch.unfinished = (uint8_t *)hb_take(&scratch, rows, 1);
    batch.candidates.pool = rows * work.sampling.room + search.spare_candidates;
    batch.candidates.most_room = (int)set.count;
    batch.candidates.thresholds = (float *)hb_take(&scratch, rows, sizeof(float));
    batch.candidates.entries = (Candidate *)hb_take(&scratch, batch.candidates.pool, sizeof(Candidate));
    batch.survivors = (int *)hb_take(&scratch, batch.candidates.pool, sizeof(int));
    if (set.frame.cols >= HB_WIDE_COLS) {
        batch.parcels = (Parcel *)hb_take(&scratch, batch.candidates.pool / PARCEL + rows, sizeof(Parcel));
    }
    batch.spill = hb_take(&scratch, rows * hb_spill_bytes(search.k), 1);
    batch.candidates.counts = (int *)hb_take(&scratch, rows, sizeof(int));
    batch.parcel_count = (int *)hb_take(&scratch, 1, sizeof(int));
    for (int i = 0; i < 2; i++) {
        work.counters[i] = (Counters *)hb_take(&scratch, 1, sizeof(Counters));
    }
    for (int *&worklist : work.worklists) {
        worklist = (int *)hb_take(&scratch, rows, sizeof(int));
    }
    work.sorting = hb_take(&scratch, sorting_bytes(search), 1);
    batch.bundling = search.bundled && hb_bundles_fit(tile) ? scratch : nullptr;
    return work;
}

Sweep sweep_of(const Batch &batch) {
    Sweep sweep = {};
    sweep.set = batch.search.references;
    sweep.queries = batch.queries.packed;
    sweep.query_pieces = 2 * (int)hb_query_steps(sweep.set.frame.cols);
    sweep.worklist = batch.worklist;
    return sweep;
}

hb_status run_scan(const hb_tile *tile, const Scan &scan) {
    const hb_references &set = scan.sweep.set;
    if (!by_differences(set) && set.frame.cols >= HB_WIDE_COLS) {
        return hb_scan_wide_rows(tile, scan);
    }
    (by_differences(set) ? hb_scan_differences : hb_scan_narrow_rows)(tile, scan);
    return HB_OK;
}

hb_status take_sample(const hb_tile *tile, const Batch &batch, const Minima &minima, int ratio) {
    Sweep sweep = sweep_of(batch);
    sweep.ratio = ratio;
    return sweep.set.packed ? hb_sweep_sample(tile, sweep, minima)
                            : run_scan(tile, {sweep, batch.queries, minima, {}});
}

hb_status set_thresholds(const hb_tile *tile, const Workspace &work) {
    const Batch &batch = work.batch;
    const Minima minima = {(int *)batch.candidates.entries, work.sampling.buckets, false};
    HB_TRY_CUDA(
        cudaMemsetAsync(minima.values, 0x7f, tile->rows * minima.buckets * sizeof(int), tile->cuda->stream));
    HB_TRY(take_sample(tile, batch, minima, work.sampling.ratio));
    hb_choose_thresholds(tile, batch, minima, work.sampling.ratio);
    return HB_OK;
}

/* A small sweep of wide rows takes hardly longer than a sample of them, so it pays to keep all its estimates.
 * Each slot must have room for every reference, which also holds the last tile's padding. */
bool lists_are_short(const hb_tile *tile, const Batch &batch) {
    constexpr int64_t LEAST_COLS = 256;
    const hb_references &set = batch.search.references;
    const int64_t most_references = slots_are_few(tile, batch.worklist) ? 48 << 10 : 16 << 10;
    return set.frame.zone_count <= 1 && set.frame.cols >= LEAST_COLS && set.count >= HB_TILE_REFERENCES &&
           set.count <= most_references && !warps_fill_gpu(tile, batch.worklist) &&
           tile->rows * set.count <= batch.candidates.pool;
}

hb_status search_whole_lists(const hb_tile *tile, const Batch &batch) {
    HB_TRY(
        take_sample(tile, batch, {(int *)batch.candidates.entries, 2 * batch.candidates.most_room, true}, 1));
    hb_narrow_whole_lists(tile, batch);
    HB_TRY(hb_measure_survivors(tile, batch));
    return hb_rank_survivors(tile, batch);
}

/* Puts the rows in the order of their thresholds, both as queries and as references. */
hb_status sort_by_threshold(const hb_tile *tile, Workspace &work, const float **sorted) {
    Batch &batch = work.batch;
    auto *keys = (unsigned *)hb_take(&work.sorting, tile->rows, sizeof(unsigned));
    HB_TRY(hb_sort_places(tile, (const unsigned *)batch.candidates.thresholds, tile->rows, 31, keys,
                          work.worklists[0], work.sorting));
    hb_repack_references(tile, batch.search.references, work.worklists[0]);
    batch.worklist.rows = work.worklists[0];
    *sorted = (const float *)keys;
    return HB_OK;
}

/* `sorted` makes the sweep triangular. */
hb_status search_batch(const hb_tile *tile, const Batch &batch, bool optimistic, const float *sorted) {
    Sweep sweep = sweep_of(batch);
    sweep.triangular = sorted;
    HB_TRY(sweep.set.packed ? hb_sweep_candidates(tile, sweep, batch.candidates, sorted)
                            : run_scan(tile, {sweep, batch.queries, {}, batch.candidates}));
    hb_narrow_candidates(tile, batch, optimistic);
    HB_TRY(hb_measure_survivors(tile, batch));
    return hb_rank_survivors(tile, batch);
}

hb_status search_by_sample(const hb_tile *tile, Workspace &work) {
    const hb_neighbour_arguments &search = work.batch.search;
    const float *sorted = nullptr;
    HB_TRY(set_thresholds(tile, work));
    if (search.symmetric && tile->rows == search.references.count) {
        HB_TRY(sort_by_threshold(tile, work, &sorted));
    }
    return search_batch(tile, work.batch, true, sorted);
}

struct PickUnfinished {
    const uint8_t *unfinished;

    __device__ __forceinline__ bool operator()(int, int row, int) const {
        return unfinished[row];
    }
};

hb_status finish_queries(const hb_tile *tile, Workspace &work) {
    Batch &batch = work.batch;
    const Candidates &candidates = batch.candidates;
    cudaStream_t stream = tile->cuda->stream;
    int64_t room = candidates.pool / tile->rows;
    for (int attempt = 1;; attempt++) {
        Outcome outcome;
        HB_TRY_CUDA(cudaMemcpyAsync(&outcome, work.counters[(attempt - 1) % 2], sizeof outcome,
                                    cudaMemcpyDeviceToHost, stream));
        HB_TRY_CUDA(cudaStreamSynchronize(stream));
        if (batch.excess && outcome.excess > (unsigned long long)batch.search.most_excess) {
            *batch.search.abandoned = true;
            return HB_OK;
        }
        const int unfinished = outcome.unfinished;
        if (unfinished == 0) {
            return HB_OK;
        }
        Counters *counters = work.counters[attempt % 2];
        HB_TRY_CUDA(cudaMemsetAsync(counters, 0, sizeof *counters, stream));
        batch.worklist.begin = 0;
        batch.worklist = pick_rows(tile, batch.queries, batch.worklist,
                                   {work.worklists[attempt % 2], &counters->slot_counts, nullptr},
                                   PickUnfinished{batch.unfinished});
        batch.unfinished_count = &counters->outcome.unfinished;
        batch.excess = nullptr;
        room = hb_min(hb_max(ROOM_GROWTH * room, candidates.pool / unfinished), candidates.most_room);
        for (int64_t first = 0; first < unfinished; first = batch.worklist.end) {
            batch.worklist.begin = (int)first;
            batch.worklist.end = (int)hb_min(first + candidates.pool / room, unfinished);
            HB_TRY_CUDA(
                cudaMemsetAsync(candidates.counts, 0, (batch.worklist.end - first) * sizeof(int), stream));
            HB_TRY(search_batch(tile, batch, false, nullptr));
        }
    }
}

} // namespace

/* The spare room lets any one query have every reference as a candidate. */
void hb_plan_neighbours_on_cuda(hb_neighbour_arguments *arguments, int64_t queries, int64_t room,
                                hb_pass *pass) {
    const hb_references &set = arguments->references;
    arguments->spare_candidates = hb_max(
        set.count, hb_min(hb_min(queries * set.count, MOST_SPARE_CANDIDATES), room / 8 / CANDIDATE_BYTES));
    pass->scratch_bytes_per_row = choose_sampling(set).room * CANDIDATE_BYTES + hb_spill_bytes(arguments->k) +
                                  hb_query_steps(set.frame.cols) * STEP_BYTES + (int64_t)sizeof(hb_traits) +
                                  (int64_t)sizeof(Parcel) + 4 * (int64_t)sizeof(int) + 2;
    arguments->symmetric = arguments->symmetric && set.packed && set.frame.zone_count == 1 && !set.copies &&
                           queries == set.count && queries >= LEAST_SYMMETRIC_ROWS &&
                           queries * pass->scratch_bytes_per_row <= room / 2;
    pass->scratch_bytes = arguments->spare_candidates * CANDIDATE_BYTES + sorting_bytes(*arguments) +
                          2 * (int64_t)sizeof(Counters) + 3 * HB_SCRATCH_PADDING;
    arguments->bundled = hb_bundles_pay(set, queries);
    if (arguments->bundled) {
        hb_plan_bundles(*arguments, choose_sampling(set).room, pass);
    }
    const int64_t tiles =
        arguments->symmetric ? 1 : hb_divide_up(queries * pass->scratch_bytes_per_row, TILE_BYTES);
    pass->tile_rows = hb_max(1, hb_divide_up(queries, hb_max(tiles, 1)));
}

hb_status hb_neighbours_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &search = *(const hb_neighbour_arguments *)arguments;
    Workspace work = take_workspace(tile, search);
    Batch &batch = work.batch;
    HB_TRY_CUDA(cudaMemsetAsync(batch.candidates.counts, 0,
                                (char *)work.counters[1] - (char *)batch.candidates.counts,
                                tile->cuda->stream));
    batch.unfinished_count = search.unfinished ? search.unfinished : &work.counters[0]->outcome.unfinished;
    batch.excess = search.abandoned ? &work.counters[0]->outcome.excess : nullptr;
    batch.worklist = everyone(batch.queries);
    if (batch.queries.zones) {
        hb_find_zones(tile, search.references, batch.queries);
        batch.worklist = pick_rows(tile, batch.queries, batch.worklist,
                                   {work.worklists[0], &work.counters[0]->slot_counts, nullptr}, PickAll());
    }
    if (!by_differences(search.references)) {
        hb_pack_queries(tile, search.references, batch.queries);
    }
    HB_TRY(lists_are_short(tile, batch) ? search_whole_lists(tile, batch) : search_by_sample(tile, work));
    return search.unfinished ? HB_OK : finish_queries(tile, work);
}
