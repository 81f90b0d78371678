/* The filter's matrix product on CUDA. Scores go from the accumulators straight to a consumer, so they never
 * reach memory.
 *
 * A block takes 256 queries, 32 to a warp, past a run of reference tiles. Rows of up to 128 columns stay in
 * registers throughout. References lie in memory in the order in which lanes want them, so a tile reaches
 * shared memory as one flat asynchronous copy and is read without bank conflicts. A dot product does not care
 * about the order of its columns, so each lane simply takes 16 consecutive bytes of a row as its share of two
 * matrix instructions. */
#pragma once

#include "algos/cuda_tools.cuh"
#include "algos/search/filter.h"

#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>
#include <type_traits>

constexpr int QUAD = 4;               /* lanes that share a row, each with a piece of 8 columns a chunk */
constexpr int GROUP = HB_WARP / QUAD; /* references in one matrix instruction */
constexpr int LANE_ROWS = HB_WARP / GROUP;            /* queries that a lane sees */
constexpr int HALF_GROUPS = 4;                        /* a consumer gets half a tile at a time */
constexpr int LANE_SCORES = 2 * HALF_GROUPS;          /* of one query, in that half */
constexpr int TILE_PIECES = HB_REFERENCE_TILE * QUAD; /* in one chunk of a tile */
constexpr int HELD_CHUNKS = 4;                        /* the most that stay in registers, or in a stage */
constexpr int WIDE = 0;                               /* as CHUNKS: more than that */
static_assert(TILE_PIECES == HB_BLOCK, "a thread copies one piece of each chunk");

struct Product {
    const uint4 *queries;    /* [row][chunk][piece] */
    const uint4 *references; /* [tile][chunk][reference][piece] */
    const float *bias;
    int chunks;
    int first_tile, end_tile;
};

static inline Product product_of(const hb_tile *tile, const hb_references *set, int64_t begin, int64_t end) {
    return {(const uint4 *)tile->views[HB_SEARCH_PACKED].data,
            (const uint4 *)set->packed,
            set->bias,
            (int)hb_divide_up(set->frame.cols, HB_CHUNK_COLS),
            (int)(begin / HB_REFERENCE_TILE),
            (int)hb_divide_up(end, HB_REFERENCE_TILE)};
}

/* Calls launch(std::integral_constant<int, CHUNKS>) for the product's width. */
template <typename Launch>
static inline void for_width(const Product &product, Launch launch) {
    switch (product.chunks) {
    case 1:
        return launch(std::integral_constant<int, 1>());
    case 2:
        return launch(std::integral_constant<int, 2>());
    case 3:
        return launch(std::integral_constant<int, 3>());
    case 4:
        return launch(std::integral_constant<int, 4>());
    default:
        return launch(std::integral_constant<int, WIDE>());
    }
}

/* Which of the block's queries a lane's row i is. */
static __device__ __forceinline__ int block_row(int i) {
    return threadIdx.x / HB_WARP * HB_WARP + i * GROUP + threadIdx.x % HB_WARP / QUAD;
}

/* A lane's scores for half a tile. */
struct Scores {
    float values[LANE_ROWS / 2][HALF_GROUPS][4];

    __device__ __forceinline__ float at(int row, int score) const {
        return values[row / 2][score / 2][row % 2 * 2 + score % 2];
    }

    /* The position in the tile of the reference that a score is for. Scores of the second half count on from
     * LANE_SCORES. */
    static __device__ __forceinline__ int position(int score) {
        return score / 2 * GROUP + threadIdx.x % QUAD * 2 + score % 2;
    }
};

#if __CUDA_ARCH__ >= 800
static __device__ __forceinline__ void multiply(float (&c)[4], uint4 a, uint2 b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}
#else
static __device__ __forceinline__ float2 pair_from(unsigned halves, int lane) {
    const unsigned fetched = __shfl_sync(HB_ALL_LANES, halves, lane);
    return make_float2(__half2float(__ushort_as_half(fetched & 0xffff)),
                       __half2float(__ushort_as_half(fetched >> 16)));
}

/* The same product in plain arithmetic, for GPUs without the instruction. */
static __device__ __forceinline__ void multiply(float (&c)[4], uint4 a, uint2 b) {
    const int lane = threadIdx.x % HB_WARP, row_lanes = lane / QUAD * QUAD,
              column_lanes = lane % QUAD * 2 * QUAD;
#pragma unroll 1
    for (int step = 0; step < 2 * QUAD; step++) {
        const int piece = step % QUAD;
        const bool late = step >= QUAD;
        const float2 rows[2] = {pair_from(late ? a.z : a.x, row_lanes + piece),
                                pair_from(late ? a.w : a.y, row_lanes + piece)};
        const float2 columns[2] = {pair_from(late ? b.y : b.x, column_lanes + piece),
                                   pair_from(late ? b.y : b.x, column_lanes + QUAD + piece)};
#pragma unroll
        for (int i = 0; i < 4; i++) {
            c[i] = fmaf(rows[i / 2].y, columns[i % 2].y, fmaf(rows[i / 2].x, columns[i % 2].x, c[i]));
        }
    }
}
#endif

template <int CHUNKS>
struct alignas(16) Stage {
    uint4 pieces[CHUNKS == WIDE ? HELD_CHUNKS : CHUNKS][TILE_PIECES];
    float bias[HB_REFERENCE_TILE];

    __device__ __forceinline__ void fetch(const Product &product, int tile, int first_chunk, int chunks) {
        const uint4 *source =
            product.references + ((int64_t)tile * product.chunks + first_chunk) * TILE_PIECES + threadIdx.x;
        for (int chunk = 0; chunk < chunks; chunk++) {
            __pipeline_memcpy_async(&pieces[chunk][threadIdx.x], source + chunk * TILE_PIECES, sizeof(uint4));
        }
        if (threadIdx.x < HB_REFERENCE_TILE / 4) {
            __pipeline_memcpy_async(bias + 4 * threadIdx.x,
                                    product.bias + (int64_t)tile * HB_REFERENCE_TILE + 4 * threadIdx.x,
                                    sizeof(uint4));
        }
        __pipeline_commit();
    }

    /* The accumulators start from the bias, which saves adding it afterwards. */
    __device__ __forceinline__ void start(Scores &scores, int half) const {
#pragma unroll
        for (int group = 0; group < HALF_GROUPS; group++) {
            const float2 pair = *(const float2 *)&bias[Scores::position(half * LANE_SCORES + 2 * group)];
#pragma unroll
            for (auto &rows : scores.values) {
                rows[group][0] = rows[group][2] = pair.x;
                rows[group][1] = rows[group][3] = pair.y;
            }
        }
    }

    __device__ __forceinline__ void add(Scores &scores, int half, int chunk,
                                        const uint4 (&queries)[LANE_ROWS]) const {
#pragma unroll
        for (int group = 0; group < HALF_GROUPS; group++) {
            const uint4 b = pieces[chunk][(half * HALF_GROUPS + group) * HB_WARP + threadIdx.x % HB_WARP];
#pragma unroll
            for (int pair = 0; pair < LANE_ROWS / 2; pair++) {
                multiply(scores.values[pair][group], queries[2 * pair], make_uint2(b.x, b.y));
                multiply(scores.values[pair][group], queries[2 * pair + 1], make_uint2(b.z, b.w));
            }
        }
    }
};

/* One chunk of a lane's rows, interleaved in pairs as the instruction takes them. */
static __device__ __forceinline__ void load_chunk(const Product &product, const int (&rows)[LANE_ROWS],
                                                  int chunk, uint4 (&queries)[LANE_ROWS]) {
    const uint4 *source = product.queries + chunk * QUAD + threadIdx.x % QUAD;
#pragma unroll
    for (int i = 0; i < LANE_ROWS; i += 2) {
        const uint4 upper = __ldg(source + (int64_t)rows[i] * product.chunks * QUAD);
        const uint4 lower = __ldg(source + (int64_t)rows[i + 1] * product.chunks * QUAD);
        queries[i] = make_uint4(upper.x, lower.x, upper.y, lower.y);
        queries[i + 1] = make_uint4(upper.z, lower.z, upper.w, lower.w);
    }
}

static __device__ __forceinline__ void await_stage() {
    __pipeline_wait_prior(0);
    __syncthreads();
}

/* Calls consume(scores, tile, half) for both halves of each tile, in order. The whole block must call it. */
template <int CHUNKS, typename Consumer>
static __device__ __forceinline__ void sweep(const Product &product, const int (&rows)[LANE_ROWS],
                                             Consumer consume) {
    __shared__ Stage<CHUNKS> stages[2];
    int current = 0;
    if constexpr (CHUNKS != WIDE) {
        stages[0].fetch(product, product.first_tile, 0, CHUNKS);
        uint4 queries[CHUNKS][LANE_ROWS];
#pragma unroll
        for (int chunk = 0; chunk < CHUNKS; chunk++) {
            load_chunk(product, rows, chunk, queries[chunk]);
        }
        for (int tile = product.first_tile; tile < product.end_tile; tile++, current ^= 1) {
            await_stage();
            if (tile + 1 < product.end_tile) {
                stages[current ^ 1].fetch(product, tile + 1, 0, CHUNKS);
            }
#pragma unroll
            for (int half = 0; half < 2; half++) {
                Scores scores;
                stages[current].start(scores, half);
#pragma unroll
                for (int chunk = 0; chunk < CHUNKS; chunk++) {
                    stages[current].add(scores, half, chunk, queries[chunk]);
                }
                consume(scores, tile, half);
            }
        }
    } else {
        stages[0].fetch(product, product.first_tile, 0, HELD_CHUNKS);
        for (int tile = product.first_tile; tile < product.end_tile; tile++) {
            Scores scores[2];
            for (int first = 0; first < product.chunks; first += HELD_CHUNKS, current ^= 1) {
                await_stage();
                const int next = first + HELD_CHUNKS;
                if (next < product.chunks) {
                    stages[current ^ 1].fetch(product, tile, next, min(HELD_CHUNKS, product.chunks - next));
                } else if (tile + 1 < product.end_tile) {
                    stages[current ^ 1].fetch(product, tile + 1, 0, HELD_CHUNKS);
                }
                if (first == 0) {
                    stages[current].start(scores[0], 0);
                    stages[current].start(scores[1], 1);
                }
                for (int chunk = first; chunk < min(next, product.chunks); chunk++) {
                    uint4 queries[LANE_ROWS];
                    load_chunk(product, rows, chunk, queries);
                    stages[current].add(scores[0], 0, chunk - first, queries);
                    stages[current].add(scores[1], 1, chunk - first, queries);
                }
            }
            consume(scores[0], tile, 0);
            consume(scores[1], tile, 1);
        }
    }
    __syncthreads(); /* the block may sweep again */
}
