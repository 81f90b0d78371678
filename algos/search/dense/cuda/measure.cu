/* Measures survivors one list at a time. */
#include "algos/search/dense/cuda/measure.cuh"

namespace {

constexpr int LINE_COLS = 32, PREFETCHED_COLS = 8 * LINE_COLS;

/* The lane's reads must run ahead of its sum. */
__device__ __forceinline__ double direct_distance(const float *query, const float *reference, int cols) {
    double sum = 0;
    int c = 0;
    for (int ahead = LINE_COLS; ahead < min(cols, PREFETCHED_COLS); ahead += LINE_COLS) {
        prefetch(reference + ahead);
    }
    for (; c < cols && (uintptr_t)(reference + c) % sizeof(float4); c++) {
        sum = add_square(sum, __ldg(query + c), __ldg(reference + c));
    }
    const auto add_four = [&](float4 y, int first) {
        sum = add_square(add_square(sum, __ldg(query + first), y.x), __ldg(query + first + 1), y.y);
        sum = add_square(add_square(sum, __ldg(query + first + 2), y.z), __ldg(query + first + 3), y.w);
    };
    for (; c + LINE_COLS <= cols; c += LINE_COLS) {
        float4 line[LINE_COLS / 4];
#pragma unroll
        for (int i = 0; i < LINE_COLS / 4; i++) {
            line[i] = __ldg((const float4 *)(reference + c) + i);
        }
        if (c + PREFETCHED_COLS < cols) {
            prefetch(reference + c + PREFETCHED_COLS);
        }
#pragma unroll
        for (int i = 0; i < LINE_COLS / 4; i++) {
            add_four(line[i], c + 4 * i);
        }
    }
    for (; c + 4 <= cols; c += 4) {
        add_four(__ldg((const float4 *)(reference + c)), c);
    }
    for (; c < cols; c++) {
        sum = add_square(sum, __ldg(query + c), __ldg(reference + c));
    }
    return sum;
}

/* So many lanes share a slot's survivors. */
__global__ void __launch_bounds__(HB_BLOCK) measure(const Batch batch, int lanes) {
    const hb_references &set = batch.search.references;
    const int64_t list = hb_thread_index() / lanes, cols = set.frame.cols;
    if (batch.worklist.begin + list >= batch.worklist.end) {
        return;
    }
    const int *survivors = batch.survivors + list * batch.candidates.room(batch.worklist);
    const int count = batch.survivor_count((int)list);
    const float *query = batch.queries.values + batch.worklist.row(batch.worklist.begin + (int)list) * cols;
    for (int i = (int)(hb_thread_index() - list * lanes); i < count; i += lanes) {
        batch.measures((int)list)[i] =
            direct_distance(query, (const float *)set.values + survivors[i] * cols, (int)cols);
    }
}

constexpr int STAGING_WARPS = 4, LINE_PIECES = LINE_COLS / 4;

/* A warp's shared memory. */
struct Staging {
    float4 lines[HB_WARP][LINE_PIECES + 1]; /* of each lane's reference */
    double2 query[LINE_COLS / 2];
    const float *sources[HB_WARP];
};

/* A lane's share of one line of the warp's references and of its query. */
template <typename Part>
struct Line {
    static constexpr int PARTS = LINE_COLS / COLS_OF<Part>;
    Part parts[PARTS];
    float own;

    static __device__ __forceinline__ int row(int part) {
        return part * COLS_OF<Part> + threadIdx.x % HB_WARP / PARTS;
    }

    __device__ __forceinline__ void read(const Staging &staging, const float *query, int rows, int cols,
                                         int first) {
        const int lane = threadIdx.x % HB_WARP, column = first + lane % PARTS * COLS_OF<Part>;
#pragma unroll
        for (int i = 0; i < PARTS; i++) {
            parts[i] = part_or_zeros<Part>(staging.sources[row(i)] + column, row(i) < rows && column < cols);
        }
        own = part_or_zeros<float>(query + first + lane, first + lane < cols);
    }

    __device__ __forceinline__ void stage(Staging &staging) const {
#pragma unroll
        for (int i = 0; i < PARTS; i++) {
            ((Part *)staging.lines[row(i)])[threadIdx.x % PARTS] = parts[i];
        }
        ((double *)staging.query)[threadIdx.x % HB_WARP] = own;
    }
};

/* The same for wide rows. A warp reads whole lines of 32 references together, a line ahead, and hands each to
 * its lane through shared memory. */
template <typename Part>
__global__ void __launch_bounds__(STAGING_WARPS *HB_WARP, 5) measure_staged(const Batch batch, int lanes) {
    __shared__ Staging stagings[STAGING_WARPS];
    Staging &own = stagings[threadIdx.x / HB_WARP];
    const hb_references &set = batch.search.references;
    const int64_t list = hb_thread_index() / lanes;
    if (batch.worklist.begin + list >= batch.worklist.end) {
        return;
    }
    const int lane = threadIdx.x % HB_WARP, cols = (int)set.frame.cols,
              count = batch.survivor_count((int)list);
    const int *survivors = batch.survivors + list * batch.candidates.room(batch.worklist);
    const float *query =
        batch.queries.values + (int64_t)batch.worklist.row(batch.worklist.begin + (int)list) * cols;
    for (int first = (int)(hb_thread_index() - list * lanes) - lane; first < count; first += lanes) {
        const int rows = min(count - first, HB_WARP);
        const float *reference =
            (const float *)set.values + (int64_t)survivors[first + min(lane, rows - 1)] * cols;
        own.sources[lane] = reference;
        __syncwarp();
        Line<Part> line;
        line.read(own, query, rows, cols, 0);
        double sum = 0;
        for (int c = 0; c < cols; c += LINE_COLS) {
            line.stage(own);
            __syncwarp();
            line.read(own, query, rows, cols, c + LINE_COLS);
#pragma unroll
            for (int i = 0; i < LINE_PIECES; i++) {
                sum = add_squares(sum, own.query[2 * i], own.query[2 * i + 1], own.lines[lane][i]);
            }
            __syncwarp();
        }
        if (lane < rows) {
            batch.measures((int)list)[first + lane] = sum;
        }
    }
}

} // namespace

hb_status hb_measure_survivors(const hb_tile *tile, const Batch &batch) {
    constexpr int LEAST_STAGED_COLS = 128, SPARE_STAGED_LANES = 4096;
    bool measured;
    HB_TRY(hb_measure_in_tiles(tile, batch, &measured));
    if (measured) {
        return HB_OK;
    }
    const int64_t slots = batch.worklist.end - batch.worklist.begin, k = batch.search.k;
    const int64_t plenty = 2048 * tile->cuda->multiprocessors, cols = batch.search.references.frame.cols;
    const int64_t lanes =
        hb_round_up(hb_max(k + k / 4, hb_min(plenty / slots, batch.candidates.most_room)), 16);
    /* Short lists leave lanes idle, which matters only once the warps fill the GPU. */
    if (cols >= LEAST_STAGED_COLS && (k >= HB_WARP || slots * HB_WARP <= plenty / 2)) {
        const int64_t warps = hb_divide_up(hb_min(lanes, k + k / 4 + SPARE_STAGED_LANES), HB_WARP);
        const auto kernel =
            for_alignment(cols, measure_staged<float4>, measure_staged<float2>, measure_staged<float>);
        kernel<<<(unsigned)hb_divide_up(slots * warps, STAGING_WARPS), STAGING_WARPS * HB_WARP, 0,
                 tile->cuda->stream>>>(batch, (int)warps * HB_WARP);
    } else {
        measure<<<(unsigned)hb_divide_up(slots * lanes, HB_BLOCK), HB_BLOCK, 0, tile->cuda->stream>>>(
            batch, (int)lanes);
    }
    return HB_OK;
}
