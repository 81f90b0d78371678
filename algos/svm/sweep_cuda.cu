/* The CUDA tile kernels for the interior-point method. The tuned design does a sweep in one kernel; the
 * others take three steps: G·direction, the rows' arithmetic, and the weighted sums of G. */
#include "algos/svm/products.cuh"
#include "algos/svm/sweep.h"
#include "variants/cuda_libraries.h"

namespace {

struct sweep_data {
    int64_t rows;
    hb_svm_row *state;
    const double *g;
    int64_t stride;
    double *weights; /* 2 × rows. Between the first two of three steps, the first half is G·direction. */
    double *sums, *peaks;
};

/* The whole warp must call it. */
__device__ void fold_terms(const hb_svm_sweep &sweep, const sweep_data &data, const hb_svm_terms &terms) {
    const bool leader = threadIdx.x % HB_WARP == 0;
#pragma unroll
    for (int i = 0; i < HB_SVM_SUMS; i++) {
        const double sum = hb_lane_sum(terms.sums[i]);
        if (leader) {
            atomicAdd(data.sums + 2 * sweep.rank + i, sum);
        }
    }
#pragma unroll
    for (int i = 0; i < HB_SVM_PEAKS; i++) {
        double peak = terms.peaks[i];
        for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
            peak = fmax(peak, __shfl_xor_sync(HB_ALL_LANES, peak, distance));
        }
        if (leader) { /* positive doubles are ordered as their bits are */
            atomicMax((long long *)data.peaks + i, __double_as_longlong(peak));
        }
    }
}

constexpr int GROUP = 8, OWN = 4, MOST_THREADS = 512;
constexpr int ROW_FIELDS = sizeof(hb_svm_row) / sizeof(double);

struct group_memory {
    hb_svm_row rows[GROUP];
    double products[MOST_THREADS / HB_WARP][GROUP]; /* each warp's part */
    double weights[GROUP][2];
    hb_svm_terms totals[GROUP];
};

__device__ __forceinline__ void multiply_group(const hb_svm_sweep &sweep, const double (&g)[GROUP][OWN],
                                               group_memory &shared) {
    double direction[OWN];
#pragma unroll
    for (int j = 0; j < OWN; j++) {
        const int column = threadIdx.x + j * blockDim.x;
        direction[j] = column < sweep.rank ? __ldg(sweep.direction + column) : 0;
    }
#pragma unroll
    for (int r = 0; r < GROUP; r++) {
        double product = 0;
#pragma unroll
        for (int j = 0; j < OWN; j++) {
            product += g[r][j] * direction[j];
        }
        product = hb_lane_sum(product);
        if (threadIdx.x % HB_WARP == 0) {
            shared.products[threadIdx.x / HB_WARP][r] = product;
        }
    }
}

template <hb_svm_stage STAGE>
__device__ __forceinline__ void visit_group(hb_svm_sweep sweep, const sweep_data &data, int64_t first,
                                            group_memory &shared) {
    const int r = threadIdx.x;
    hb_svm_terms terms = {};
    if (first + r < data.rows) {
        double product = __ldg(sweep.direction + sweep.rank);
        for (unsigned warp = 0; warp < blockDim.x / HB_WARP; warp++) {
            product += shared.products[warp][r];
        }
        sweep.stage = STAGE;
        terms = hb_svm_visit(&sweep, &shared.rows[r], product);
        hb_svm_add_terms(&shared.totals[r], &terms);
        data.weights[first + r] = terms.sums[0];
    }
    shared.weights[r][0] = terms.sums[0];
    shared.weights[r][1] = terms.sums[1];
}

/* Reads G once. A block holds eight whole rows in registers, a thread four columns of each, from their
 * products with the direction until their weights are known. */
template <hb_svm_stage STAGE>
__global__ void __launch_bounds__(MOST_THREADS) sweep_fused(hb_svm_sweep sweep, sweep_data data) {
    __shared__ group_memory shared;
    if (threadIdx.x < GROUP) {
        shared.totals[threadIdx.x] = {};
    }
    double sums[2][OWN] = {};
    for (int64_t first = (int64_t)blockIdx.x * GROUP; first < data.rows; first += gridDim.x * GROUP) {
        const int rows = (int)hb_min(GROUP, data.rows - first);
        double g[GROUP][OWN], *state = (double *)(data.state + first);
#pragma unroll
        for (int e = 0; e < GROUP * OWN; e++) {
            const int r = e / OWN, column = threadIdx.x + e % OWN * blockDim.x;
            const bool real = r < rows && column < sweep.rank;
            g[r][e % OWN] = real ? __ldg(data.g + (first + r) * data.stride + column) : 0;
        }
        for (int i = threadIdx.x; i < rows * ROW_FIELDS; i += blockDim.x) {
            ((double *)shared.rows)[i] = state[i];
        }
        multiply_group(sweep, g, shared);
        __syncthreads();
        if (threadIdx.x < GROUP) {
            visit_group<STAGE>(sweep, data, first, shared);
        }
        __syncthreads();
#pragma unroll
        for (int e = 0; e < GROUP * OWN; e++) {
            sums[0][e % OWN] += shared.weights[e / OWN][0] * g[e / OWN][e % OWN];
            sums[1][e % OWN] += shared.weights[e / OWN][1] * g[e / OWN][e % OWN];
        }
        for (int i = threadIdx.x; i < rows * ROW_FIELDS; i += blockDim.x) {
            state[i] = ((double *)shared.rows)[i];
        }
    }
#pragma unroll
    for (int e = 0; e < 2 * OWN; e++) {
        const int column = threadIdx.x + e % OWN * blockDim.x;
        if (column < sweep.rank) {
            atomicAdd(data.sums + e / OWN * sweep.rank + column, sums[e / OWN][e % OWN]);
        }
    }
    if (threadIdx.x < HB_WARP) {
        fold_terms(sweep, data, threadIdx.x < GROUP ? shared.totals[threadIdx.x] : hb_svm_terms{});
    }
}

/* A warp for each row. */
__global__ void multiply_rows(hb_svm_sweep sweep, sweep_data data) {
    for (int64_t r = hb_thread_index() / HB_WARP; r < data.rows; r += hb_thread_count() / HB_WARP) {
        double product = 0;
#pragma unroll 4
        for (int64_t j = threadIdx.x % HB_WARP; j < sweep.rank; j += HB_WARP) {
            product += data.g[r * data.stride + j] * sweep.direction[j];
        }
        product = hb_lane_sum(product);
        if (threadIdx.x % HB_WARP == 0) {
            data.weights[r] = product;
        }
    }
}

__global__ void visit_rows(hb_svm_sweep sweep, sweep_data data) {
    hb_svm_terms total = {};
    for (int64_t r = hb_thread_index(); r < data.rows; r += hb_thread_count()) {
        const double product = (sweep.rank ? data.weights[r] : 0) + sweep.direction[sweep.rank];
        const hb_svm_terms terms = hb_svm_visit(&sweep, data.state + r, product);
        hb_svm_add_terms(&total, &terms);
        data.weights[r] = terms.sums[0];
        data.weights[data.rows + r] = terms.sums[1];
    }
    fold_terms(sweep, data, total);
}

/* A thread for each column, over a share of the rows. */
__global__ void sum_columns(hb_svm_sweep sweep, sweep_data data) {
    const int64_t column = hb_thread_index(), end = data.rows * (blockIdx.y + 1) / gridDim.y;
    if (column >= sweep.rank) {
        return;
    }
    double first = 0, second = 0;
#pragma unroll 4
    for (int64_t r = data.rows * blockIdx.y / gridDim.y; r < end; r++) {
        const double value = data.g[r * data.stride + column];
        first += data.weights[r] * value;
        second += data.weights[data.rows + r] * value;
    }
    atomicAdd(data.sums + column, first);
    atomicAdd(data.sums + sweep.rank + column, second);
}

__global__ void start_or_keep(hb_svm_sweep sweep, hb_tile tile) {
    for (int64_t r = hb_thread_index(); r < tile.rows; r += hb_thread_count()) {
        hb_svm_start_or_keep(&sweep, &tile, r);
    }
}

__global__ void add_border(hb_svm_border border, int64_t first, int64_t count) {
    for (int64_t i = hb_thread_index(); i < count; i += hb_thread_count()) {
        hb_svm_border_column(&border, first + i);
    }
}

void sweep_in_one_step(const hb_tile *tile, const hb_svm_sweep &sweep, const sweep_data &data) {
    const auto kernel = sweep.stage == HB_SWEEP_WEIGH     ? sweep_fused<HB_SWEEP_WEIGH>
                        : sweep.stage == HB_SWEEP_PREDICT ? sweep_fused<HB_SWEEP_PREDICT>
                                                          : sweep_fused<HB_SWEEP_CORRECT>;
    const int64_t threads = hb_round_up(hb_divide_up(sweep.rank, OWN), HB_WARP);
    const int64_t blocks =
        hb_min(hb_divide_up(data.rows, GROUP), MOST_THREADS / threads * tile->cuda->multiprocessors);
    kernel<<<(unsigned)blocks, (unsigned)threads, 0, tile->cuda->stream>>>(sweep, data);
}

hb_status sweep_in_three_steps(const hb_tile *tile, const hb_svm_sweep &sweep, const sweep_data &data) {
    cudaStream_t stream = tile->cuda->stream;
    const int rank = (int)sweep.rank, rows = (int)data.rows, stride = (int)data.stride;
    const bool library = sweep.design == HB_SVM_CUBLAS;
    const double zero = 0, one = 1;
    if (rank && library) {
        HB_TRY_CUBLAS(HB_LOADED(cublasDgemv)(tile->cuda->blas, CUBLAS_OP_T, rank, rows, &one, data.g, stride,
                                             sweep.direction, 1, &zero, data.weights, 1));
    } else if (rank) {
        multiply_rows<<<hb_grid(tile, data.rows * HB_WARP), HB_BLOCK, 0, stream>>>(sweep, data);
    }
    visit_rows<<<hb_grid(tile, hb_divide_up(data.rows, 4)), HB_BLOCK, 0, stream>>>(sweep, data);
    if (rank && library) {
        HB_TRY_CUBLAS(HB_LOADED(cublasDgemm)(tile->cuda->blas, CUBLAS_OP_N, CUBLAS_OP_N, rank, 2, rows, &one,
                                             data.g, stride, data.weights, rows, &one, data.sums, rank));
    } else if (rank) {
        const unsigned across = (unsigned)hb_divide_up(rank, HB_BLOCK);
        const dim3 grid(across, (unsigned)hb_divide_up(hb_grid(tile, 8 * data.rows * across), across));
        sum_columns<<<grid, HB_BLOCK, 0, stream>>>(sweep, data);
    }
    return HB_OK;
}

} // namespace

hb_status hb_svm_sweep_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_sweep &sweep = *(const hb_svm_sweep *)arguments;
    void *scratch = tile->scratch;
    const sweep_data data = {tile->rows,
                             (hb_svm_row *)tile->views[HB_SWEEP_STATE].data,
                             (const double *)tile->views[HB_SWEEP_FACTOR].data,
                             tile->views[HB_SWEEP_FACTOR].stride,
                             (double *)hb_take(&scratch, 2 * tile->rows, sizeof(double)),
                             (double *)tile->folds[HB_SWEEP_SUMS],
                             (double *)tile->folds[HB_SWEEP_PEAKS]};
    if (sweep.design == HB_SVM_TUNED && sweep.rank > 0 && sweep.rank <= OWN * MOST_THREADS) {
        sweep_in_one_step(tile, sweep, data);
    } else {
        HB_TRY(sweep_in_three_steps(tile, sweep, data));
    }
    if (sweep.stage != HB_SWEEP_WEIGH || sweep.rank == 0) {
        return HB_OK;
    }
    const hb_svm_gram gram = {data.g,     data.weights, data.rows,
                              sweep.rank, data.stride,  (double *)tile->folds[HB_SWEEP_MATRIX]};
    return hb_svm_add_gram(tile, sweep.design, gram, (double *)scratch);
}

hb_status hb_svm_start_or_keep_on_cuda(const hb_tile *tile, const void *arguments) {
    start_or_keep<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        *(const hb_svm_sweep *)arguments, *tile);
    return HB_OK;
}

hb_status hb_svm_border_on_cuda(const hb_tile *tile, const void *arguments) {
    add_border<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        *(const hb_svm_border *)arguments, tile->first, tile->rows);
    return HB_OK;
}
