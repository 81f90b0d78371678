/* k-means++ and Lloyd's iterations for all the starts in one kernel. Run one by one, their launches and round
 * trips take many times as long as their work. Each start has a team of blocks, and all meet at barriers
 * across the GPU. Clusters are summed in fixed point, which atomics add up to the same bits in any order. */
#include "algos/cuda_sort.cuh"
#include "algos/cuda_tools.cuh"
#include "algos/kmeans/kernels.h"
#include "algos/spectral/graph.h"
#include "algos/spectral/spectral.h"
#include "algos/spectral/starts.h"

#include <cooperative_groups.h>

namespace {

constexpr int STARTS = HB_SPECTRAL_STARTS, THREADS = 512, WARPS = THREADS / HB_WARP;
constexpr int MOST_K = HB_WARP, MOST_TEAM = HB_WARP;
constexpr int64_t MOST_ROWS = 1 << 17;
constexpr double UNIT = 0x1p-44; /* of a sum. No value of the embedding exceeds 1. */

/* What the blocks tell each other. It starts as zeros. */
struct Board {
    double inertias[STARTS][MOST_TEAM];
    double centres[STARTS][MOST_K * MOST_K];
    hb_draw winners[2][STARTS][MOST_TEAM]; /* of even and odd rounds */
    unsigned long long sums[STARTS][MOST_K][MOST_K];
    int sizes[STARTS][MOST_K];
    int moving[STARTS]; /* how many of the assignments so far have moved a row */
};

struct Trials {
    uint64_t seeds[STARTS];
    int rows, k;
    Board *board;
    double *distances; /* these two for each start and row */
    int8_t *labels;
};

__device__ __forceinline__ hb_draw best_in_warp(hb_draw draw) {
    for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
        draw = hb_better_draw(draw, {__shfl_xor_sync(HB_ALL_LANES, draw.key, distance),
                                     __shfl_xor_sync(HB_ALL_LANES, draw.row, distance)});
    }
    return draw;
}

/* Rows and centres are padded with zeros to WIDTH columns. blockIdx.y is the start. */
template <int WIDTH>
struct Trial {
    const Trials &trials;
    const float *embedding;
    double (&centres)[MOST_K][WIDTH]; /* in shared memory */

    __device__ __forceinline__ void read(int row, double (&point)[WIDTH]) const {
#pragma unroll
        for (int c = 0; c < WIDTH; c++) {
            point[c] = c < trials.k ? __ldg(embedding + row * trials.k + c) : 0;
        }
    }

    __device__ __forceinline__ double distance(const double (&point)[WIDTH], int centre) const {
        double sum = 0;
#pragma unroll
        for (int c = 0; c < WIDTH; c++) {
            sum += (point[c] - centres[centre][c]) * (point[c] - centres[centre][c]);
        }
        return sum;
    }

    __device__ __forceinline__ void set_centre(int centre, int64_t row) const {
        if (const int c = threadIdx.x; c < WIDTH) {
            centres[centre][c] = c < trials.k ? embedding[row * trials.k + c] : 0;
        }
        __syncthreads();
    }

    /* The row that becomes centre number `round`. */
    __device__ __forceinline__ int64_t draw(uint32_t round) const {
        __shared__ hb_draw leaders[WARPS];
        const hb_draw_arguments arguments = {nullptr, trials.k, trials.seeds[blockIdx.y], round};
        const int lane = threadIdx.x % HB_WARP;
        hb_draw leader = {-1, 0}, *winners = trials.board->winners[round % 2][blockIdx.y];
        for (int row = (int)hb_thread_index(); row < trials.rows; row += (int)hb_thread_count()) {
            double point[WIDTH], &least = trials.distances[blockIdx.y * trials.rows + row];
            read(row, point);
            least = fmin(distance(point, (int)round - 1), round > 1 ? least : INFINITY);
            leader = hb_enter_draw(&arguments, leader, row, least);
        }
        leader = best_in_warp(leader);
        if (lane == 0) {
            leaders[threadIdx.x / HB_WARP] = leader;
        }
        __syncthreads();
        leader = best_in_warp(leaders[lane % WARPS]);
        if (threadIdx.x == 0) {
            winners[blockIdx.x] = leader;
        }
        cooperative_groups::this_grid().sync();
        return best_in_warp(winners[lane % gridDim.x]).row;
    }

    /* The warp adds a row to a cluster, or takes it away. */
    __device__ __forceinline__ void tally(int row, int cluster, int sign) const {
        const int lane = threadIdx.x % HB_WARP;
        if (lane < trials.k && cluster >= 0) {
            const long long units = __double2ll_rn(__ldg(embedding + row * trials.k + lane) / UNIT);
            atomicAdd(&trials.board->sums[blockIdx.y][cluster][lane], (unsigned long long)(sign * units));
        }
    }

    /* Returns the thread's part of the inertia. */
    __device__ __forceinline__ double assign(int iteration) const {
        const int lane = threadIdx.x % HB_WARP;
        int growth = 0; /* of the cluster that has the lane's number */
        double inertia = 0;
        bool moved = false;
        for (int row = (int)hb_thread_index(); row - lane < trials.rows; row += (int)hb_thread_count()) {
            int before = -1, nearest = -1;
            if (row < trials.rows) {
                double point[WIDTH], least = INFINITY;
                int8_t &label = trials.labels[blockIdx.y * trials.rows + row];
                before = iteration ? label : -1;
                read(row, point);
#pragma unroll 2
                for (int centre = 0; centre < trials.k; centre++) {
                    const double own = distance(point, centre);
                    nearest = own < least ? centre : nearest;
                    least = fmin(own, least);
                }
                label = (int8_t)nearest;
                inertia += least;
            }
            for (unsigned movers = __ballot_sync(HB_ALL_LANES, nearest != before); movers;
                 movers &= movers - 1) {
                const int mover = __ffs((int)movers) - 1, from = __shfl_sync(HB_ALL_LANES, before, mover),
                          to = __shfl_sync(HB_ALL_LANES, nearest, mover);
                tally(row - lane + mover, from, -1);
                tally(row - lane + mover, to, 1);
                growth += (to == lane) - (from == lane);
                moved = true;
            }
        }
        if (growth) {
            atomicAdd(&trials.board->sizes[blockIdx.y][lane], growth);
        }
        if (moved && lane == 0) {
            atomicMax(&trials.board->moving[blockIdx.y], iteration + 1);
        }
        return inertia;
    }

    /* An empty cluster keeps its centre. */
    __device__ __forceinline__ void move() const {
        for (int i = threadIdx.x; i < trials.k * trials.k; i += THREADS) {
            const int cluster = i / trials.k, c = i % trials.k,
                      size = trials.board->sizes[blockIdx.y][cluster];
            if (size) {
                centres[cluster][c] =
                    (double)(long long)trials.board->sums[blockIdx.y][cluster][c] * UNIT / size;
            }
        }
    }

    __device__ __forceinline__ void report(double inertia) const {
        __shared__ double parts[WARPS];
        inertia = hb_lane_sum(inertia);
        if (threadIdx.x % HB_WARP == 0) {
            parts[threadIdx.x / HB_WARP] = inertia;
        }
        __syncthreads();
        inertia = hb_lane_sum<WARPS>(parts[threadIdx.x % WARPS]);
        if (threadIdx.x == 0) {
            trials.board->inertias[blockIdx.y][blockIdx.x] = inertia;
        }
        for (int i = threadIdx.x; blockIdx.x == 0 && i < trials.k * trials.k; i += THREADS) {
            trials.board->centres[blockIdx.y][i] = centres[i / trials.k][i % trials.k];
        }
    }
};

template <int WIDTH>
__global__ void __launch_bounds__(THREADS)
    try_starts(const __grid_constant__ Trials trials, const float *embedding) {
    __shared__ __align__(16) double centres[MOST_K][WIDTH];
    const Trial<WIDTH> trial = {trials, embedding, centres};
    const hb_random first = hb_random_draw(trials.seeds[blockIdx.y], HB_RANDOM_ALGORITHM, 0, 0);
    trial.set_centre(0, (int64_t)(hb_random_uniform(first, 0) * trials.rows));
    for (int round = 1; round < trials.k; round++) {
        trial.set_centre(round, trial.draw(round));
    }
    double inertia = 0;
    bool settled = false;
    for (int iteration = 0;; iteration++) {
        inertia = settled ? inertia : trial.assign(iteration);
        cooperative_groups::this_grid().sync();
        const int *moving = trials.board->moving;
        if (iteration == HB_TRIAL_ITERS ||
            !__any_sync(HB_ALL_LANES, moving[threadIdx.x % STARTS] > iteration)) {
            break;
        }
        settled = moving[blockIdx.y] <= iteration;
        trial.move();
        cooperative_groups::this_grid().sync();
    }
    trial.report(inertia);
}

hb_status try_starts_on_cuda(const hb_tile *tile, const void *arguments) {
    const int k = ((const Trials *)arguments)->k;
    const auto kernel = k <= 8 ? try_starts<8> : k <= 16 ? try_starts<16> : try_starts<MOST_K>;
    const int64_t team =
        hb_min(hb_min(tile->cuda->multiprocessors / STARTS, MOST_TEAM), hb_divide_up(tile->rows, THREADS));
    const void *parameters[] = {arguments, &tile->views[0].data};
    return hb_cuda_status(cudaLaunchCooperativeKernel((const void *)kernel, dim3((unsigned)team, STARTS),
                                                      THREADS, (void **)parameters, 0, tile->cuda->stream),
                          "launching the starts of k-means");
}

int64_t bytes_for(int64_t rows) {
    return (int64_t)sizeof(Board) + STARTS * rows * (int64_t)(sizeof(double) + sizeof(int8_t)) +
           HB_SCRATCH_PADDING;
}

/* A cooperative kernel's blocks must all be on the GPU at once. */
bool holds_every_team() {
    int gpu, multiprocessors;
    return cudaGetDevice(&gpu) == cudaSuccess &&
           cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, gpu) == cudaSuccess &&
           multiprocessors >= STARTS;
}

} // namespace

bool hb_starts_suit_gpu(hb_exec *exec, const hb_rows *embedding) {
    const hb_shape *shape = hb_rows_shape(embedding);
    return hb_one_gpu_takes_all(exec) && shape->width <= MOST_K && shape->total <= MOST_ROWS &&
           bytes_for(shape->total) < hb_device_room(exec) && holds_every_team();
}

hb_status hb_try_starts_on_gpu(hb_exec *exec, hb_rows *embedding, uint64_t seed, double *centres) {
    static const hb_kernel kernel = {"k-means starts", nullptr, try_starts_on_cuda};
    const int64_t rows = hb_rows_count(embedding), k = hb_rows_shape(embedding)->width;
    Trials trials = {{}, (int)rows, (int)k, nullptr, nullptr, nullptr};
    for (int start = 0; start < STARTS; start++) {
        trials.seeds[start] = hb_seed_of_start(seed, start);
    }
    void *memory;
    HB_TRY(hb_device_alloc(exec, bytes_for(rows), 1, &memory));
    trials.board = (Board *)hb_take(&memory, 1, sizeof(Board));
    trials.distances = (double *)hb_take(&memory, STARTS * rows, sizeof(double));
    trials.labels = (int8_t *)memory;
    hb_device_fill(exec, trials.board, 0, sizeof(Board));
    hb_pass pass = hb_pass_of(&kernel, trials);
    pass.operands[0] = {embedding, HB_READ, 0, 0};
    HB_TRY(hb_run(exec, &pass));

    double inertias[STARTS][MOST_TEAM], least = INFINITY;
    int best = 0;
    HB_TRY(hb_download(exec, inertias, trials.board->inertias, sizeof inertias));
    for (int start = 0; start < STARTS; start++) {
        double inertia = 0;
        for (const double part : inertias[start]) {
            inertia += part;
        }
        if (hb_better_start(inertia, least)) {
            least = inertia;
            best = start;
        }
    }
    hb_device_copy(exec, centres, trials.board->centres[best], k * k * (int64_t)sizeof(double));
    hb_free(exec, trials.board);
    return HB_OK;
}
