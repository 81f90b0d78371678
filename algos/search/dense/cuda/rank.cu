/* Measures the references that survived the filter, and merges them into the lists of neighbours. */
#include "algos/search/dense/cuda/candidates.cuh"

namespace {

constexpr int LINE_COLS = 32, PREFETCHED_COLS = 8 * LINE_COLS;
constexpr int MOST_WARP_NEIGHBOURS = 64, SURE_SHARED_BYTES = 40 << 10;

/* The sum is one lane's, from the first column to the last. So its reads must run ahead of it. */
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
    const int64_t first = list * batch.candidates.room(batch.worklist);
    const float *query = batch.queries.values + batch.worklist.row(batch.worklist.begin + (int)list) * cols;
    for (int i = (int)(hb_thread_index() - list * lanes); i < batch.candidates.counts[list]; i += lanes) {
        ((double *)batch.candidates.entries)[first + i] =
            direct_distance(query, (const float *)set.values + batch.survivors[first + i] * cols, (int)cols);
    }
}

constexpr int STAGING_WARPS = 4, LINE_PIECES = LINE_COLS / 4, LEAST_STAGED_COLS = 128;

/* The same for wide rows that start on 16 bytes. A warp reads whole lines of 32 references together, a line
 * ahead, and hands each to its lane through shared memory. */
__global__ void __launch_bounds__(STAGING_WARPS *HB_WARP) measure_staged(const Batch batch, int lanes) {
    __shared__ float4 staged[STAGING_WARPS][HB_WARP][LINE_PIECES + 1];
    __shared__ double2 widened[STAGING_WARPS][LINE_COLS / 2];
    const hb_references &set = batch.search.references;
    const int64_t list = hb_thread_index() / lanes;
    if (batch.worklist.begin + list >= batch.worklist.end) {
        return;
    }
    const int lane = threadIdx.x % HB_WARP, warp = threadIdx.x / HB_WARP, piece = lane % LINE_PIECES;
    const int cols = (int)set.frame.cols, count = batch.candidates.counts[list];
    const int64_t start = list * batch.candidates.room(batch.worklist);
    const float *query =
        batch.queries.values + (int64_t)batch.worklist.row(batch.worklist.begin + (int)list) * cols;
    for (int first = (int)(hb_thread_index() - list * lanes) - lane; first < count; first += lanes) {
        const float4 *sources[LINE_PIECES];
        float4 ahead[LINE_PIECES];
        float own;
#pragma unroll
        for (int i = 0; i < LINE_PIECES; i++) {
            const int reference = batch.survivors[start + min(first + 4 * i + lane / LINE_PIECES, count - 1)];
            sources[i] = (const float4 *)((const float *)set.values + (int64_t)reference * cols) + piece;
        }
        const auto read = [&](int c) { /* zeros beyond the row's end add nothing */
#pragma unroll
                                       for (int i = 0; i < LINE_PIECES; i++) {
                                           ahead[i] = c + 4 * piece < cols ? __ldg(sources[i] + c / 4)
                                                                           : make_float4(0, 0, 0, 0);
                                       }
                                       own = c + lane < cols ? __ldg(query + c + lane) : 0;
        };
        double sum = 0;
        read(0);
        for (int c = 0; c < cols; c += LINE_COLS) {
            __syncwarp();
#pragma unroll
            for (int i = 0; i < LINE_PIECES; i++) {
                staged[warp][4 * i + lane / LINE_PIECES][piece] = ahead[i];
            }
            ((double *)widened[warp])[lane] = own;
            __syncwarp();
            read(c + LINE_COLS);
#pragma unroll
            for (int i = 0; i < LINE_PIECES; i++) {
                const float4 y = staged[warp][lane][i];
                const double2 low = widened[warp][2 * i], high = widened[warp][2 * i + 1];
                sum = add_square(add_square(add_square(add_square(sum, low.x, y.x), low.y, y.y), high.x, y.z),
                                 high.y, y.w);
            }
        }
        if (first + lane < count) {
            ((double *)batch.candidates.entries)[start + first + lane] = sum;
        }
    }
}

struct alignas(16) Neighbour {
    double distance;
    int64_t index;

    __device__ __forceinline__ bool operator<(const Neighbour &other) const {
        return hb_nearer(distance, index, other.distance, other.index);
    }
};

/* A bitonic network in which every exchange points the same way, so that any count will do. */
template <typename T>
__device__ __forceinline__ void sort(Neighbour *buffer, int count) {
    for (int half = 1; half < count; half *= 2) {
        for (int distance = half; distance > 0; distance /= 2) {
            for (int pair = T::member();; pair += T::SIZE) {
                const int lower = 2 * pair - (pair & (distance - 1)),
                          upper = lower ^ (distance == half ? 2 * half - 1 : distance);
                if (lower >= count) {
                    break;
                }
                if (upper < count) {
                    const Neighbour first = buffer[lower], second = buffer[upper];
                    if (second < first) {
                        buffer[lower] = second;
                        buffer[upper] = first;
                    }
                }
            }
            T::wait();
        }
    }
}

__host__ __device__ __forceinline__ int64_t buffer_room(int64_t k, int team) {
    return 2 * k + team;
}

/* Survivors join the old list in a buffer. When that fills, it is sorted and cut back to k, and from then on
 * only nearer ones join. */
template <typename T, bool SPILLED>
__global__ void __launch_bounds__(HB_BLOCK) merge(const Batch batch) {
    __shared__ int fills[T::IN_BLOCK];
    const int list = T::number(), k = (int)batch.search.k, room = (int)buffer_room(k, T::SIZE);
    if (batch.worklist.begin + list >= batch.worklist.end) {
        return;
    }
    const int64_t row = batch.worklist.row(batch.worklist.begin + list),
                  first = (int64_t)list * batch.candidates.room(batch.worklist),
                  self = batch.search.others ? batch.first_query + row : -1;
    const int count = batch.candidates.counts[list];
    if (batch.unfinished[row] || (count == 0 && !batch.search.first_block)) {
        return;
    }
    Neighbour *buffer = SPILLED ? (Neighbour *)batch.spill + (int64_t)list * room
                                : (Neighbour *)shared_memory() + T::in_block() * room;
    const Neighbour nobody = {INFINITY, INT64_MAX};
    int filled = batch.search.first_block ? 0 : k, &fill = fills[T::in_block()];
    for (int i = T::member(); i < filled; i += T::SIZE) {
        buffer[i] = {batch.distances[row * k + i], batch.indices[row * k + i]};
    }
    T::wait();
    Neighbour last = filled ? buffer[k - 1] : nobody;
    for (int begin = 0; begin < count;) {
        if (T::member() == 0) {
            fill = filled;
        }
        T::wait();
        const int end = min(count, begin + room - filled);
        for (int i = begin + T::member(); i < end; i += T::SIZE) {
            const Neighbour entrant = {((const double *)batch.candidates.entries)[first + i],
                                       batch.search.references.first + batch.survivors[first + i]};
            if (entrant < last && entrant.index != self) {
                buffer[atomicAdd(&fill, 1)] = entrant;
            }
        }
        T::wait();
        filled = fill;
        begin = end;
        if (begin == count || filled + T::SIZE > room) {
            sort<T>(buffer, filled);
            last = filled >= k ? buffer[k - 1] : nobody;
            filled = min(filled, k);
        }
        T::wait();
    }
    for (int i = T::member(); i < k; i += T::SIZE) {
        const Neighbour own = i < filled ? buffer[i] : nobody;
        batch.distances[row * k + i] = own.distance;
        batch.indices[row * k + i] = own.index;
    }
}

template <typename T>
int64_t buffer_bytes(int64_t k) {
    return T::IN_BLOCK * buffer_room(k, T::SIZE) * (int64_t)sizeof(Neighbour);
}

template <typename T, bool SPILLED>
hb_status launch_merge(const hb_tile *tile, const Batch &batch) {
    const int bytes = SPILLED ? 0 : (int)buffer_bytes<T>(batch.search.k);
    if (bytes > SURE_SHARED_BYTES) {
        HB_TRY_CUDA(
            cudaFuncSetAttribute(merge<T, SPILLED>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    }
    merge<T, SPILLED><<<T::blocks(batch.worklist), HB_BLOCK, bytes, tile->cuda->stream>>>(batch);
    return HB_OK;
}

} // namespace

int64_t hb_spill_bytes(int64_t k) {
    return buffer_bytes<BlockTeam>(k) > SURE_SHARED_BYTES ? buffer_bytes<BlockTeam>(k) : 0;
}

hb_status hb_rank_survivors(const hb_tile *tile, const Batch &batch) {
    const int64_t slots = batch.worklist.end - batch.worklist.begin, k = batch.search.k;
    const int64_t plenty = 2048 * tile->cuda->multiprocessors;
    const int64_t lanes =
        hb_round_up(hb_max(k + k / 4, hb_min(plenty / slots, batch.candidates.most_room)), 16);
    const hb_references &set = batch.search.references;
    if (set.frame.cols >= LEAST_STAGED_COLS && set.frame.cols % 4 == 0 && k >= HB_WARP) {
        const int64_t warps = hb_divide_up(lanes, HB_WARP);
        measure_staged<<<(unsigned)hb_divide_up(slots * warps, STAGING_WARPS), STAGING_WARPS * HB_WARP, 0,
                         tile->cuda->stream>>>(batch, (int)warps * HB_WARP);
    } else {
        measure<<<(unsigned)hb_divide_up(slots * lanes, HB_BLOCK), HB_BLOCK, 0, tile->cuda->stream>>>(
            batch, (int)lanes);
    }
    if (k <= MOST_WARP_NEIGHBOURS && warps_fill_gpu(tile, batch.worklist)) {
        return launch_merge<WarpTeam, false>(tile, batch);
    }
    return buffer_bytes<BlockTeam>(k) + 64 <= tile->cuda->shared_bytes
               ? launch_merge<BlockTeam, false>(tile, batch)
               : launch_merge<BlockTeam, true>(tile, batch);
}
