/* Merges the measured survivors into the lists of neighbours. */
#include "algos/search/dense/cuda/candidates.cuh"

namespace {

constexpr int MOST_WARP_NEIGHBOURS = 64, SURE_SHARED_BYTES = 40 << 10;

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
__global__ void __launch_bounds__(T::THREADS) merge(const Batch batch) {
    __shared__ int fills[T::IN_BLOCK];
    const int list = T::number(), k = (int)batch.search.k, room = (int)buffer_room(k, T::SIZE);
    if (hb_thread_index() == 0) {
        *batch.parcel_count = 0;
    }
    if (batch.worklist.begin + list >= batch.worklist.end) {
        return;
    }
    const int64_t row = batch.worklist.row(batch.worklist.begin + list),
                  first = (int64_t)list * batch.candidates.room(batch.worklist),
                  self = batch.search.others ? batch.first_query + row : -1;
    const int count = batch.survivor_count(list);
    const double *measures = batch.measures(list);
    if (batch.unfinished[row] || (count == 0 && !batch.search.first_block)) {
        return;
    }
    Neighbour *buffer = SPILLED ? (Neighbour *)batch.spill + (int64_t)list * room
                                : (Neighbour *)shared_memory() + T::in_block() * room;
    int filled = batch.search.first_block ? 0 : k, &fill = fills[T::in_block()];
    for (int i = T::member(); i < filled; i += T::SIZE) {
        buffer[i] = {batch.distances[row * k + i], batch.indices[row * k + i]};
    }
    T::wait();
    Neighbour last = filled ? buffer[k - 1] : nobody();
    for (int begin = 0; begin < count;) {
        if (T::member() == 0) {
            fill = filled;
        }
        T::wait();
        const int end = min(count, begin + room - filled);
        for (int i = begin + T::member(); i < end; i += T::SIZE) {
            const Neighbour entrant = {measures[i],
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
            last = filled >= k ? buffer[k - 1] : nobody();
            filled = min(filled, k);
        }
        T::wait();
    }
    for (int i = T::member(); i < k; i += T::SIZE) {
        const Neighbour own = i < filled ? buffer[i] : nobody();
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
    merge<T, SPILLED><<<T::blocks(batch.worklist), T::THREADS, bytes, tile->cuda->stream>>>(batch);
    return HB_OK;
}

} // namespace

int64_t hb_spill_bytes(int64_t k) {
    return buffer_bytes<BlockTeam>(k) > SURE_SHARED_BYTES ? buffer_bytes<BlockTeam>(k) : 0;
}

hb_status hb_rank_survivors(const hb_tile *tile, const Batch &batch) {
    const int64_t k = batch.search.k;
    if (batch.worklist.end - batch.worklist.begin <= tile->cuda->multiprocessors &&
        buffer_bytes<LargeTeam>(k) + 64 <= tile->cuda->shared_bytes) {
        return launch_merge<LargeTeam, false>(tile, batch);
    }
    if (k <= MOST_WARP_NEIGHBOURS && warps_fill_gpu(tile, batch.worklist)) {
        return launch_merge<WarpTeam, false>(tile, batch);
    }
    return buffer_bytes<BlockTeam>(k) + 64 <= tile->cuda->shared_bytes
               ? launch_merge<BlockTeam, false>(tile, batch)
               : launch_merge<BlockTeam, true>(tile, batch);
}
