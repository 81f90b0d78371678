/* The CUDA kernels for working sets. */
#include "algos/svm/products.cuh"
#include "algos/svm/smo.h"

namespace {

constexpr int OWN = 4, MOST_THREADS = HB_SVM_MOST_MEMBERS / OWN;

__device__ __forceinline__ uint32_t block_max(uint32_t key, uint32_t *of_warps) {
    key = hb_lane_max(key);
    if (threadIdx.x % HB_WARP == 0) {
        of_warps[threadIdx.x / HB_WARP] = key;
    }
    __syncthreads();
    return hb_lane_max(threadIdx.x % HB_WARP < blockDim.x / HB_WARP ? of_warps[threadIdx.x % HB_WARP] : 0);
}

/* A block for each subproblem. A thread keeps four members in registers. Those beyond the set repeat its
 * last, with no room to move. */
__global__ void __launch_bounds__(MOST_THREADS)
    optimise(const __grid_constant__ hb_svm_smo job, int64_t first) {
    __shared__ uint32_t risers[HB_WARP], fallers[HB_WARP];
    __shared__ double highest, headroom, step;
    const hb_svm_subproblem &own = job.subproblems[first + blockIdx.x];
    const double *__restrict__ square = job.squares + own.square;
    const int order = own.members;
    const auto member = [](int k) { return (int)(threadIdx.x + k * blockDim.x); };
    double duals[OWN], gradients[OWN], diagonal[OWN];
    unsigned negatives = 0;
#pragma unroll
    for (int k = 0; k < OWN; k++) {
        const int i = min(member(k), order - 1);
        duals[k] = member(k) < order ? job.duals[own.first + i] : NAN;
        gradients[k] = job.gradients[own.first + i];
        diagonal[k] = square[i * (order + 1)];
        negatives |= (job.floors[own.first + i] < 0) << k;
    }
    const auto floor = [&](int k) { return negatives >> k & 1 ? -job.c : 0; };
    const auto ceiling = [&](int k) { return negatives >> k & 1 ? 0 : job.c; };
    int steps = (int)job.steps[first + blockIdx.x];
    for (; steps < own.most_steps; steps++) {
        uint32_t key = 0;
#pragma unroll
        for (int k = 0; k < OWN; k++) {
            key = max(key, duals[k] < ceiling(k) ? hb_svm_member_key((float)gradients[k], member(k)) : 0);
        }
        key = block_max(key, risers);
        if (!key) {
            break;
        }
        const int i = hb_svm_member_of_key(key);
        const double raised_diagonal = __ldg(square + i * (order + 1));
        double raised[OWN], lowered[OWN];
#pragma unroll
        for (int k = 0; k < OWN; k++) {
            raised[k] = __ldg(square + i * order + min(member(k), order - 1));
        }
#pragma unroll
        for (int k = 0; k < OWN; k++) {
            if (member(k) == i) {
                highest = gradients[k];
                headroom = ceiling(k) - duals[k];
            }
        }
        __syncthreads();

        key = 0;
#pragma unroll
        for (int k = 0; k < OWN; k++) {
            gradients[k] -= highest;
            const float slope = (float)gradients[k];
            const float curvature = fabsf((float)(raised_diagonal + diagonal[k] - 2 * raised[k])) + 1e-12F;
            const uint32_t gain = hb_svm_member_key(__fdividef(slope * slope, curvature), member(k));
            key = max(key, duals[k] > floor(k) && -gradients[k] > own.tolerance ? gain : 0);
        }
        key = block_max(key, fallers);
        if (!key) {
            break;
        }
        const int j = hb_svm_member_of_key(key);
#pragma unroll
        for (int k = 0; k < OWN; k++) {
            lowered[k] = __ldg(square + j * order + min(member(k), order - 1));
        }
#pragma unroll
        for (int k = 0; k < OWN; k++) {
            if (member(k) == j) {
                const double best = -gradients[k] / hb_svm_curvature(raised_diagonal, diagonal[k], raised[k]);
                const double taken = step = fmin(best, fmin(headroom, duals[k] - floor(k)));
                duals[k] = hb_svm_moved_dual(duals[k], -taken, floor(k));
            }
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < OWN; k++) {
            if (member(k) == i) {
                duals[k] = hb_svm_moved_dual(duals[k], step, ceiling(k));
            }
            gradients[k] -= step * (raised[k] - lowered[k]);
        }
    }
#pragma unroll
    for (int k = 0; k < OWN; k++) {
        if (member(k) < order) {
            job.duals[own.first + member(k)] = duals[k];
        }
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        job.steps[first + blockIdx.x] = steps;
    }
}

} // namespace

hb_status hb_svm_smo_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_smo &job = *(const hb_svm_smo *)arguments;
    int64_t most = 0;
    for (int64_t i = tile->first; i < tile->first + tile->rows; i++) {
        most = hb_max(most, job.subproblems[i].members);
    }
    HB_TRY(hb_svm_descend_on_cuda(tile, &job));
    const int64_t threads = hb_round_up(hb_divide_up(most, OWN), HB_WARP);
    optimise<<<(unsigned)tile->rows, (unsigned)threads, 0, tile->cuda->stream>>>(job, tile->first);
    return HB_OK;
}

hb_status hb_svm_project_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_projection &job = *(const hb_svm_projection *)arguments;
    const hb_view &g = tile->views[HB_PROJECT_FACTOR], &values = tile->views[HB_PROJECT_VALUES];
    const hb_svm_strided rows = {(const double *)g.data, g.stride, 1}, points = {job.points, job.rank, 1};
    return hb_svm_multiply(
        tile, HB_SVM_TUNED,
        {tile->rows, job.machines, job.rank, rows, points, (double *)values.data, values.stride, 1, 0});
}
