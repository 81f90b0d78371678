/* GᵀWG on float64 tensor cores. It is fast because it works on one triangle only, splits the long axis until
 * every multiprocessor has the same work, and applies W in registers, so that no scaled copy of G is made. */
#include "algos/svm/products.cuh"
#include "variants/dense/mma.cuh"

namespace {

constexpr int TILE = 128; /* a block's sums are TILE × TILE; its eight warps have 64 × 32 each */
constexpr int STEP = 4;   /* rows of G in one matrix instruction */
constexpr int STEPS = 4, STAGE_ROWS = STEP * STEPS, STAGES = 4;
constexpr int PITCH = 2 * TILE + 4; /* puts a step's four rows in different banks */
constexpr int WAVE_ROWS = 8192;     /* about the rows for one block */
constexpr int LEAST_ROWS = 8 * STAGE_ROWS;
static_assert(2 * TILE == HB_BLOCK);

struct stage {
    double values[STAGE_ROWS][PITCH]; /* the tile's two sets of columns, side by side */
    double weights[STAGE_ROWS];
};

#if __CUDA_ARCH__ >= 800

/* A lane holds two neighbouring columns of each sixteen, so one load serves two operands. */
struct fragment {
    double2 a[4], b[2];
    double weight;
};

using accumulator = double[4][4][4];

/* Starts a copy to shared memory, of a zero unless `real`. */
__device__ __forceinline__ void fetch(double *to, const double *from, bool real) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"((unsigned)__cvta_generic_to_shared(to)),
                 "l"(from), "r"(real ? 8 : 0)
                 : "memory");
}

/* A thread fetches one column, row after row: all of them, or those in a list. */
template <bool LISTED>
struct fetcher {
    const double *next, *weights; /* with a list, `next` stays at the segment's first row */
    const int *list;
    int64_t stride;
    int rows, left; /* of the block; still to fetch */

    __device__ __forceinline__ int row_at(int offset) const {
        const int place = offset < left ? rows - left + offset : 0;
        return LISTED ? __ldg(list + place) : place;
    }

    __device__ __forceinline__ void step(stage &to, int step) {
        if (step == 0 && threadIdx.x < STAGE_ROWS) {
            fetch(&to.weights[threadIdx.x], weights + row_at(threadIdx.x), (int)threadIdx.x < left);
        }
#pragma unroll
        for (int r = step * STEP; r < (step + 1) * STEP; r++) {
            fetch(&to.values[r][threadIdx.x], LISTED ? next + row_at(0) * stride : next, left > 0);
            next += --left > 0 && !LISTED ? stride : 0;
        }
        if (step == STEPS - 1) {
            asm volatile("cp.async.commit_group;" ::: "memory");
        }
    }
};

__device__ __forceinline__ void await_next_stage() {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    __syncthreads();
}

struct place {
    int row, col;   /* the warp's corner in the tile */
    int group, own; /* the lane's quad, and its place in it */
};

__device__ __forceinline__ fragment read(const stage &from, int step, place at) {
    const double *values = from.values[step * STEP + at.own] + 2 * at.group;
    fragment f;
#pragma unroll
    for (int n = 0; n < 2; n++) {
        f.b[n] = *(const double2 *)(values + TILE + at.col + 16 * n);
    }
    f.weight = from.weights[step * STEP + at.own];
#pragma unroll
    for (int m = 0; m < 4; m++) {
        f.a[m] = *(const double2 *)(values + at.row + 16 * m);
    }
    return f;
}

__device__ __forceinline__ void accumulate(accumulator &sums, const fragment &f) {
#pragma unroll
    for (int n = 0; n < 4; n++) {
        const double b = f.weight * (n % 2 ? f.b[n / 2].y : f.b[n / 2].x);
#pragma unroll
        for (int m = 0; m < 4; m++) {
            hb_multiply_add(sums[m][n], f.a[m], b);
        }
    }
}

/* Copies run three stages ahead of the arithmetic, and reads from shared memory one step ahead. */
template <bool LISTED>
__device__ __forceinline__ void sum_rows(accumulator &sums, fetcher<LISTED> source, place at) {
    extern __shared__ __align__(16) stage stages[];
#pragma unroll
    for (int step = 0; step < (STAGES - 1) * STEPS; step++) {
        source.step(stages[step / STEPS], step % STEPS);
    }
    await_next_stage();
    fragment current = read(stages[0], 0, at);
    for (unsigned s = 0; (int)s * STAGE_ROWS < source.rows; s++) {
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            source.step(stages[(s + STAGES - 1) % STAGES], step);
            if (step == STEPS - 1) {
                await_next_stage();
            }
            const fragment next = read(stages[(s + (step + 1) / STEPS) % STAGES], (step + 1) % STEPS, at);
            accumulate(sums, current);
            current = next;
        }
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
}

#endif

/* The grid's first axis counts the triangle's tiles, so blocks that run together share their rows in L2. The
 * second splits a segment's rows, and the third counts the segments. */
template <bool LISTED>
__global__ void __launch_bounds__(HB_BLOCK, 1) sum_triangle(const __grid_constant__ hb_svm_gram gram) {
#if __CUDA_ARCH__ >= 800
    const int64_t first = gram.parts.first[blockIdx.z],
                  all = LISTED ? gram.listed[blockIdx.z] : gram.parts.rows[blockIdx.z];
    const int64_t splits = hb_min(gridDim.y, hb_divide_up(all, LEAST_ROWS));
    if (blockIdx.y >= splits) {
        return;
    }
    int tile_row = blockIdx.x, tile_col = 0;
    while (tile_row > tile_col) {
        tile_row -= ++tile_col;
    }
    const int warp = threadIdx.x / HB_WARP, lane = threadIdx.x % HB_WARP;
    const place at = {warp / 4 * 64, warp % 4 * 32, lane / 4, lane % 4};
    const int64_t begin = all * blockIdx.y / splits, start = first + (LISTED ? 0 : begin);
    const int rows = (int)(all * (blockIdx.y + 1) / splits - begin);
    /* Columns beyond the rank repeat the last one, and their sums are dropped. */
    const int64_t column =
        hb_min((threadIdx.x < TILE ? tile_row : tile_col) * TILE + threadIdx.x % TILE, gram.rank - 1);
    accumulator sums = {};
    sum_rows<LISTED>(sums,
                     fetcher<LISTED>{gram.g + start * gram.stride + column, gram.weights + start,
                                     gram.lists + first + begin, gram.stride, rows, rows},
                     at);
    double *matrix = gram.matrices + blockIdx.z * (gram.rank + 1) * (gram.rank + 1);
#pragma unroll
    for (int index = 0; index < 64; index++) {
        const int m = index / 16, n = index / 4 % 4, e = index % 4;
        const int i = tile_row * TILE + at.row + 16 * m + 2 * at.group + e / 2;
        const int j = tile_col * TILE + at.col + n / 2 * 16 + 2 * (2 * at.own + e % 2) + n % 2;
        if (i <= j && j < gram.rank) {
            atomicAdd(matrix + i * (gram.rank + 1) + j, sums[m][n][e]);
        }
    }
#else
    (void)gram;
#endif
}

} // namespace

bool hb_svm_has_tensor_gram(void) {
    int gpu, shared_bytes;
    return hb_has_ampere_code(sum_triangle<false>) && cudaGetDevice(&gpu) == cudaSuccess &&
           cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu) ==
               cudaSuccess &&
           shared_bytes >= (int)(STAGES * sizeof(stage));
}

/* Lists are mostly short, and their lengths are not known here, so they get two waves of blocks. */
hb_status hb_svm_add_tensor_gram(const hb_tile *tile, const hb_svm_gram &gram) {
    constexpr int shared_bytes = STAGES * sizeof(stage);
    const auto kernel = gram.listed ? sum_triangle<true> : sum_triangle<false>;
    HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    const int64_t side = hb_divide_up(gram.rank, TILE), tiles = side * (side + 1) / 2,
                  all_tiles = tiles * gram.parts.count;
    const int64_t multiprocessors = tile->cuda->multiprocessors, longest = gram.parts.longest;
    const int64_t waves = gram.listed ? 2 : hb_divide_up(longest * all_tiles, multiprocessors * WAVE_ROWS);
    const int64_t most_splits = hb_min(hb_divide_up(longest, LEAST_ROWS), UINT16_MAX);
    const int64_t splits = hb_max(1, hb_min(waves * multiprocessors / all_tiles, most_splits));
    kernel<<<dim3((unsigned)tiles, (unsigned)splits, gram.parts.count), HB_BLOCK, shared_bytes,
             tile->cuda->stream>>>(gram);
    return HB_OK;
}
