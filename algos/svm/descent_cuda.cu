/* SMO moves two duals a step, and so can keep only one multiprocessor busy. Where the GPU has more for each
 * subproblem, projected gradients move all duals at once, and SMO finishes what they leave.
 *
 * The lengths of the steps alternate between Barzilai and Borwein's two, and a step may raise the objective
 * by some of what the last ones lowered it. A subproblem's blocks share the product with its matrix, and each
 * repeats all else, in which they agree to the bit. */
#include "algos/cuda_tools.cuh"
#include "algos/svm/smo.h"

namespace {

constexpr int THREADS = 512, WARPS = THREADS / HB_WARP, OWN = HB_SVM_MOST_MEMBERS / THREADS;
constexpr int MOST_SUMS = 5, LOADS = 16;
constexpr int MOST_ITERATIONS = 800, MOST_TRIALS = 60;
constexpr int STEPS_IN_ITERATION = 6; /* SMO's steps that take as long */

/* Of the largest subproblem, and of it times their number. Outside these, SMO is faster. */
constexpr int LEAST_MEMBERS = 256, MOST_MEMBERS_IN_ALL = 32768;

struct memory {
    double sums[2][MOST_SUMS][WARPS]; /* the two take turns, so a sum needs one barrier */
    double parts[WARPS][HB_WARP];
    double moves[HB_SVM_MOST_MEMBERS]; /* those that are not 0 */
    uint16_t movers[HB_SVM_MOST_MEMBERS];
    int listed;
};

/* A thread's members. Those beyond the set lie between bounds of 0. */
struct members {
    double duals[OWN], gradients[OWN];
    unsigned negatives, positives;
    int rounds; /* of the block's threads, to cover the set */
    double c;

    __device__ __forceinline__ double floor(int k) const {
        return negatives >> k & 1 ? -c : 0;
    }

    __device__ __forceinline__ double ceiling(int k) const {
        return positives >> k & 1 ? c : 0;
    }

    __device__ __forceinline__ double target(int k, double length, double shift) const {
        return fmin(fmax(duals[k] + length * (gradients[k] - shift), floor(k)), ceiling(k));
    }

    __device__ __forceinline__ bool is_free(int k, double dual) const {
        return dual > floor(k) && dual < ceiling(k);
    }
};

/* Over the block. */
template <int COUNT>
__device__ __forceinline__ void add_up(double (&values)[COUNT], memory &shared, int &turn) {
    auto &sums = shared.sums[turn ^= 1];
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        values[i] = hb_lane_sum(values[i]);
        if (threadIdx.x % HB_WARP == 0) {
            sums[i][threadIdx.x / HB_WARP] = values[i];
        }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        values[i] = hb_lane_sum<WARPS>(sums[i][threadIdx.x % WARPS]);
    }
}

/* Shifts the gradients so that the moves to the targets add up to 0, by Newton's method within a bracket.
 * Returns how many targets are free, or -1 if it fails. */
__device__ __forceinline__ double balance(members &own, double length, memory &shared, int &turn) {
    double shift = 0, low = -INFINITY, high = INFINITY;
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        double sums[3] = {};
        double &excess = sums[0], &free = sums[1], &allowed = sums[2];
#pragma unroll
        for (int k = 0; k < OWN && k < own.rounds; k++) {
            const double target = own.target(k, length, shift), move = target - own.duals[k];
            excess += move;
            free += own.is_free(k, target);
            allowed += 1e-14 * fabs(move) + 2e-16 * fabs(target);
        }
        add_up(sums, shared, turn);
        if (fabs(excess) <= allowed) {
#pragma unroll
            for (int k = 0; k < OWN; k++) {
                own.gradients[k] -= shift;
            }
            return free;
        }
        low = excess > 0 ? shift : low;
        high = excess > 0 ? high : shift;
        shift += excess / (length * fmax(free, 1.0));
        shift = shift > low && shift < high ? shift : (low + high) / 2;
    }
    return -1;
}

/* Lists the moves. Returns whether any dual would gain more than the tolerance allows. */
__device__ __forceinline__ bool list_moves(const members &own, double length, double tolerance,
                                           memory &shared) {
    const int lane = threadIdx.x % HB_WARP;
    bool violated = false;
#pragma unroll
    for (int k = 0; k < OWN && k < own.rounds; k++) {
        violated |= (own.duals[k] < own.ceiling(k) && own.gradients[k] > tolerance / 2) ||
                    (own.duals[k] > own.floor(k) && own.gradients[k] < -tolerance / 2);
        const double move = own.target(k, length, 0) - own.duals[k];
        const unsigned moving = __ballot_sync(HB_ALL_LANES, move != 0);
        const int first = __shfl_sync(HB_ALL_LANES, lane ? 0 : atomicAdd(&shared.listed, __popc(moving)), 0);
        if (move != 0) {
            const int place = first + __popc(moving & ((1U << lane) - 1));
            shared.moves[place] = move;
            shared.movers[place] = (uint16_t)(k * THREADS + threadIdx.x);
        }
    }
    return __syncthreads_or(violated);
}

/* The block takes 32 columns at a time, and its warps share the moves. */
__device__ __forceinline__ void multiply(const double *square, int order, memory &shared, double *products) {
    const int lane = threadIdx.x % HB_WARP, warp = threadIdx.x / HB_WARP, listed = shared.listed;
    for (int column = blockIdx.x * HB_WARP + lane; column - lane < order; column += gridDim.x * HB_WARP) {
        const double *entries = square + min(column, order - 1);
        double sum = 0;
        for (int first = warp; first < listed; first += LOADS * WARPS) {
            double loaded[LOADS];
#pragma unroll
            for (int i = 0; i < LOADS; i++) {
                loaded[i] = __ldg(entries + shared.movers[min(first + i * WARPS, listed - 1)] * order);
            }
#pragma unroll
            for (int i = 0; i < LOADS; i++) {
                sum += first + i * WARPS < listed ? loaded[i] * shared.moves[first + i * WARPS] : 0;
            }
        }
        shared.parts[warp][lane] = sum;
        __syncthreads();
        if (warp == 0 && column < order) {
#pragma unroll
            for (int other = 1; other < WARPS; other++) {
                sum += shared.parts[other][lane];
            }
            products[column] = sum;
        }
        __syncthreads();
    }
}

/* Waits for the subproblem's other blocks. Meetings count from 1. */
__device__ __forceinline__ void meet(unsigned *counter, int meeting) {
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(counter, 1);
        while (*(volatile unsigned *)counter < meeting * gridDim.x) {
        }
        __threadfence();
    }
    __syncthreads();
}

/* Chooses each step's length from the last steps' curvature. */
struct pacing {
    double length = 1, threshold = 0.5, shorts[2] = {INFINITY, INFINITY};
    double slack = 0; /* by which the objective may rise */

    __device__ __forceinline__ void follow(double long_length, double short_length) {
        long_length = long_length > 0 && long_length < 1e8 ? long_length : 1e8;
        short_length = short_length > 0 && short_length < long_length ? short_length : long_length;
        const bool cautious = short_length < threshold * long_length;
        length = cautious ? fmin(short_length, fmin(shorts[0], shorts[1])) : long_length;
        threshold *= cautious ? 0.9 : 1.1;
        shorts[0] = shorts[1];
        shorts[1] = short_length;
    }
};

/* Moves the duals to their targets, or else to the best point on the way. */
__device__ __forceinline__ void step(members &own, const volatile double *products, int order, double free,
                                     pacing &pace, memory &shared, int &turn) {
    double changes[OWN], sums[MOST_SUMS] = {};
    double &slope = sums[0], &curvature = sums[1], &squares = sums[2], &free_sum = sums[3],
           &free_squares = sums[4];
#pragma unroll
    for (int k = 0; k < OWN && k < own.rounds; k++) {
        changes[k] = products[min((int)(k * THREADS + threadIdx.x), order - 1)];
    }
#pragma unroll
    for (int k = 0; k < OWN && k < own.rounds; k++) {
        const double target = own.target(k, pace.length, 0), move = target - own.duals[k];
        const double felt = own.is_free(k, target) ? changes[k] : 0;
        slope += move * own.gradients[k];
        curvature += move * changes[k];
        squares += move * move;
        free_sum += felt;
        free_squares += felt * felt;
    }
    add_up(sums, shared, turn);
    const double share = curvature / 2 - slope > pace.slack ? fmin(fmax(slope / curvature, 0.0), 1.0) : 1;
#pragma unroll
    for (int k = 0; k < OWN && k < own.rounds; k++) {
        const double target = own.target(k, pace.length, 0);
        own.duals[k] = share == 1 ? target : own.duals[k] + share * (target - own.duals[k]);
        own.gradients[k] -= share * changes[k];
    }
    pace.slack = 0.85 * (pace.slack + share * (slope - share * curvature / 2));
    pace.follow(squares / curvature, curvature / (free_squares - free_sum * free_sum / fmax(free, 1.0)));
}

/* The grid's second axis counts the subproblems. It takes at most half of their steps. */
__global__ void __launch_bounds__(THREADS)
    descend(const __grid_constant__ hb_svm_smo job, int64_t first, double *scratch) {
    __shared__ memory shared;
    const hb_svm_subproblem &problem = job.subproblems[first + blockIdx.y];
    const int order = problem.members;
    unsigned *counter = (unsigned *)(scratch + blockIdx.y);
    double *products = scratch + gridDim.y + 2 * problem.first;
    members own = {{}, {}, 0, 0, (order + THREADS - 1) / THREADS, job.c};
#pragma unroll
    for (int k = 0, i = threadIdx.x; k < OWN; k++, i += THREADS) {
        if (i < order) {
            own.duals[k] = job.duals[problem.first + i];
            own.gradients[k] = job.gradients[problem.first + i];
            own.negatives |= (job.floors[problem.first + i] < 0) << k;
            own.positives |= (job.floors[problem.first + i] == 0) << k;
        }
    }
    pacing pace;
    int turn = 0, done = 0;
    for (; done < min(MOST_ITERATIONS, problem.most_steps / 2 / STEPS_IN_ITERATION); done++) {
        if (threadIdx.x == 0) {
            shared.listed = 0;
        }
        const double free = balance(own, pace.length, shared, turn);
        if (free < 0 || !list_moves(own, pace.length, problem.tolerance, shared)) {
            break;
        }
        multiply(job.squares + problem.square, order, shared, products + done % 2 * order);
        meet(counter, done + 1);
        step(own, products + done % 2 * order, order, free, pace, shared, turn);
    }
    if (done == 0 || blockIdx.x > 0) { /* until they have met, other blocks may be yet to read */
        return;
    }
#pragma unroll
    for (int k = 0, i = threadIdx.x; k < OWN; k++, i += THREADS) {
        if (i < order) {
            job.duals[problem.first + i] = own.duals[k];
            job.gradients[problem.first + i] = own.gradients[k];
        }
    }
    if (threadIdx.x == 0) {
        job.steps[first + blockIdx.y] = done * STEPS_IN_ITERATION;
    }
}

} // namespace

/* A cooperative launch runs all blocks at once, or fails, as it may on a shared GPU. SMO then does it all. */
hb_status hb_svm_descend_on_cuda(const hb_tile *tile, const hb_svm_smo *job) {
    int64_t most = 0, first = tile->first;
    for (int64_t i = first; i < first + tile->rows; i++) {
        most = hb_max(most, job->subproblems[i].members);
    }
    const int64_t blocks = hb_min(hb_divide_up(most, HB_WARP), tile->cuda->multiprocessors / tile->rows);
    if (most < LEAST_MEMBERS || most * tile->rows > MOST_MEMBERS_IN_ALL || blocks < 2 || !job->descends) {
        return HB_OK;
    }
    void *scratch = tile->scratch, *arguments[] = {(void *)job, &first, &scratch};
    HB_TRY_CUDA(cudaMemsetAsync(scratch, 0, tile->rows * sizeof(double), tile->cuda->stream));
    const cudaError_t error =
        cudaLaunchCooperativeKernel((void *)descend, dim3((unsigned)blocks, (unsigned)tile->rows), THREADS,
                                    arguments, 0, tile->cuda->stream);
    if (error == cudaErrorCooperativeLaunchTooLarge) {
        (void)cudaGetLastError();
        return HB_OK;
    }
    return hb_cuda_status(error, "projected gradients");
}
