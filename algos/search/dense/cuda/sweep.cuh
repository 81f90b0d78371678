/* The filter's matrix product on CUDA. Estimates go from the accumulators straight to a *consumer*, so they
 * never reach memory. For each item, each warp calls its consumer's begin(item), then take(estimates, tile)
 * for every tile, then end(item).
 *
 * On Hopper, one warp group only loads: references by bulk copies, and queries piece by piece, since a
 * worklist may name any rows. The others take turns on the tensor cores, each consuming while another
 * multiplies. Elsewhere all warps do all of it, in step. */
#pragma once

#include "algos/search/dense/cuda/items.cuh"

constexpr int WARP_QUERIES = 16, GROUP_THREADS = 4 * HB_WARP, GROUP_QUERIES = 4 * WARP_QUERIES;
constexpr int MOST_STAGES = 12, MOST_QUERY_BUFFERS = 4;

/* A lane's part of a tile's estimates: 32 for each of two queries, in four *bunches* of eight. */
struct Estimates {
    static constexpr int ROWS = 2, BUNCHES = 4, BUNCH = 8, COUNT = ROWS * BUNCHES * BUNCH;
    const float *values;

    __device__ __forceinline__ int at(int row, int bunch, int member) const {
        return __float_as_int(values[(bunch * BUNCH + member) / 2 * 4 + row * 2 + member % 2]);
    }

    __device__ __forceinline__ int least(int row, int bunch) const {
        const auto own = [&](int member) { return at(row, bunch, member); };
        return min(min(min(min(own(0), own(1)), own(2)), min(min(own(3), own(4)), own(5))),
                   min(own(6), own(7)));
    }

    /* Where in the tile an estimate's reference lies. */
    static __device__ __forceinline__ int position(int bunch, int member) {
        return (bunch * BUNCH + member) / 2 * 8 + member % 2 + threadIdx.x % QUAD * 2;
    }

    /* Which of the item's queries a row is. */
    static __device__ __forceinline__ int query(int row) {
        return threadIdx.x / HB_WARP * WARP_QUERIES + row * 8 + threadIdx.x % HB_WARP / QUAD;
    }
};

/* GROUPS warp groups each multiply their queries by TILES tiles at a time. In shared memory, the queries are
 * cut into *slabs* of SLAB_STEPS steps, and a row's pieces are swizzled as the tensor cores expect. */
template <int GROUPS_, int TILES_, int SLAB_STEPS_, bool HOLDS_QUERIES_>
struct Shape {
    static constexpr int GROUPS = GROUPS_, TILES = TILES_, SLAB_STEPS = SLAB_STEPS_;
    static constexpr bool HOLDS_QUERIES =
        HOLDS_QUERIES_; /* else they pass through the ring, a slab at a time */
    static constexpr int MOST_CHUNK_STEPS = HOLDS_QUERIES ? 10 : SLAB_STEPS;
    static constexpr int QUERIES = GROUPS * GROUP_QUERIES, CONSUMERS = GROUPS * GROUP_THREADS;
    static constexpr int THREADS = CONSUMERS + (ON_HOPPER ? GROUP_THREADS : 0);
    static constexpr int ROW_PIECES = 2 * SLAB_STEPS, ROW_BYTES = SLAB_STEPS * STEP_BYTES;
    static constexpr int SLAB_BYTES = QUERIES * ROW_BYTES, REFERENCE_STEP_BYTES = TILES * TILE_STEP_BYTES;
    static constexpr int LOADER_REGISTERS = GROUPS == 2 ? 56 : 32,
                         CONSUMER_REGISTERS = GROUPS == 2 ? 224 : 112;

    static __device__ __forceinline__ int piece_offset(int query, int piece) {
        return piece / ROW_PIECES * SLAB_BYTES + query * ROW_BYTES +
               ((piece ^ query * ROW_BYTES / 128) & (ROW_PIECES - 1)) * 16;
    }

    static __device__ __forceinline__ uint2 reference_descriptor(unsigned address) {
        return make_uint2(address / 16 % 0x4000 | 128 / 16 << 16, 256 / 16);
    }
};

using Narrow = Shape<4, 1, 2, true>;
using Wide = Shape<2, 2, 4, false>;

/* A place in a ring of buffers. Each has two barriers, which say when it has been filled and emptied. */
struct Ring {
    int index = 0, parity = 0;

    __device__ __forceinline__ void advance(int size) {
        parity ^= ++index == size;
        index = index == size ? 0 : index;
    }
};

/* Shared memory holds the stages, the query buffers, the barriers and the plan, in that order. */
struct Room {
    static constexpr int BARRIER_BYTES = 16 * (MOST_STAGES + MOST_QUERY_BUFFERS);
    char *start;
    unsigned stages, queries, barriers;
    Plan *plan;

    __device__ __forceinline__ explicit Room(const Sweep &sweep) {
        start = shared_memory() + (-shared_address(shared_memory()) & (SWIZZLE_ALIGNMENT - 1));
        stages = shared_address(start);
        queries = stages + sweep.stages * sweep.stage_bytes;
        barriers = queries + sweep.query_buffers * sweep.query_bytes;
        plan = (Plan *)(start + (barriers - stages) + BARRIER_BYTES);
    }

    __device__ __forceinline__ unsigned filled(int stage) const {
        return barriers + 16 * stage;
    }

    __device__ __forceinline__ unsigned emptied(int stage) const {
        return filled(stage) + 8;
    }
};

/* One of the loader's four warps, with its quarter of an item's queries. */
template <typename S>
struct Gatherer {
    static constexpr int QUERIES = S::QUERIES / 4, HELD = (QUERIES + HB_WARP - 1) / HB_WARP;
    static constexpr int AT_ONCE = HB_WARP / S::ROW_PIECES;
    int rows[HELD];

    static __device__ __forceinline__ int first_query() {
        return threadIdx.x % GROUP_THREADS / HB_WARP * QUERIES;
    }

    /* The last query stands in for any that the item lacks. */
    __device__ __forceinline__ Gatherer(const Sweep &sweep, const Item &item) {
#pragma unroll
        for (int i = 0; i < HELD; i++) {
            const int query = first_query() + i * HB_WARP + (int)threadIdx.x % HB_WARP;
            rows[i] = sweep.worklist.row(item.first_slot + min(query, item.slots - 1));
        }
    }

    __device__ __forceinline__ void fetch(const Sweep &sweep, unsigned to, int first_step, int steps,
                                          unsigned barrier) const {
        const int lane = threadIdx.x % HB_WARP, own_piece = lane % S::ROW_PIECES;
        to += S::piece_offset(first_query() + lane / S::ROW_PIECES, own_piece);
#pragma unroll 1
        for (int piece = 0; piece < 2 * steps; piece += S::ROW_PIECES, to += S::SLAB_BYTES) {
            const uint4 *from = sweep.queries + 2 * first_step + piece + own_piece;
#pragma unroll
            for (int query = 0; query < QUERIES; query += AT_ONCE) {
                const int row =
                    __shfl_sync(HB_ALL_LANES, rows[query / HB_WARP], query + lane / S::ROW_PIECES);
                if (piece + own_piece < 2 * steps) { /* the swizzle of a sum is the xor of the swizzles */
                    copy_piece((to ^ S::piece_offset(query % 8, 0)) + query / 8 * 8 * S::ROW_BYTES,
                               from + (int64_t)row * sweep.query_pieces);
                }
            }
        }
        arrive_after_pieces(barrier);
    }
};

template <typename S>
DEVICE void fetch_references(const Sweep &sweep, unsigned to, int tile, int tiles, int first_step, int steps,
                             unsigned barrier) {
    const char *from =
        (const char *)sweep.set.packed + ((int64_t)tile * sweep.steps + first_step) * TILE_STEP_BYTES;
    arrive_expecting(barrier, tiles * steps * TILE_STEP_BYTES);
    if constexpr (S::TILES == 1) {
        copy_bulk(to, from, steps * TILE_STEP_BYTES, barrier);
    } else {
        for (int step = 0; step < steps; step++) {
            for (int i = 0; i < tiles; i++) {
                copy_bulk(to + step * S::REFERENCE_STEP_BYTES + i * TILE_STEP_BYTES,
                          from + (int64_t)(i * sweep.steps + step) * TILE_STEP_BYTES, TILE_STEP_BYTES,
                          barrier);
            }
        }
    }
}

template <typename S>
DEVICE void load_items(const Sweep &sweep, const Room &room) {
    Ring ring, buffer;
    Item item;
    for (int round = 0; find_item<S::QUERIES, S::TILES>(sweep, room.plan, round, item); round++) {
        const Gatherer<S> gatherer(sweep, item);
        if constexpr (S::HOLDS_QUERIES) {
            await_phase(room.emptied(MOST_STAGES + buffer.index), buffer.parity ^ 1);
            gatherer.fetch(sweep, room.queries + buffer.index * sweep.query_bytes, 0, sweep.steps,
                           room.filled(MOST_STAGES + buffer.index));
            buffer.advance(sweep.query_buffers);
            if (threadIdx.x >= S::CONSUMERS + HB_WARP) {
                continue;
            }
        }
        for (int tile = item.first_tile; tile < item.end_tile; tile += S::TILES) {
            for (int first = 0; first < sweep.steps; first += sweep.chunk_steps, ring.advance(sweep.stages)) {
                const int steps = min(sweep.chunk_steps, sweep.steps - first);
                const unsigned stage = room.stages + ring.index * sweep.stage_bytes;
                await_phase(room.emptied(ring.index), ring.parity ^ 1);
                if (threadIdx.x == S::CONSUMERS) {
                    fetch_references<S>(sweep, stage, tile, min(S::TILES, item.end_tile - tile), first, steps,
                                        room.filled(ring.index));
                }
                __syncwarp();
                if constexpr (!S::HOLDS_QUERIES) {
                    gatherer.fetch(sweep, stage + sweep.chunk_steps * S::REFERENCE_STEP_BYTES, first, steps,
                                   room.filled(ring.index));
                }
            }
        }
    }
    await_pieces();
}

DEVICE void release(unsigned barrier) {
    __syncwarp();
    if (threadIdx.x % HB_WARP == 0) {
        arrive(barrier);
    }
}

/* The compiler lets products overlap only in straight code, so each length of a chunk has its own. */
template <typename S, int FEWEST = 1, int MOST = S::MOST_CHUNK_STEPS>
DEVICE void multiply_steps(float (&sums)[S::TILES * Estimates::COUNT], unsigned queries, unsigned references,
                           int steps, bool add) {
    if constexpr (FEWEST < MOST) {
        constexpr int MIDDLE = (FEWEST + MOST) / 2;
        return steps > MIDDLE ? multiply_steps<S, MIDDLE + 1, MOST>(sums, queries, references, steps, add)
                              : multiply_steps<S, FEWEST, MIDDLE>(sums, queries, references, steps, add);
    } else {
        const uint2 a = swizzled_descriptor(queries, S::ROW_BYTES), b = S::reference_descriptor(references);
        begin_group_products();
#pragma unroll
        for (int step = 0; step < MOST; step++) {
            const int offset = step / S::SLAB_STEPS * S::SLAB_BYTES + step % S::SLAB_STEPS * STEP_BYTES;
            multiply_in_group(sums, make_uint2(a.x + offset / 16, a.y),
                              make_uint2(b.x + step * S::REFERENCE_STEP_BYTES / 16, b.y), add || step > 0);
        }
        commit_group_products();
    }
}

/* Multiplies one run of tiles. A stage is released as soon as the next one's products are under way. */
template <typename S>
DEVICE void multiply_tiles(const Sweep &sweep, const Room &room, Ring &ring, unsigned queries,
                           float (&sums)[S::TILES * Estimates::COUNT]) {
    unsigned before = 0;
    pin(sums);
#pragma unroll 1
    for (int left = sweep.steps;;) {
        const unsigned stage = room.stages + ring.index * sweep.stage_bytes,
                       emptied = room.emptied(ring.index);
        await_phase(room.filled(ring.index), ring.parity);
        if constexpr (!S::HOLDS_QUERIES) {
            publish_shared();
        }
        multiply_steps<S>(sums, S::HOLDS_QUERIES ? queries : stage + queries, stage,
                          min(sweep.chunk_steps, left), before);
        ring.advance(sweep.stages);
        if (before) {
            await_group_products<1>();
            release(before);
        }
        before = emptied;
        left -= sweep.chunk_steps;
        if (left <= 0) {
            break;
        }
        queries += S::HOLDS_QUERIES ? sweep.chunk_steps * (S::SLAB_BYTES / S::SLAB_STEPS) : 0;
    }
    await_group_products<0>();
    pin(sums);
    release(before);
}

/* A warp group with no queries in an item only keeps the ring turning. */
template <typename S>
DEVICE void pass_tiles(const Sweep &sweep, const Room &room, Ring &ring, const Item &item) {
    for (int tile = item.first_tile; tile < item.end_tile; tile += S::TILES) {
        for (int first = 0; first < sweep.steps; first += sweep.chunk_steps, ring.advance(sweep.stages)) {
            await_phase(room.filled(ring.index), ring.parity);
            release(room.emptied(ring.index));
        }
    }
}

template <typename S, typename Consumer>
DEVICE void consume_items(const Sweep &sweep, const Room &room, Consumer &consumer) {
    const int group = __shfl_sync(HB_ALL_LANES, (int)threadIdx.x / GROUP_THREADS, 0);
    float sums[S::TILES * Estimates::COUNT] = {};
    Ring ring, buffer;
    Item item;
    for (int round = 0; find_item<S::QUERIES, S::TILES>(sweep, room.plan, round, item); round++) {
        const unsigned queries = group * GROUP_QUERIES * S::ROW_BYTES +
                                 (S::HOLDS_QUERIES ? room.queries + buffer.index * sweep.query_bytes
                                                   : S::MOST_CHUNK_STEPS * S::REFERENCE_STEP_BYTES);
        if constexpr (S::HOLDS_QUERIES) {
            await_phase(room.filled(MOST_STAGES + buffer.index), buffer.parity);
            publish_shared();
        }
        consumer.begin(item);
        if (group * GROUP_QUERIES >= item.slots) {
            pass_tiles<S>(sweep, room, ring, item);
        } else {
            for (int tile = item.first_tile; tile < item.end_tile; tile += S::TILES) {
                multiply_tiles<S>(sweep, room, ring, queries, sums);
#pragma unroll
                for (int i = 0; i < S::TILES; i++) {
                    if (i == 0 || tile + i < item.end_tile) {
                        consumer.take(Estimates{sums + i * Estimates::COUNT}, tile + i);
                    }
                }
            }
        }
        if constexpr (S::HOLDS_QUERIES) {
            release(room.emptied(MOST_STAGES + buffer.index));
            buffer.advance(sweep.query_buffers);
        }
        consumer.end(item);
    }
}

template <typename S, typename Consumer>
DEVICE void sweep_in_groups(const Sweep &sweep, const Room &room, Consumer &consumer) {
    if (threadIdx.x < MOST_STAGES + MOST_QUERY_BUFFERS) {
        const bool stage = threadIdx.x < MOST_STAGES;
        init_barrier(room.filled(threadIdx.x), stage + (stage && S::HOLDS_QUERIES ? 0 : GROUP_THREADS));
        init_barrier(room.emptied(threadIdx.x), S::CONSUMERS / HB_WARP);
        publish_shared();
    }
    make_plan<S::QUERIES>(sweep, room.plan);
    if (threadIdx.x >= S::CONSUMERS) {
        give_up_registers<S::LOADER_REGISTERS>();
        load_items<S>(sweep, room);
    } else {
        take_registers<S::CONSUMER_REGISTERS>();
        consume_items<S>(sweep, room, consumer);
    }
}

/* Two threads fetch each query. */
template <typename S>
DEVICE void fetch_chunk(const Sweep &sweep, char *stage, const uint4 *query, int tile, int first_step) {
    const int steps = min(sweep.chunk_steps, sweep.steps - first_step), tile_pieces = TILE_STEP_BYTES / 16;
    const uint4 *references =
        (const uint4 *)sweep.set.packed + ((int64_t)tile * sweep.steps + first_step) * tile_pieces;
    for (int piece = threadIdx.x; piece < steps * tile_pieces; piece += S::CONSUMERS) {
        __pipeline_memcpy_async(stage + piece * 16, references + piece, 16);
    }
    for (int piece = threadIdx.x % 2; piece < 2 * steps; piece += 2) {
        __pipeline_memcpy_async(stage + sweep.chunk_steps * TILE_STEP_BYTES +
                                    S::piece_offset(threadIdx.x / 2, piece),
                                query + 2 * first_step + piece, 16);
    }
    __pipeline_commit();
}

template <typename S>
DEVICE void multiply_chunk(const Sweep &sweep, const char *stage, int steps,
                           float (&sums)[Estimates::COUNT]) {
    const int lane = threadIdx.x % HB_WARP,
              query = threadIdx.x / HB_WARP * WARP_QUERIES + lane % WARP_QUERIES;
    for (int step = 0; step < steps; step++) {
        const uint4 a = load_matrices(stage + sweep.chunk_steps * TILE_STEP_BYTES +
                                      S::piece_offset(query, 2 * step + lane / WARP_QUERIES));
#pragma unroll
        for (int i = 0; i < Estimates::COUNT; i += 8) {
            const uint4 b = load_matrices(stage + step * TILE_STEP_BYTES + i * 64 + lane * 16);
            multiply(sums + i, a, make_uint2(b.x, b.y));
            multiply(sums + i + 4, a, make_uint2(b.z, b.w));
        }
    }
}

template <typename S, typename Consumer>
DEVICE void sweep_in_step(const Sweep &sweep, const Room &room, Consumer &consumer) {
    make_plan<S::QUERIES>(sweep, room.plan);
    Item item;
    for (int round = 0, stage = 0; find_item<S::QUERIES, 1>(sweep, room.plan, round, item); round++) {
        const int row = sweep.worklist.row(item.first_slot + min((int)threadIdx.x / 2, item.slots - 1));
        const uint4 *query = sweep.queries + (int64_t)row * sweep.query_pieces;
        if (item.first_tile < item.end_tile) {
            fetch_chunk<S>(sweep, room.start + stage * sweep.stage_bytes, query, item.first_tile, 0);
        }
        consumer.begin(item);
        for (int tile = item.first_tile; tile < item.end_tile; tile++) {
            float sums[Estimates::COUNT] = {};
            for (int first = 0; first < sweep.steps; first += sweep.chunk_steps, stage ^= 1) {
                const bool last = first + sweep.chunk_steps >= sweep.steps;
                __pipeline_wait_prior(0);
                __syncthreads();
                if (tile + last < item.end_tile) {
                    fetch_chunk<S>(sweep, room.start + (stage ^ 1) * sweep.stage_bytes, query, tile + last,
                                   last ? 0 : first + sweep.chunk_steps);
                }
                multiply_chunk<S>(sweep, room.start + stage * sweep.stage_bytes,
                                  min(sweep.chunk_steps, sweep.steps - first), sums);
            }
            consumer.take(Estimates{sums}, tile);
        }
        consumer.end(item);
    }
}

/* A kernel's whole body. It has __launch_bounds__(S::THREADS, 1), and is started by launch_sweep. */
template <typename S, typename Consumer>
DEVICE void run_sweep(const Sweep &sweep, Consumer &consumer) {
    const Room room(sweep);
    if constexpr (ON_HOPPER) {
        sweep_in_groups<S>(sweep, room, consumer);
    } else if constexpr (S::HOLDS_QUERIES) { /* the only shape that is launched there */
        sweep_in_step<S>(sweep, room, consumer);
    }
}

/* Shares out `bytes` of shared memory. Queries that stay get a second buffer or more where items are short,
 * so that the next item's arrive meanwhile. */
template <typename S>
static void lay_out_sweep(Sweep &sweep, bool in_groups, int bytes) {
    constexpr int LONG_ITEM_TILES = 256;
    const int streamed_step_bytes = S::REFERENCE_STEP_BYTES + S::QUERIES * STEP_BYTES;
    if (!in_groups || !S::HOLDS_QUERIES) {
        sweep.chunk_steps = bytes >= 8 * streamed_step_bytes ? 4 : 2;
        sweep.stage_bytes = sweep.chunk_steps * streamed_step_bytes;
        sweep.stages = in_groups ? bytes / sweep.stage_bytes : 2;
        return;
    }
    const bool long_items = sweep.set.count / sweep.ratio > LONG_ITEM_TILES * HB_TILE_REFERENCES;
    sweep.query_bytes = (int)hb_divide_up(sweep.steps, S::SLAB_STEPS) * S::SLAB_BYTES;
    const int least_ring_bytes = 3 * sweep.steps * S::REFERENCE_STEP_BYTES; /* whole tiles are the faster */
    sweep.query_buffers = (int)hb_max(
        1, hb_min(long_items ? 1 : MOST_QUERY_BUFFERS, (bytes - least_ring_bytes) / sweep.query_bytes));
    const int ring_bytes = bytes - sweep.query_buffers * sweep.query_bytes;
    const int most_steps = (int)hb_min(S::MOST_CHUNK_STEPS, ring_bytes / 3 / S::REFERENCE_STEP_BYTES);
    const int64_t chunks = hb_divide_up(sweep.steps, most_steps / S::SLAB_STEPS * S::SLAB_STEPS);
    sweep.chunk_steps = sweep.steps <= most_steps
                            ? sweep.steps
                            : (int)hb_round_up(hb_divide_up(sweep.steps, chunks), S::SLAB_STEPS);
    sweep.stage_bytes = sweep.chunk_steps * S::REFERENCE_STEP_BYTES;
    sweep.stages = (int)hb_min(MOST_STAGES, ring_bytes / sweep.stage_bytes);
}

template <typename S, typename... Arguments>
static hb_status launch_shape(const hb_tile *tile, Sweep sweep, bool in_groups,
                              void (*kernel)(Sweep, Arguments...), Arguments... arguments) {
    const int fixed_bytes = SWIZZLE_ALIGNMENT + Room::BARRIER_BYTES + plan_bytes(sweep.set.frame.zone_count);
    lay_out_sweep<S>(sweep, in_groups, tile->cuda->shared_bytes - fixed_bytes);
    const int bytes =
        fixed_bytes + sweep.stages * sweep.stage_bytes + sweep.query_buffers * sweep.query_bytes;
    HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    kernel<<<tile->cuda->multiprocessors, S::CONSUMERS + (in_groups ? GROUP_THREADS : 0), bytes,
             tile->cuda->stream>>>(sweep, arguments...);
    return HB_OK;
}

/* Takes a kernel in both shapes. Its launch bounds show whether the code that will run is Hopper's. */
template <typename... Arguments>
static hb_status launch_sweep(const hb_tile *tile, Sweep sweep, void (*narrow)(Sweep, Arguments...),
                              void (*wide)(Sweep, Arguments...), Arguments... arguments) {
    cudaFuncAttributes attributes;
    HB_TRY_CUDA(cudaFuncGetAttributes(&attributes, narrow));
    const bool in_groups = attributes.maxThreadsPerBlock > Narrow::CONSUMERS;
    sweep.steps = (int)hb_steps_of(sweep.set.frame.cols);
    sweep.query_pieces = 2 * (int)hb_query_steps(sweep.set.frame.cols);
    sweep.least_shares = least_shares_for(sweep.set.frame.cols);
    const bool too_wide = in_groups && sweep.steps > HB_MOST_HELD_STEPS;
    return too_wide ? launch_shape<Wide>(tile, sweep, in_groups, wide, arguments...)
                    : launch_shape<Narrow>(tile, sweep, in_groups, narrow, arguments...);
}
