/* The k nearest sparse references, on CUDA. A block takes a query for each of its warps through the panels.
 * Their products with a panel lie in shared memory: each warp adds its query's postings, the whole block adds
 * the head as a dense product, and each warp sifts its query's. */
#include "algos/search/sparse/cuda.cuh"
#include "algos/search/sparse/filter.h"

namespace {

constexpr int QUERIES = HB_BLOCK / HB_WARP, PANEL = HB_CUDA_PANEL_ROWS;
constexpr int PANELS_AT_ONCE = 16; /* few enough to stay in the L2 cache while every query passes */
static_assert(PANEL == 4 * HB_BLOCK, "a thread has four references of the head");

/* A place after which the entry belongs takes it, or the entry before. The warp works from the far end. */
__device__ void insert(hb_ranking list, int64_t k, double distance, int64_t index) {
    bool more = true;
    for (int64_t place = k - 1 - threadIdx.x % HB_WARP; more; place -= HB_WARP) {
        const auto precedes = [&](int64_t other) {
            return other >= 0 && hb_nearer(distance, index, list.distances[other], list.indices[other]);
        };
        const bool changes = precedes(place), shifts = precedes(place - 1);
        const double new_distance = shifts ? list.distances[place - 1] : distance;
        const int64_t new_index = shifts ? list.indices[place - 1] : index;
        more = __all_sync(HB_ALL_LANES, shifts);
        __syncwarp();
        if (changes) {
            list.distances[place] = new_distance;
            list.indices[place] = new_index;
        }
        __syncwarp();
    }
}

/* Inserts the entry of each lane that has one. */
__device__ void insert_all(hb_ranking list, int64_t k, bool has, double distance, int64_t index) {
    for (;;) {
        has = has && hb_nearer(distance, index, list.distances[k - 1], list.indices[k - 1]);
        const int next = __ffs((int)__ballot_sync(HB_ALL_LANES, has)) - 1;
        if (next < 0) {
            return;
        }
        insert(list, k, __shfl_sync(HB_ALL_LANES, distance, next), __shfl_sync(HB_ALL_LANES, index, next));
        has = has && (int)(threadIdx.x % HB_WARP) != next;
    }
}

/* The warp packs the candidates that are still in doubt together, and returns how many they are. */
__device__ int64_t keep_doubtful(const hb_sparse_arguments &search, const hb_sparse_query *query,
                                 int64_t count) {
    const int lane = threadIdx.x % HB_WARP;
    const hb_ranking candidates = query->candidates;
    int64_t kept = 0;
    for (int64_t i = lane; i - lane < count; i += HB_WARP) {
        const double lower = i < count ? candidates.distances[i] : 0;
        const int64_t index = i < count ? candidates.indices[i] : 0;
        const bool stays = i < count && !hb_beyond_limits(&search, query, lower, index);
        const unsigned staying = __ballot_sync(HB_ALL_LANES, stays);
        __syncwarp();
        if (stays) {
            const int64_t place = kept + __popc(staying & ((1u << lane) - 1));
            candidates.distances[place] = lower;
            candidates.indices[place] = index;
        }
        kept += __popc(staying);
    }
    __syncwarp();
    return kept;
}

/* The warp measures the candidates, a lane each. The list is then exact, and the tightest limits there are.
 */
__device__ void settle(const hb_sparse_arguments &search, const hb_sparse_query *query, int64_t count) {
    const int lane = threadIdx.x % HB_WARP;
    const hb_matrix *references = &search.index.rows;
    for (int64_t i = lane; i - lane < count; i += HB_WARP) {
        const int64_t index = i < count ? query->candidates.indices[i] : 0;
        const double distance =
            i < count ? hb_sparse_distance(query->row, hb_matrix_row(references, index - references->first))
                      : 0;
        insert_all(query->found, search.k, i < count, distance, index);
    }
    __syncwarp();
    for (int64_t i = lane; i < search.k; i += HB_WARP) {
        query->limits.distances[i] = query->found.distances[i];
        query->limits.indices[i] = query->found.indices[i];
    }
    __syncwarp();
}

/* Each lane whose reference passed the first sieve offers it to the warp's query. */
__device__ __attribute__((noinline)) void offer(const hb_sparse_arguments &search, hb_sparse_query *query,
                                                bool passed, int64_t reference, float product) {
    const int lane = threadIdx.x % HB_WARP;
    const int64_t index = search.index.rows.first + reference, room = hb_sparse_room(search.k);
    const hb_distance_bounds bounds =
        passed ? hb_bound_distance(&search.index, query, reference, product) : hb_distance_bounds{};
    const bool admitted =
        passed && index != query->self && !hb_beyond_limits(&search, query, bounds.lower, index);
    const unsigned admissions = __ballot_sync(HB_ALL_LANES, admitted);
    if (!admissions) {
        return;
    }
    int64_t count = query->count;
    if (admitted) {
        const int64_t place = count + __popc(admissions & ((1u << lane) - 1));
        query->candidates.distances[place] = bounds.lower;
        query->candidates.indices[place] = index;
    }
    count += __popc(admissions);
    __syncwarp();
    insert_all(query->limits, search.k, admitted, bounds.upper, index);
    if (count > room - HB_WARP && (count = keep_doubtful(search, query, count)) > room / 2) {
        settle(search, query, count);
        count = 0;
    }
    if (lane == 0) {
        query->count = count;
        hb_set_threshold(&search, query);
    }
    __syncwarp();
}

__device__ void add_head(const hb_sparse_index &index, const hb_index_panel &panel,
                         const float (*weights)[QUERIES], float (*products)[PANEL]) {
    const int row = 4 * threadIdx.x, columns = (int)panel.head_count;
    if (row >= panel.rows || columns == 0) {
        return;
    }
    const float4 *head = (const float4 *)(index.head + hb_head_of_row(&panel, row));
    float4 sums[QUERIES];
#pragma unroll
    for (int q = 0; q < QUERIES; q++) {
        sums[q] = *(const float4 *)&products[q][row];
    }
#pragma unroll 4
    for (int column = 0; column < columns; column++) {
        const float4 values = __ldg(head + column * (HB_STRIP / 4));
#pragma unroll
        for (int q = 0; q < QUERIES; q++) {
            const float weight = weights[column][q];
            sums[q].x += weight * values.x;
            sums[q].y += weight * values.y;
            sums[q].z += weight * values.z;
            sums[q].w += weight * values.w;
        }
    }
#pragma unroll
    for (int q = 0; q < QUERIES; q++) {
        *(float4 *)&products[q][row] = sums[q];
    }
}

/* The warp looks at 128 products at a time, and again in order where one of them passes. */
__device__ void sift(const hb_sparse_arguments &search, const hb_index_panel &panel, hb_sparse_query *query,
                     const float *products) {
    const int lane = threadIdx.x % HB_WARP, rows = (int)panel.rows;
    const float *halves = search.index.halves + panel.first, weight = query->weight;
    for (int first = 0; first < rows; first += 4 * HB_WARP) {
        bool any = false;
        if (first + 4 * lane < rows) {
            const float4 p = ((const float4 *)(products + first))[lane];
            const float4 h = __ldg((const float4 *)(halves + first) + lane);
            const float threshold = query->threshold;
            any = hb_passes(p.x, h.x, weight, threshold) || hb_passes(p.y, h.y, weight, threshold) ||
                  hb_passes(p.z, h.z, weight, threshold) || hb_passes(p.w, h.w, weight, threshold);
        }
        if (!__any_sync(HB_ALL_LANES, any)) {
            continue;
        }
        for (int row = first + lane; row < first + 4 * HB_WARP; row += HB_WARP) {
            const bool passed = row < rows && hb_passes(products[row], halves[row], weight, query->threshold);
            if (__any_sync(HB_ALL_LANES, passed)) {
                offer(search, query, passed, panel.first + row, products[row]);
            }
        }
    }
}

__global__ void start_queries(const __grid_constant__ hb_sparse_arguments search, const hb_sparse_tile tile) {
    for (int64_t r = hb_thread_index(); r < tile.count; r += hb_thread_count()) {
        hb_start_query(&search, &tile, r);
    }
}

__global__ void __launch_bounds__(HB_BLOCK, 4)
    search_panels(const __grid_constant__ hb_sparse_arguments search, const hb_sparse_tile tile,
                  int64_t begin, int64_t end) {
    __shared__ __align__(16) float products[QUERIES][PANEL], weights[HB_MOST_HEAD][QUERIES];
    const int warp = threadIdx.x / HB_WARP, lane = threadIdx.x % HB_WARP;
    const int64_t r = (int64_t)blockIdx.x * QUERIES + warp;
    hb_sparse_query *query = r < tile.count ? tile.queries + r : nullptr;
    for (int64_t number = begin; number < end; number++) {
        const hb_index_panel &panel = search.index.panels[number];
        __syncwarp();
        for (int i = lane; i < PANEL / 4; i += HB_WARP) {
            ((float4 *)products[warp])[i] = float4{};
        }
        for (int column = lane; column < panel.head_count; column += HB_WARP) {
            weights[column][warp] = 0;
        }
        __syncwarp();
        if (query) {
            hb_add_postings(search.index, panel, query->row, products[warp], [&](hb_slot slot, float weight) {
                if (slot.count == HB_IN_HEAD) {
                    weights[slot.start][warp] = weight;
                }
            });
        }
        __syncthreads();
        add_head(search.index, panel, weights, products);
        __syncthreads();
        if (query) {
            sift(search, panel, query, products[warp]);
        }
    }
}

__global__ void finish_queries(const __grid_constant__ hb_sparse_arguments search,
                               const hb_sparse_tile tile) {
    const int64_t r = hb_thread_index() / HB_WARP;
    if (r < tile.count) {
        const hb_sparse_query *query = tile.queries + r;
        settle(search, query, keep_doubtful(search, query, query->count));
    }
}

} // namespace

hb_status hb_sparse_neighbours_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &search = *(const hb_sparse_arguments *)arguments;
    cudaStream_t stream = tile->cuda->stream;
    void *scratch = tile->scratch;
    const hb_sparse_tile own = hb_take_sparse_tile(tile, search.k, &scratch);
    const auto blocks = (unsigned)hb_divide_up(tile->rows, QUERIES);
    start_queries<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, stream>>>(search, own);
    for (int64_t begin = 0; begin < search.index.panel_count; begin += PANELS_AT_ONCE) {
        search_panels<<<blocks, HB_BLOCK, 0, stream>>>(
            search, own, begin, hb_min(begin + PANELS_AT_ONCE, search.index.panel_count));
    }
    finish_queries<<<blocks, HB_BLOCK, 0, stream>>>(search, own);
    return HB_OK;
}
