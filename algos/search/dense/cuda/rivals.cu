/* Orders the rows in doubt, and marks each squad's rivals. */
#include "algos/search/dense/cuda/markers.cuh"

namespace {

/* Gives each slot a bin by its label, and a place in that bin. The zones share the bins in proportion to
 * their slots, and keep their order. */
__global__ void __launch_bounds__(HB_BLOCK) count_doubts(const Doubts doubts, DoubtBins *bins, int2 *places) {
    using Scan = cub::BlockScan<int, HB_BLOCK>;
    __shared__ Scan::TempStorage storage;
    __shared__ int firsts[HB_MOST_ZONES], widths[HB_MOST_ZONES];
    const int lane = threadIdx.x % HB_WARP, end = doubts.worklist.used_end();
    if ((int)blockIdx.x * HB_BLOCK >= end) {
        return;
    }
    const int64_t slots = doubts.slots_of_own_zone();
    widths[threadIdx.x] = 1 + (int)(slots * (DoubtBins::COUNT - HB_MOST_ZONES) / end);
    Scan(storage).ExclusiveSum(widths[threadIdx.x], firsts[threadIdx.x]);
    __syncthreads();
    for (int slot = (int)hb_thread_index(); slot - lane < end; slot += (int)hb_thread_count()) {
        const int row = doubts.worklist.row(min(slot, end - 1)), zone = doubts.queries.zone(row);
        const int bin = firsts[zone] + doubts.labels.nearest[row] % widths[zone];
        const int place = take_place(bins->counts, slot < end ? bin : -1);
        if (slot < end) {
            places[slot] = {bin, place};
        }
    }
}

constexpr int ORDERING_THREADS = 1024;

__global__ void __launch_bounds__(ORDERING_THREADS)
    order_doubts(const Doubts doubts, const DoubtBins *bins, const int2 *places, int *ordered) {
    using Scan = cub::BlockScan<int, ORDERING_THREADS>;
    constexpr int OWN = DoubtBins::COUNT / ORDERING_THREADS;
    __shared__ Scan::TempStorage storage;
    __shared__ int starts[ORDERING_THREADS][OWN];
    const int end = doubts.worklist.used_end();
    if ((int)blockIdx.x * ORDERING_THREADS >= end) {
        return;
    }
    int counts[OWN];
    memcpy(counts, __builtin_assume_aligned(bins->counts + threadIdx.x * OWN, alignof(DoubtBins)),
           sizeof counts);
    Scan(storage).ExclusiveSum(counts, starts[threadIdx.x]);
    __syncthreads();
    for (int slot = (int)hb_thread_index(); slot < end; slot += (int)hb_thread_count()) {
        const int2 place = places[slot];
        ordered[starts[place.x / OWN][place.x % OWN] + place.y] = doubts.worklist.row(slot);
    }
}

/* A warp takes a *run* of a squad's marks, with a word for each lane. */
__global__ void __launch_bounds__(HB_BLOCK)
    gather_marks(const Doubts doubts, const float *thresholds, const Sighting *sightings) {
    const Squads squads(doubts);
    const int lane = threadIdx.x % HB_WARP;
    const int64_t stride = (int64_t)doubts.mark_stride * QUAD, runs = hb_divide_up(stride, HB_WARP);
    for (int64_t item = hb_thread_index() / HB_WARP; item < squads.count * runs;
         item += hb_thread_count() / HB_WARP) {
        const int number = (int)(item / runs), word = (int)(item % runs) * HB_WARP + lane;
        const Squad squad = squads[number];
        const int words =
            QUAD * (int)hb_divide_up(hb_list_length(&doubts.labels.centres, squad.zone), HB_TILE_REFERENCES);
        if (squad.slots <= 0 || word - lane >= words) {
            continue;
        }
        const int row = doubts.worklist.row(squad.first_slot + min(lane, squad.slots - 1)),
                  threshold = __float_as_int(thresholds[row]);
        unsigned marks = 0;
#pragma unroll
        for (int member = 0; member < SQUAD; member++) {
            const Sighting seen =
                sightings[__shfl_sync(HB_ALL_LANES, row, member) * stride + min(word, words - 1)];
            marks |= seen.least < __shfl_sync(HB_ALL_LANES, threshold, member) ? seen.marks : 0;
        }
        if (word < words) {
            ((unsigned *)doubts.marks)[number * stride + word] = marks;
        }
    }
}

__global__ void __launch_bounds__(Narrow::THREADS, 1)
    mark_rivals(const Sweep sweep, const Doubts doubts, const float *thresholds) {
    Marker marker = {doubts, thresholds, nullptr, {}};
    run_sweep<Narrow>(sweep, marker);
}

/* Rows with the same label have much the same rivals. Those are dear to read if they are wide, and may be
 * many if the centres are, or if the rows crowd. */
bool is_worth_ordering(const hb_tile *tile, const hb_references &centres) {
    const int64_t cols = centres.frame.cols;
    const bool crowded = centres.frame.zone_count > 1 && centres.listed_share > 0.1;
    return tile->rows * cols >= 1 << 22 && centres.count > 64 &&
           (cols >= 256 || centres.count >= 4096 || crowded);
}

} // namespace

Worklist hb_order_doubts(const hb_tile *tile, const Doubts &doubts, DoubtBins *bins, int2 *places,
                         int *ordered) {
    Worklist worklist = doubts.worklist;
    if (is_worth_ordering(tile, doubts.labels.centres)) {
        cudaStream_t stream = tile->cuda->stream;
        const int64_t blocks =
            hb_min(hb_divide_up(tile->rows, ORDERING_THREADS), 2 * tile->cuda->multiprocessors);
        count_doubts<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, stream>>>(doubts, bins, places);
        order_doubts<<<(unsigned)blocks, ORDERING_THREADS, 0, stream>>>(doubts, bins, places, ordered);
        worklist.rows = ordered;
    }
    return worklist;
}

hb_status hb_mark_rivals(const hb_tile *tile, const Doubts &doubts, const float *thresholds,
                         const Sighting *sightings) {
    if (sightings) {
        gather_marks<<<hb_grid(tile, 2 * tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(doubts, thresholds,
                                                                                         sightings);
        return HB_OK;
    }
    Sweep sweep = {};
    sweep.set = doubts.labels.centres;
    sweep.queries = doubts.queries.packed;
    sweep.worklist = doubts.worklist;
    return launch_narrow_sweep(tile, sweep, mark_rivals, doubts, thresholds);
}
