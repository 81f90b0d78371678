/* The filter's matrix product on CUDA. Scores go from the accumulators straight to a consumer, so they never
 * reach memory.
 *
 * A block takes 256 queries, 32 to a warp, past a run of reference tiles. Rows of up to 128 columns stay in
 * registers throughout. References lie in memory as the matrix instructions want them, so a tile reaches
 * shared memory as one flat asynchronous copy and is read without bank conflicts. A dot product does not care
 * about the order of its columns, so each lane simply takes 16 consecutive bytes of a row as its share of two
 * instructions. On Hopper the four warp groups of a multiprocessor take turns on the tensor cores, each
 * consuming its scores while another multiplies. */
#pragma once

#include "algos/search/dense/cuda_instructions.cuh"
#include "algos/search/dense/filter.h"

#include <cuda_pipeline_primitives.h>
#include <type_traits>

constexpr int LANE_ROWS = HB_WARP / GROUP;            /* queries that a lane sees */
constexpr int LANE_SCORES = HB_REFERENCE_TILE / QUAD; /* of one query, in a tile */
constexpr int TILE_PIECES = HB_REFERENCE_TILE * QUAD; /* in one chunk of a tile */
constexpr int HELD_CHUNKS = 4;                        /* the most that stay in registers, or in a stage */
constexpr int WIDE = 0;                               /* as CHUNKS: more than that */
static_assert(TILE_PIECES == HB_BLOCK, "a thread copies one piece of each chunk");

/* A single chunk is bound by its consumer, and wide rows by reading the queries. */
template <int CHUNKS>
constexpr bool IN_GROUPS = WARP_GROUPS && (CHUNKS > 1);

struct Product {
    const uint4 *queries;    /* [row][chunk][piece] */
    const uint4 *references; /* [tile][chunk][group][block][reference] */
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

/* The position in a tile of the reference that a lane's score is for. */
static __device__ __forceinline__ int position_of(int score) {
    return score / 2 * GROUP + threadIdx.x % QUAD * 2 + score % 2;
}

/* Half of a lane's scores for a tile: some of them for each of its rows, or all for some rows. */
template <int PAIRS, int GROUPS>
struct Scores {
    static constexpr int ROWS = 2 * PAIRS, COUNT = 2 * GROUPS;
    int first_row, first_score;
    float values[PAIRS][GROUPS][4];

    /* The accumulators start from the bias, which saves adding it afterwards. */
    __device__ __forceinline__ void start(const float *bias) {
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            const float2 pair = *(const float2 *)&bias[position_of(first_score + 2 * group)];
#pragma unroll
            for (auto &rows : values) {
                rows[group][0] = rows[group][2] = pair.x;
                rows[group][1] = rows[group][3] = pair.y;
            }
        }
    }

    __device__ __forceinline__ float at(int row, int score) const {
        return values[row / 2][score / 2][row % 2 * 2 + score % 2];
    }
};

/* For all rows, so that what a warp reads from shared memory serves two instructions. */
using HalfTile = Scores<LANE_ROWS / 2, LANE_SCORES / 4>;

template <int CHUNKS>
struct alignas(128) Stage {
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

    __device__ __forceinline__ void add(HalfTile &scores, int chunk,
                                        const uint4 (&queries)[LANE_ROWS]) const {
#pragma unroll
        for (int group = 0; group < HalfTile::COUNT / 2; group++) {
            const uint4 b = load_blocks(&pieces[chunk][(scores.first_score / 2 + group) * HB_WARP]);
#pragma unroll
            for (int pair = 0; pair < LANE_ROWS / 2; pair++) {
                multiply(scores.values[pair][group], queries[2 * pair], make_uint2(b.x, b.y));
                multiply(scores.values[pair][group], queries[2 * pair + 1], make_uint2(b.z, b.w));
            }
        }
    }

    /* One half of the scores of queries that are held in registers. */
    template <int HELD>
    __device__ __forceinline__ auto score(int half, const uint4 (&queries)[HELD][LANE_ROWS]) const {
        if constexpr (IN_GROUPS<HELD>) {
            Scores<1, LANE_SCORES / 2> scores = {2 * half, 0, {}};
            scores.start(bias);
            multiply_in_groups<2 * HELD>(
                scores.values[0], [&](int step) { return queries[step / 2][2 * half + step % 2]; }, pieces[0],
                sizeof pieces[0]);
            return scores;
        } else {
            HalfTile scores = {0, half * HalfTile::COUNT, {}};
            scores.start(bias);
#pragma unroll
            for (int chunk = 0; chunk < HELD; chunk++) {
                add(scores, chunk, queries[chunk]);
            }
            return scores;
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

template <int CHUNKS>
static __device__ __forceinline__ void await_stage() {
    __pipeline_wait_prior(0);
    if constexpr (IN_GROUPS<CHUNKS>) {
        publish_shared();
    }
    __syncthreads();
}

/* Calls consume(scores, tile) for both halves of each tile, in order. The whole block must call it. */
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
            await_stage<CHUNKS>();
            if (tile + 1 < product.end_tile) {
                stages[current ^ 1].fetch(product, tile + 1, 0, CHUNKS);
            }
#pragma unroll
            for (int half = 0; half < 2; half++) {
                consume(stages[current].score(half, queries), tile);
            }
        }
    } else {
        stages[0].fetch(product, product.first_tile, 0, HELD_CHUNKS);
        for (int tile = product.first_tile; tile < product.end_tile; tile++) {
            HalfTile scores[2] = {{0, 0, {}}, {0, HalfTile::COUNT, {}}};
            for (int first = 0; first < product.chunks; first += HELD_CHUNKS, current ^= 1) {
                await_stage<CHUNKS>();
                const int next = first + HELD_CHUNKS;
                if (next < product.chunks) {
                    stages[current ^ 1].fetch(product, tile, next, min(HELD_CHUNKS, product.chunks - next));
                } else if (tile + 1 < product.end_tile) {
                    stages[current ^ 1].fetch(product, tile + 1, 0, HELD_CHUNKS);
                }
                if (first == 0) {
                    scores[0].start(stages[current].bias);
                    scores[1].start(stages[current].bias);
                }
                for (int chunk = first; chunk < min(next, product.chunks); chunk++) {
                    uint4 queries[LANE_ROWS];
                    load_chunk(product, rows, chunk, queries);
                    stages[current].add(scores[0], chunk - first, queries);
                    stages[current].add(scores[1], chunk - first, queries);
                }
            }
            consume(scores[0], tile);
            consume(scores[1], tile);
        }
    }
    __syncthreads(); /* the block may sweep again */
}
