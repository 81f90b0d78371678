/* Measures long lists of wide rows. Each row is then in several pairs, and reading it for each would take
 * most of the time. So a block takes a group of queries and a range of references, finds the pairs among
 * them, and passes their columns through shared memory once.
 *
 * Each row has a ring of 16 pieces there, of four columns each. Any eight lanes that read together lag by 0
 * to 7 pieces, so they never meet in a bank, whichever rows they have. */
#include "algos/search/dense/cuda/measure.cuh"

namespace {

constexpr int THREADS = 1024, THREAD_PAIRS = 4, MOST_PAIRS = THREADS * THREAD_PAIRS;
constexpr int RING_PIECES = 16, STEP_PIECES = 4, STEP_COLS = 4 * STEP_PIECES, LAGS = 8;
constexpr int LAG_STEPS = LAGS / STEP_PIECES;
constexpr int RING_BYTES = RING_PIECES * sizeof(float4), ROW_BYTES = RING_BYTES + sizeof(float *);

/* The references are dealt to the ranges in runs. That evens out sorted data, and keeps a range to few pages.
 */
constexpr int RUN = 32;

struct Tiling {
    int group_queries, ranges, range_references;
    unsigned inverse; /* 2^32 / ranges, rounded up */
};

struct alignas(8) Pair {
    short query, reference; /* among the block's rows */
    int entry;              /* in the query's list */
};

/* Where a warp has got to in its search of the group's lists. */
struct Cursor {
    int query, entry;
};

/* Adds the block's pairs from the warp's lists, until these end or there is no room. */
__device__ __forceinline__ void gather(const Batch &batch, const Tiling &tiling, int queries, Cursor &cursor,
                                       int &reserved, Pair *pairs) {
    constexpr int AT_ONCE = 8;
    const int lane = threadIdx.x % HB_WARP, room = batch.candidates.room(batch.worklist);
    for (; cursor.query < queries; cursor = {cursor.query + THREADS / HB_WARP, 0}) {
        const int list = blockIdx.x * tiling.group_queries + cursor.query, count = batch.survivor_count(list);
        for (; cursor.entry < count; cursor.entry += AT_ONCE * HB_WARP) {
            int places[AT_ONCE], found = 0;
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                const int entry = cursor.entry + i * HB_WARP + lane;
                const unsigned reference =
                    __ldg(batch.survivors + (int64_t)list * room + min(entry, count - 1));
                const unsigned run = reference / RUN, turn = __umulhi(run, tiling.inverse);
                places[i] = entry < count && run - turn * tiling.ranges == blockIdx.y
                                ? (int)(turn * RUN + reference % RUN)
                                : -1;
                found += places[i] >= 0;
            }
            const int through = running_sum(found), all = __shfl_sync(HB_ALL_LANES, through, HB_WARP - 1);
            const int start = __shfl_sync(HB_ALL_LANES, lane == 0 ? atomicAdd(&reserved, all) : 0, 0);
            int next = start + through - found;
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                if (places[i] >= 0 && next < MOST_PAIRS) {
                    pairs[next++] = {(short)cursor.query, (short)(queries + places[i]),
                                     cursor.entry + i * HB_WARP + lane};
                }
            }
            if (start + all > MOST_PAIRS) {
                return; /* the next round measures those of these that fitted again */
            }
        }
    }
}

/* A thread's share of one step's columns, on its way to the rings. */
template <typename Part>
struct Step {
    static constexpr int PARTS = STEP_COLS / COLS_OF<Part>;
    Part parts[PARTS];

    static __device__ __forceinline__ int row(int part) {
        return part * (THREADS / PARTS) + threadIdx.x / PARTS;
    }

    static __device__ __forceinline__ int column(int step) {
        return step * STEP_COLS + threadIdx.x % PARTS * COLS_OF<Part>;
    }

    __device__ __forceinline__ void read(const float *const *sources, int rows, int cols, int step) {
#pragma unroll
        for (int i = 0; i < PARTS; i++) {
            parts[i] = part_or_zeros<Part>(sources[min(row(i), rows - 1)] + column(step),
                                           row(i) < rows && column(step) < cols);
        }
    }

    __device__ __forceinline__ void store(char *rings, int rows, int step) const {
#pragma unroll
        for (int i = 0; i < PARTS; i++) {
            if (row(i) < rows) {
                *(Part *)(rings + row(i) * RING_BYTES +
                          (column(step) * (int)sizeof(float) & (RING_BYTES - 1))) = parts[i];
            }
        }
    }
};

template <typename Part>
__device__ __forceinline__ void measure_pairs(char *rings, const float *const *sources, int rows, int cols,
                                              int count, const Pair (&pairs)[THREAD_PAIRS],
                                              double (&sums)[THREAD_PAIRS]) {
    Step<Part> next = {};
    for (int step = -LAG_STEPS; step < 0; step++) {
        next.store(rings, rows, step);
    }
    next.read(sources, rows, cols, 0);
    for (int step = 0; (step - LAG_STEPS) * STEP_COLS < cols; step++) {
        next.store(rings, rows, step);
        __syncthreads();
        next.read(sources, rows, cols, step + 1);
#pragma unroll
        for (int p = 0; p < THREAD_PAIRS; p++) {
            if (p * THREADS + (int)threadIdx.x < count) {
                const auto *query = (const float4 *)(rings + pairs[p].query * RING_BYTES),
                           *reference = (const float4 *)(rings + pairs[p].reference * RING_BYTES);
#pragma unroll
                for (int i = 0; i < STEP_PIECES; i++) {
                    const int piece = (step * STEP_PIECES + i - threadIdx.x % LAGS) % RING_PIECES;
                    const float4 x = query[piece];
                    sums[p] = add_squares(sums[p], make_double2(x.x, x.y), make_double2(x.z, x.w),
                                          reference[piece]);
                }
            }
        }
    }
}

/* blockIdx.x chooses the queries, so that the blocks which read the same references run together. The list of
 * pairs borrows the rings' memory. */
template <typename Part>
__global__ void __launch_bounds__(THREADS)
    measure_tiled(const Batch batch, const Tiling tiling, int ring_bytes) {
    __shared__ int reserved;
    const hb_references &set = batch.search.references;
    const int first_list = blockIdx.x * tiling.group_queries, cols = (int)set.frame.cols;
    const int queries = min(tiling.group_queries, batch.worklist.end - batch.worklist.begin - first_list),
              rows = queries + tiling.range_references;
    char *rings = shared_memory();
    const float **sources = (const float **)(rings + ring_bytes);
    if (const int row = threadIdx.x; row < queries) {
        sources[row] = batch.queries.values +
                       (int64_t)batch.worklist.row(batch.worklist.begin + first_list + row) * cols;
    } else if (const int place = row - queries; row < rows) {
        const int64_t reference = (place / RUN * tiling.ranges + blockIdx.y) * RUN + place % RUN;
        sources[row] = (const float *)set.values + hb_min(reference, set.count - 1) * cols;
    }
    Cursor cursor = {(int)threadIdx.x / HB_WARP, 0};
    do {
        if (threadIdx.x == 0) {
            reserved = 0;
        }
        __syncthreads();
        gather(batch, tiling, queries, cursor, reserved, (Pair *)rings);
        __syncthreads();
        const int count = min(reserved, MOST_PAIRS);
        if (count == 0) {
            return;
        }
        Pair pairs[THREAD_PAIRS];
        double sums[THREAD_PAIRS] = {};
#pragma unroll
        for (int p = 0; p < THREAD_PAIRS; p++) {
            pairs[p] = ((const Pair *)rings)[min(p * THREADS + (int)threadIdx.x, count - 1)];
        }
        __syncthreads();
        measure_pairs<Part>(rings, sources, rows, cols, count, pairs, sums);
#pragma unroll
        for (int p = 0; p < THREAD_PAIRS; p++) {
            if (p * THREADS + (int)threadIdx.x < count) {
                batch.measures(first_list + pairs[p].query)[pairs[p].entry] = sums[p];
            }
        }
    } while (__syncthreads_or(cursor.query < queries));
}

/* A block's pairs should fit in one round, and the blocks make whole waves. */
Tiling choose_tiling(const hb_tile *tile, int64_t slots, int64_t references, double density) {
    const int64_t rows = hb_min((tile->cuda->shared_bytes - 64) / ROW_BYTES, THREADS);
    const int64_t groups = hb_divide_up(slots, rows / 2), queries = hb_divide_up(slots, groups);
    const int64_t fitting = (int64_t)(0.7 * MOST_PAIRS / density / (double)queries),
                  runs = hb_divide_up(references, RUN);
    const int64_t most_runs = hb_max(1, hb_min(rows - queries, fitting) / RUN);
    const int64_t blocks = hb_round_up(groups * hb_divide_up(runs, most_runs), tile->cuda->multiprocessors);
    const int64_t ranges = hb_max(blocks / groups, 2);
    return {(int)queries, (int)ranges, (int)hb_divide_up(runs, ranges) * RUN,
            (unsigned)hb_divide_up(1LL << 32, ranges)};
}

} // namespace

hb_status hb_measure_in_tiles(const hb_tile *tile, const Batch &batch, bool *measured) {
    constexpr int LEAST_COLS = 512;
    constexpr double LEAST_PAIRS_PER_ROW = 2.2;
    const hb_references &set = batch.search.references;
    const int64_t slots = batch.worklist.end - batch.worklist.begin;
    const double density = 1.15 * (double)set.wanted / (double)set.count;
    const Tiling tiling = choose_tiling(tile, slots, set.count, density);
    const int rows = tiling.group_queries + tiling.range_references;
    const double pairs = density * tiling.group_queries * tiling.range_references;
    *measured = set.frame.cols >= LEAST_COLS && pairs >= LEAST_PAIRS_PER_ROW * rows &&
                set.count / RUN * tiling.ranges < 1LL << 32 && tiling.ranges <= UINT16_MAX;
    if (!*measured) {
        return HB_OK;
    }
    const int ring_bytes = (int)hb_max(rows * RING_BYTES, MOST_PAIRS * sizeof(Pair)),
              bytes = ring_bytes + rows * (int)sizeof(float *);
    const auto kernel =
        for_alignment(set.frame.cols, measure_tiled<float4>, measure_tiled<float2>, measure_tiled<float>);
    const dim3 grid((unsigned)hb_divide_up(slots, tiling.group_queries), tiling.ranges);
    HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    kernel<<<grid, THREADS, bytes, tile->cuda->stream>>>(batch, tiling, ring_bytes);
    return HB_OK;
}
