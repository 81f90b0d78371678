/* Measures bundles. A block takes some of one group's, and each of its lanes one of them. The group's queries
 * pass through shared memory, where each has a ring of three lines.
 *
 * Any eight lanes that read together lag by 0 to 7 pieces of four columns. So they never meet in a bank,
 * whichever queries they have. */
#include "algos/search/dense/cuda/bundles.cuh"
#include "algos/search/dense/cuda/measure.cuh"

namespace {

constexpr int MOST_LAG_COLS = LINE_COLS - 4, PIECES_AT_ONCE = 4;
constexpr int THREADS = HB_BLOCK, RESIDENT = 2; /* blocks on a multiprocessor */
constexpr int RING_LINES = 3, RING_PIECES = RING_LINES * LINE_PIECES;

/* A line of each lane's reference. The warp reads them together. */
struct Staging {
    float4 lines[HB_WARP][LINE_PIECES + 1];
    const float *sources[HB_WARP];
};

/* The rings follow it. */
struct alignas(128) Shared {
    Staging stagings[THREADS / HB_WARP];
    const float *queries[MOST_GROUP_LISTS];
};

__device__ __forceinline__ int lag_of(unsigned lane) {
    return lane % LINE_PIECES;
}

/* Starts to copy the first `rows` references' columns from `first` on, less each one's lag. */
template <typename Part>
__device__ __forceinline__ void fetch_references(Staging &staging, int rows, int cols, int first) {
    constexpr int PARTS = LINE_COLS / COLS_OF<Part>;
#pragma unroll
    for (int i = 0; i < PARTS; i++) {
        const int row = i * COLS_OF<Part> + threadIdx.x % HB_WARP / PARTS,
                  column = first + threadIdx.x % PARTS * COLS_OF<Part> - 4 * lag_of(row);
        copy_or_clear((Part *)staging.lines[row] + threadIdx.x % PARTS, staging.sources[row] + column,
                      row < rows && (unsigned)column < (unsigned)cols);
    }
    __pipeline_commit();
}

/* Starts to copy the queries' columns from `first` on to this line of their rings. */
template <typename Part>
__device__ __forceinline__ void fetch_queries(const float *const *queries, int count, int cols, int first,
                                              float4 *rings, int line) {
    constexpr int PARTS = LINE_COLS / COLS_OF<Part>;
    const int column = first + threadIdx.x % PARTS * COLS_OF<Part>;
#pragma unroll 2
    for (int query = threadIdx.x / PARTS; query < count; query += THREADS / PARTS) {
        Part *to = (Part *)(rings + query * RING_PIECES + line * LINE_PIECES) + threadIdx.x % PARTS;
        copy_or_clear(to, queries[query] + column, (unsigned)column < (unsigned)cols);
    }
    __pipeline_commit();
}

/* Adds one line to the sums of a bundle's first `size` pairs. The reference is converted once for all. `next`
 * is called as soon as its line has been read. */
template <typename Next>
__device__ __forceinline__ void add_line(const float4 *reference, const int (&rings)[MOST_BUNDLED],
                                         int first_piece, int size, double (&sums)[MOST_BUNDLED], Next next) {
#pragma unroll 1
    for (int first = 0; first < LINE_PIECES; first += PIECES_AT_ONCE) {
        double y[PIECES_AT_ONCE][4];
        int offsets[PIECES_AT_ONCE];
#pragma unroll
        for (int i = 0; i < PIECES_AT_ONCE; i++) {
            const float4 piece = reference[first + i];
            y[i][0] = piece.x, y[i][1] = piece.y, y[i][2] = piece.z, y[i][3] = piece.w;
            const int place = first_piece + first + i;
            offsets[i] = (place < RING_PIECES ? place : place - RING_PIECES) * (int)sizeof(float4);
        }
        if (first == LINE_PIECES - PIECES_AT_ONCE) {
            next();
        }
        const auto add_piece = [&](int pair, int i) {
            const float4 x = *(const float4 *)(shared_memory() + rings[pair] + offsets[i]);
            const double half = add_square(add_square_unconverted(sums[pair], y[i][0], x.x), y[i][1], x.y);
            sums[pair] = add_square(add_square(half, y[i][2], x.z), y[i][3], x.w);
        };
#pragma unroll
        for (int pair = 0; pair < MOST_BUNDLED; pair += 2) { /* two sums hide each other's delay */
            if (pair + 1 < size) {
#pragma unroll
                for (int i = 0; i < 2 * PIECES_AT_ONCE; i++) {
                    add_piece(pair + i % 2, i / 2);
                }
            } else if (pair < size) {
#pragma unroll
                for (int i = 0; i < PIECES_AT_ONCE; i++) {
                    add_piece(pair, i);
                }
            }
        }
    }
}

/* The whole block calls it, each thread with its bundle. A size of 0 stands for none. */
template <typename Part>
__device__ __forceinline__ void measure_share(const Batch &batch, const int *lists, int members,
                                              const BundledPair *pairs, int own_size) {
    auto &shared = *(Shared *)shared_memory();
    auto *rings = (float4 *)(&shared + 1);
    Staging &staging = shared.stagings[threadIdx.x / HB_WARP];
    const hb_references &set = batch.search.references;
    const int lane = threadIdx.x % HB_WARP, cols = (int)set.frame.cols;
    const int size = __shfl_sync(HB_ALL_LANES, own_size, 0),
              rows = __popc(__ballot_sync(HB_ALL_LANES, own_size));
    int own_rings[MOST_BUNDLED];
#pragma unroll
    for (int i = 0; i < MOST_BUNDLED; i++) {
        own_rings[i] =
            (int)(sizeof shared + (i < own_size ? pairs[i].member : 0) * RING_PIECES * sizeof(float4));
        asm volatile("" : "+r"(own_rings[i])); /* or it would be worked out again for each read */
    }
    staging.sources[lane] =
        (const float *)set.values + batch.survivors_of(lists[pairs->member])[pairs->entry] * (int64_t)cols;
    __syncthreads();
    fetch_queries<Part>(shared.queries, members, cols, -LINE_COLS, rings, RING_LINES - 1);
    fetch_queries<Part>(shared.queries, members, cols, 0, rings, 0);
    fetch_references<Part>(staging, rows, cols, 0);
    double sums[MOST_BUNDLED] = {};
    for (int c = 0, line = 0; c < cols + MOST_LAG_COLS; c += LINE_COLS) {
        const int first_piece = line * LINE_PIECES - lag_of(lane);
        line = line + 1 < RING_LINES ? line + 1 : 0;
        __pipeline_wait_prior(0);
        __syncthreads();
        fetch_queries<Part>(shared.queries, members, cols, c + LINE_COLS, rings, line);
        if (size > 0) {
            add_line(staging.lines[lane], own_rings, first_piece + (first_piece < 0 ? RING_PIECES : 0), size,
                     sums, [&] {
                         __syncwarp();
                         fetch_references<Part>(staging, rows, cols, c + LINE_COLS);
                     });
        }
    }
#pragma unroll
    for (int i = 0; i < MOST_BUNDLED; i++) {
        if (i < own_size) {
            batch.measures(lists[pairs[i].member])[pairs[i].entry] = sums[i];
        }
    }
    __pipeline_wait_prior(0);
}

/* blockIdx.x chooses the group, so that the largest bundles of all groups come first. A group's bundles are
 * cut into at least `least_shares`, which fill the GPU. */
template <typename Part>
__global__ void __launch_bounds__(THREADS, RESIDENT)
    measure_bundles(const Batch batch, const Bundling bundling, int least_shares) {
    if (!batch.bundled()) {
        return;
    }
    const int first_list = blockIdx.x * bundling.group_lists,
              members = min(bundling.group_lists, batch.lists() - first_list),
              *lists = bundling.order + first_list;
    const int count = bundling.counts[blockIdx.x].bundles_above(0),
              own = min(THREADS, (int)hb_round_up((count + least_shares - 1) / least_shares, HB_WARP));
    if ((int)threadIdx.x < members && (int)blockIdx.y * own < count) {
        ((Shared *)shared_memory())->queries[threadIdx.x] =
            batch.queries.values + batch.worklist.row(batch.worklist.begin + lists[threadIdx.x]) *
                                       batch.search.references.frame.cols;
    }
    for (int first = blockIdx.y * own; first < count; first += gridDim.y * own) {
        const int64_t start = batch.start_of(first_list);
        const Bundle bundle = (int)threadIdx.x < min(own, count - first)
                                  ? bundling.bundles[start + first + threadIdx.x]
                                  : Bundle{};
        measure_share<Part>(batch, lists, members, bundling.pairs + start + bundle.first, bundle.size);
        __syncthreads();
    }
}

constexpr int shared_bytes_for(int lists) {
    return (int)(sizeof(Shared) + lists * RING_PIECES * sizeof(float4));
}

} // namespace

bool hb_bundles_fit(const hb_tile *tile) {
    return shared_bytes_for(MOST_GROUP_LISTS) <= tile->cuda->shared_bytes;
}

hb_status hb_measure_bundles(const hb_tile *tile, const Batch &batch) {
    const hb_references &set = batch.search.references;
    const Bundling bundling = hb_make_bundles(tile, batch);
    const int bytes = shared_bytes_for(bundling.group_lists);
    const int least_shares = (int)hb_max(1, RESIDENT * tile->cuda->multiprocessors / bundling.groups);
    const int64_t shares = hb_max(hb_divide_up(bundling.group_lists * set.wanted, THREADS),
                                  (set.crowded ? 8 : 2) * least_shares);
    const auto kernel = for_alignment(set.frame.cols, measure_bundles<float4>, measure_bundles<float2>,
                                      measure_bundles<float>);
    HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    kernel<<<dim3(bundling.groups, (unsigned)hb_min(shares, UINT16_MAX)), THREADS, bytes,
             tile->cuda->stream>>>(batch, bundling, least_shares);
    return HB_OK;
}
