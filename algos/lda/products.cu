/* The scatter on float64 tensor cores, straight from the float32 rows. A block sums one tile of the triangle
 * over a share of the rows. It passes their deviations through shared memory, a stage at a time, and each of
 * its warps sums a square of the tile. */
#include "algos/cuda_tools.cuh"
#include "algos/lda/kernels.h"
#include "variants/dense/mma.cuh"

namespace {

constexpr int TILE = 128, SQUARE = 32, WARPS = 16, THREADS = WARPS * HB_WARP;
constexpr int STEP = 4; /* rows in one matrix instruction */
constexpr int OWN = 8;  /* rows of its column that a thread brings to a stage */
constexpr int STAGE_VALUES = OWN * THREADS, SHARED_BYTES = 2 * STAGE_VALUES * sizeof(double);
constexpr int LEAST_ROWS = 256, WAVES = 8;

struct source {
    const float *points, *centres;
    const int32_t *labels;
    int64_t rows;
    int cols;
};

/* Puts a step's four rows in different banks. */
__device__ __forceinline__ int swizzled(int row, int column) {
    return column ^ row % STEP * 4;
}

/* A thread's values on their way to a stage. The labels are a stage further ahead, one in each lane. No load
 * has a condition, since the compiler would then wait for it at once: rows and columns beyond the data repeat
 * the last. Those rows become zeros, and those columns' sums are dropped. */
struct carrier {
    const char *points, *class_centres; /* at the thread's column */
    unsigned row, end;                  /* the next to fetch, and the end of the block's share */
    unsigned label;
    float values[OWN], centres[OWN];

    __device__ __forceinline__ void fetch_labels(const source &from) {
        label = __ldg(from.labels + min(row + threadIdx.x % OWN, end - 1));
    }

    __device__ __forceinline__ void fetch(const source &from, int stage_rows) {
        const unsigned pitch = from.cols * sizeof(float);
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            values[i] = __ldg((const float *)(points + (uint64_t)min(row + i, end - 1) * pitch));
            centres[i] =
                __ldg((const float *)(class_centres + (uint64_t)__shfl_sync(HB_ALL_LANES, label, i) * pitch));
        }
        row += stage_rows;
        fetch_labels(from);
    }

    __device__ __forceinline__ void store(double *stage, int width, int stage_rows) const {
        const int own = threadIdx.x & (width - 1), left = (int)(end - row) + stage_rows;
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            stage[(threadIdx.x - own) * OWN + i * width + swizzled(i, own)] =
                (double)(i < left ? values[i] : centres[i]) - centres[i];
        }
    }
};

/* A warp's square in the tile. Where there are few squares, several warps share each, and take turns. */
struct assignment {
    int top, left, turn, turns;
};

__device__ __forceinline__ assignment assign(int height, bool diagonal) {
    const int warp = threadIdx.x / HB_WARP;
    const int squares = diagonal ? height * (height + 1) / 2 : height * (TILE / SQUARE);
    int top = 0, left = warp % squares;
    while (left >= (diagonal ? top + 1 : TILE / SQUARE)) {
        left -= diagonal ? top + 1 : TILE / SQUARE;
        top++;
    }
    return {top * SQUARE, left * SQUARE, warp / squares, WARPS / squares};
}

/* A lane holds two neighbouring columns of each sixteen, so one load serves two operands. */
__device__ __forceinline__ void multiply_step(double (&sums)[2][4][4], const double *row, int top, int left) {
    const int lane = threadIdx.x % HB_WARP, own = swizzled(lane, lane / STEP * 2);
    double2 a[2], b[2];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        a[i] = *(const double2 *)(row + top + 16 * i + own);
        b[i] = *(const double2 *)(row + left + 16 * i + own);
    }
#pragma unroll
    for (int e = 0; e < 8; e++) {
        hb_multiply_add(sums[e / 4][e % 4], a[e / 4], e % 2 ? b[e % 4 / 2].y : b[e % 4 / 2].x);
    }
}

/* The grid's first axis counts the tiles, so blocks that run together share their rows in L2. */
__global__ void __launch_bounds__(THREADS, 1)
    sum_products(const __grid_constant__ source from, double *scatter) {
    extern __shared__ __align__(16) double stages[];
    int top = 0, left = blockIdx.x;
    while (left > top) {
        left -= ++top;
    }
    top *= TILE;
    left *= TILE;
    /* A stage's rows hold the columns of the tile's rows, then those of its columns unless they are the same.
     */
    const int height = (min(TILE, from.cols - top) + SQUARE - 1) / SQUARE;
    const int width = top != left ? 2 * TILE : height > 2 ? TILE : height * SQUARE;
    const int stage_rows = STAGE_VALUES / width, own = threadIdx.x % width,
              offset = threadIdx.x / width * OWN;
    const int64_t begin = from.rows * blockIdx.y / gridDim.y;
    const int rows = (int)(from.rows * (blockIdx.y + 1) / gridDim.y - begin);
    const int column = min(own < TILE ? top + own : left + own - TILE, from.cols - 1),
              lane = threadIdx.x % HB_WARP;
    const assignment job = assign(height, top == left);
    const int steps = job.turn < job.turns ? stage_rows / STEP : 0;

    carrier carried = {(const char *)(from.points + column), (const char *)(from.centres + column),
                       (unsigned)(begin + offset), (unsigned)(begin + rows)};
    carried.fetch_labels(from);
    carried.fetch(from, stage_rows);
    carried.store(stages, width, stage_rows);
    carried.fetch(from, stage_rows);
    double sums[2][4][4] = {};
    /* Half of a tensor core's warps fill the next stage before they multiply, so that it is never idle. */
    const bool fills_first = threadIdx.x / (4 * HB_WARP) % 2;
    for (int done = 0, now = 0; done < rows; done += stage_rows, now ^= STAGE_VALUES) {
        __syncthreads();
        if (fills_first) {
            carried.store(stages + (now ^ STAGE_VALUES), width, stage_rows);
            carried.fetch(from, stage_rows);
        }
#pragma unroll 1
        for (int step = job.turn; step < steps; step += job.turns) {
            multiply_step(sums, stages + now + (step * STEP + lane % STEP) * width, job.top,
                          job.left + (top != left ? TILE : 0));
        }
        if (!fills_first) {
            carried.store(stages + (now ^ STAGE_VALUES), width, stage_rows);
            carried.fetch(from, stage_rows);
        }
    }
#pragma unroll
    for (int index = 0; index < 32; index++) {
        const int m = index / 16, n = index / 4 % 4, e = index % 4;
        const int i = top + job.top + 16 * m + lane / 4 * 2 + e / 2;
        const int j = left + job.left + n / 2 * 16 + 2 * (lane % 4 * 2 + e % 2) + n % 2;
        if (job.turn < steps && j <= i && i < from.cols) {
            atomicAdd(scatter + i + (int64_t)j * from.cols, sums[m][n][e]);
        }
    }
}

} // namespace

/* Tiles differ in their work, so where there are several, blocks come in several waves. */
hb_status hb_lda_add_products(const hb_tile *tile, const hb_lda_scattering *job) {
    HB_TRY_CUDA(
        cudaFuncSetAttribute(sum_products, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES));
    const int64_t side = hb_divide_up(job->cols, TILE), tiles = side * (side + 1) / 2;
    const int64_t blocks = (tiles > 1 ? WAVES : 1) * tile->cuda->multiprocessors;
    const int64_t splits = hb_min(hb_divide_up(blocks, tiles), hb_divide_up(tile->rows, LEAST_ROWS));
    sum_products<<<dim3((unsigned)tiles, (unsigned)splits), THREADS, SHARED_BYTES, tile->cuda->stream>>>(
        {(const float *)tile->views[HB_LDA_POINTS].data, job->centres,
         (const int32_t *)tile->views[HB_LDA_LABELS].data, tile->rows, (int)job->cols},
        (double *)tile->folds[HB_LDA_SCATTER]);
    return HB_OK;
}
