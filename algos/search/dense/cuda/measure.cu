/* Measures survivors one pair at a time. */
#include "algos/search/dense/cuda/bundles.cuh"
#include "algos/search/dense/cuda/measure.cuh"

namespace {

/* The lane's reads must run ahead of its sum. */
__device__ __forceinline__ double direct_distance(const float *query, const float *reference, int cols) {
    double sum = 0;
    int c = 0;
    for (int ahead = LINE_COLS; ahead < cols; ahead += LINE_COLS) {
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
    const int *survivors = batch.survivors_of((int)list);
    const int count = batch.survivor_count((int)list);
    const float *query = batch.queries.values + batch.worklist.row(batch.worklist.begin + (int)list) * cols;
    for (int i = (int)(hb_thread_index() - list * lanes); i < count; i += lanes) {
        batch.measures((int)list)[i] =
            direct_distance(query, (const float *)set.values + survivors[i] * cols, (int)cols);
    }
}

constexpr int STAGING_WARPS = 2, STAGES = 3, WARP_PARCELS = HB_WARP / PARCEL;

/* One line of each lane's reference, and of each parcel's query. */
struct Stage {
    float4 references[HB_WARP][LINE_PIECES + 1], queries[WARP_PARCELS][LINE_PIECES + 1];
};

/* A parcel's rows. Its lanes read each of their lines together. */
struct Rows {
    const float *references[PARCEL], *query;
    int pairs;

    template <typename Part>
    __device__ __forceinline__ void fetch(Stage &stage, int cols, int first) const {
        const int parcel = threadIdx.x % HB_WARP / PARCEL;
#pragma unroll
        for (int run = 0; run < LINE_COLS / COLS_OF<Part>; run += PARCEL) {
            const int part = run + threadIdx.x % PARCEL, column = first + part * COLS_OF<Part>;
#pragma unroll
            for (int i = 0; i < PARCEL; i++) {
                copy_or_clear((Part *)stage.references[parcel * PARCEL + i] + part, references[i] + column,
                              i < pairs && column < cols);
            }
            copy_or_clear((Part *)stage.queries[parcel] + part, query + column, column < cols);
        }
    }
};

/* The same for wide rows, which pass through a ring of stages. Each lane of a warp has one pair of a few
 * parcels. */
template <typename Part>
__global__ void __launch_bounds__(STAGING_WARPS *HB_WARP) measure_staged(const Batch batch) {
    __shared__ Stage rings[STAGING_WARPS][STAGES];
    Stage *ring = rings[threadIdx.x / HB_WARP];
    const hb_references &set = batch.search.references;
    const int lane = threadIdx.x % HB_WARP, cols = (int)set.frame.cols,
              count = batch.bundled() ? 0 : *batch.parcel_count;
    for (int first = (threadIdx.x / HB_WARP * gridDim.x + blockIdx.x) * WARP_PARCELS; first < count;
         first += gridDim.x * STAGING_WARPS * WARP_PARCELS) {
        const int number = first + lane / PARCEL;
        const Parcel parcel = batch.parcels[min(number, count - 1)];
        const int entry = parcel.first + lane % PARCEL;
        Rows rows;
        rows.pairs = number < count ? batch.survivor_count(parcel.list) - parcel.first : 0;
        rows.query =
            batch.queries.values + (int64_t)batch.worklist.row(batch.worklist.begin + parcel.list) * cols;
        const int reference = lane % PARCEL < rows.pairs ? batch.survivors_of(parcel.list)[entry] : 0;
#pragma unroll
        for (int i = 0; i < PARCEL; i++) {
            rows.references[i] =
                (const float *)set.values + (int64_t)__shfl_sync(HB_ALL_LANES, reference, i, PARCEL) * cols;
        }
        double sum = 0;
        for (int ahead = 0, stage = 0; ahead < cols + (STAGES - 1) * LINE_COLS; ahead += LINE_COLS) {
            if (ahead < cols) {
                rows.fetch<Part>(ring[stage], cols, ahead);
            }
            __pipeline_commit();
            stage = stage + 1 < STAGES ? stage + 1 : 0;
            if (ahead >= (STAGES - 1) * LINE_COLS) {
                __pipeline_wait_prior(STAGES - 1);
                __syncwarp();
#pragma unroll
                for (int i = 0; i < LINE_PIECES; i++) {
                    const float4 x = ring[stage].queries[lane / PARCEL][i],
                                 y = ring[stage].references[lane][i];
                    sum = add_square_unconverted(add_square_unconverted(sum, x.x, y.x), x.y, y.y);
                    sum = add_square_unconverted(add_square_unconverted(sum, x.z, y.z), x.w, y.w);
                }
                __syncwarp();
            }
        }
        if (lane % PARCEL < rows.pairs) {
            batch.measures(parcel.list)[entry] = sum;
        }
    }
}

} // namespace

/* Where there may be bundles, both ways are launched, and one of them finds that it has nothing to do. */
hb_status hb_measure_survivors(const hb_tile *tile, const Batch &batch) {
    cudaStream_t stream = tile->cuda->stream;
    if (batch.bundling) {
        HB_TRY(hb_measure_bundles(tile, batch));
    }
    if (batch.parcels) {
        constexpr int BLOCK_BYTES = STAGING_WARPS * STAGES * sizeof(Stage) + 1024; /* with CUDA's own */
        const auto kernel = for_alignment(batch.search.references.frame.cols, measure_staged<float4>,
                                          measure_staged<float2>, measure_staged<float>);
        kernel<<<tile->cuda->shared_bytes / BLOCK_BYTES * tile->cuda->multiprocessors,
                 STAGING_WARPS * HB_WARP, 0, stream>>>(batch);
        return HB_OK;
    }
    const int64_t slots = batch.lists(), k = batch.search.k, plenty = 2048 * tile->cuda->multiprocessors;
    const int64_t lanes =
        hb_round_up(hb_max(k + k / 4, hb_min(plenty / slots, batch.candidates.most_room)), 16);
    measure<<<(unsigned)hb_divide_up(slots * lanes, HB_BLOCK), HB_BLOCK, 0, stream>>>(batch, (int)lanes);
    return HB_OK;
}
