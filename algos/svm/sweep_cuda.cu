/* The CUDA tile kernels for the interior-point method. The tuned design does a sweep in one kernel; the
 * others take three steps: G·direction, the rows' arithmetic, and the weighted sums of G. */
#include "algos/svm/products.cuh"
#include "algos/svm/sweep.h"
#include "variants/cuda_libraries.h"

namespace {

struct sweep_data {
    hb_svm_parts parts;
    int64_t rows;
    hb_svm_row *state;
    const double *g;
    int64_t stride;
    double *weights; /* 2 × rows. Between the first two of three steps, the first half is G·direction. */
    double *sums, *peaks;
    /* Of a mixed sweep: the light rows, with zeros for the others, and lists of the heavy ones. */
    __half *narrow;
    int *listed, *lists;
};

/* The whole warp must call it. */
__device__ void fold_terms(const hb_svm_sweep &sweep, const sweep_data &data, int part,
                           const hb_svm_terms &terms) {
    const bool leader = threadIdx.x % HB_WARP == 0;
#pragma unroll
    for (int i = 0; i < HB_SVM_SUMS; i++) {
        const double sum = hb_lane_sum(terms.sums[i]);
        if (leader) {
            atomicAdd(data.sums + part * hb_svm_sum_count(sweep.rank) + 2 * sweep.rank + i, sum);
        }
    }
#pragma unroll
    for (int i = 0; i < HB_SVM_PEAKS; i++) {
        double peak = terms.peaks[i];
        for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
            peak = fmax(peak, __shfl_xor_sync(HB_ALL_LANES, peak, distance));
        }
        if (leader) { /* positive doubles are ordered as their bits are */
            atomicMax((long long *)data.peaks + part * HB_SVM_PEAKS + i, __double_as_longlong(peak));
        }
    }
}

constexpr int GROUP = 8, OWN = 4, MOST_THREADS = 512;
constexpr int ROW_FIELDS = sizeof(hb_svm_row) / sizeof(double);
static_assert(OWN * MOST_THREADS == HB_SVM_MOST_FUSED_RANK);

struct group_memory {
    hb_svm_row rows[GROUP];
    double products[MOST_THREADS / HB_WARP][GROUP]; /* each warp's part */
    double weights[GROUP][2];
    double narrowings[GROUP];
    hb_svm_terms totals[GROUP];
};

__device__ __forceinline__ void multiply_group(int rank, const double *whole_direction,
                                               const double (&g)[GROUP][OWN], group_memory &shared) {
    double direction[OWN];
#pragma unroll
    for (int j = 0; j < OWN; j++) {
        const int column = threadIdx.x + j * blockDim.x;
        direction[j] = column < rank ? __ldg(whole_direction + column) : 0;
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

/* `first` counts from the segment's first row. */
template <hb_svm_stage STAGE, bool MIXED>
__device__ __forceinline__ void visit_group(const hb_svm_sweep &sweep, const sweep_data &data, int part,
                                            int first, group_memory &shared) {
    const int r = threadIdx.x;
    hb_svm_terms terms = {};
    double narrowing = 0;
    if (first + r < data.parts.rows[part]) {
        double product = __ldg(sweep.directions + part * (sweep.rank + 1) + sweep.rank);
        for (unsigned warp = 0; warp < blockDim.x / HB_WARP; warp++) {
            product += shared.products[warp][r];
        }
        terms = hb_svm_visit(STAGE, &sweep.segments[part], &shared.rows[r], product);
        hb_svm_add_terms(&shared.totals[r], &terms);
        if (STAGE == HB_SWEEP_WEIGH) {
            data.weights[data.parts.first[part] + first + r] = terms.sums[0];
        }
        narrowing = MIXED ? hb_svm_narrowing(sweep.heavy, &shared.rows[r], terms.sums[0]) : 0;
        if (MIXED && !(narrowing > 0)) {
            data.lists[data.parts.first[part] + atomicAdd(data.listed + part, 1)] = first + r;
        }
    }
    shared.weights[r][0] = terms.sums[0];
    shared.weights[r][1] = terms.sums[1];
    shared.narrowings[r] = narrowing;
}

/* Reads a segment's rows from `begin` to before `end` once. A block holds eight whole rows in registers, a
 * thread four columns of each, from their products with the direction until their weights are known. */
template <hb_svm_stage STAGE, bool MIXED>
__device__ __forceinline__ void sweep_rows(const hb_svm_sweep &sweep, const sweep_data &data, int part,
                                           int begin, int end, group_memory &shared) {
    const int rank = (int)sweep.rank, side = (int)hb_round_up(rank, HB_SVM_NARROW_MULTIPLE);
    if (threadIdx.x < GROUP) {
        shared.totals[threadIdx.x] = {};
    }
    double sums[2][OWN] = {};
    for (int first = begin; first < end; first += GROUP) {
        const int rows = min(GROUP, data.parts.rows[part] - first); /* none, in the padding */
        const int64_t row = data.parts.first[part] + first;
        double g[GROUP][OWN], *state = (double *)(data.state + row);
#pragma unroll
        for (int e = 0; e < GROUP * OWN; e++) {
            const int r = e / OWN, column = threadIdx.x + e % OWN * blockDim.x;
            g[r][e % OWN] = r < rows && column < rank ? __ldg(data.g + (row + r) * data.stride + column) : 0;
        }
        for (int i = threadIdx.x; i < rows * ROW_FIELDS; i += blockDim.x) {
            ((double *)shared.rows)[i] = state[i];
        }
        multiply_group(rank, sweep.directions + part * (rank + 1), g, shared);
        __syncthreads();
        if (threadIdx.x < GROUP) {
            visit_group<STAGE, MIXED>(sweep, data, part, first, shared);
        }
        __syncthreads();
        __half *narrow = data.narrow + ((int64_t)data.parts.units[part] * data.parts.unit + first) * side;
#pragma unroll
        for (int e = 0; e < GROUP * OWN; e++) {
            const int r = e / OWN, column = threadIdx.x + e % OWN * blockDim.x;
            sums[0][e % OWN] += shared.weights[r][0] * g[r][e % OWN];
            sums[1][e % OWN] += shared.weights[r][1] * g[r][e % OWN];
            if (MIXED && column < side) {
                narrow[r * side + column] = __double2half(shared.narrowings[r] * g[r][e % OWN]);
            }
        }
        for (int i = threadIdx.x; i < rows * ROW_FIELDS; i += blockDim.x) {
            state[i] = ((double *)shared.rows)[i];
        }
    }
#pragma unroll
    for (int e = 0; e < 2 * OWN; e++) {
        const int column = threadIdx.x + e % OWN * blockDim.x;
        if (column < rank) {
            atomicAdd(data.sums + part * hb_svm_sum_count(rank) + e / OWN * rank + column,
                      sums[e / OWN][e % OWN]);
        }
    }
    if (threadIdx.x < HB_WARP) {
        fold_terms(sweep, data, part, threadIdx.x < GROUP ? shared.totals[threadIdx.x] : hb_svm_terms{});
    }
}

/* Blocks take equal shares of the padded rows, whichever segments those belong to. */
template <hb_svm_stage STAGE, bool MIXED>
__global__ void __launch_bounds__(MOST_THREADS)
    sweep_fused(const __grid_constant__ hb_svm_sweep sweep, const __grid_constant__ sweep_data data) {
    __shared__ group_memory shared;
    const int64_t unit = data.parts.unit, groups = data.parts.units[data.parts.count] * unit / GROUP;
    const int64_t begin = groups * blockIdx.x / gridDim.x * GROUP,
                  end = groups * (blockIdx.x + 1) / gridDim.x * GROUP;
    for (int part = 0; part < data.parts.count; part++) {
        const int64_t start = data.parts.units[part] * unit;
        const int64_t from = hb_max(begin, start), to = hb_min(end, data.parts.units[part + 1] * unit);
        if (from < to) {
            sweep_rows<STAGE, MIXED>(sweep, data, part, (int)(from - start), (int)(to - start), shared);
        }
    }
}

/* One segment's part of a sweep, for the first and the last of three steps. */
struct segment_data {
    int64_t rows, rank, stride, weights_stride;
    const double *g, *direction;
    double *weights, *sums;
};

/* A warp for each row. */
__global__ void multiply_rows(segment_data data) {
    for (int64_t r = hb_thread_index() / HB_WARP; r < data.rows; r += hb_thread_count() / HB_WARP) {
        double product = 0;
#pragma unroll 4
        for (int64_t j = threadIdx.x % HB_WARP; j < data.rank; j += HB_WARP) {
            product += data.g[r * data.stride + j] * data.direction[j];
        }
        product = hb_lane_sum(product);
        if (threadIdx.x % HB_WARP == 0) {
            data.weights[r] = product;
        }
    }
}

/* The grid's second axis counts the segments, here and in start_or_keep. */
__global__ void visit_rows(const __grid_constant__ hb_svm_sweep sweep,
                           const __grid_constant__ sweep_data data) {
    const int part = blockIdx.y;
    const int64_t first = data.parts.first[part];
    hb_svm_terms total = {};
    for (int64_t r = first + hb_thread_index(); r < first + data.parts.rows[part]; r += hb_thread_count()) {
        const double product =
            (sweep.rank ? data.weights[r] : 0) + sweep.directions[part * (sweep.rank + 1) + sweep.rank];
        const hb_svm_terms terms = hb_svm_visit(sweep.stage, &sweep.segments[part], data.state + r, product);
        hb_svm_add_terms(&total, &terms);
        data.weights[r] = terms.sums[0];
        data.weights[data.rows + r] = terms.sums[1];
    }
    fold_terms(sweep, data, part, total);
}

/* A thread for each column, over a share of the rows. */
__global__ void sum_columns(segment_data data) {
    const int64_t column = hb_thread_index(), end = data.rows * (blockIdx.y + 1) / gridDim.y;
    if (column >= data.rank) {
        return;
    }
    double first = 0, second = 0;
#pragma unroll 4
    for (int64_t r = data.rows * blockIdx.y / gridDim.y; r < end; r++) {
        const double value = data.g[r * data.stride + column];
        first += data.weights[r] * value;
        second += data.weights[data.weights_stride + r] * value;
    }
    atomicAdd(data.sums + column, first);
    atomicAdd(data.sums + data.rank + column, second);
}

__global__ void start_or_keep(const __grid_constant__ hb_svm_sweep sweep,
                              const __grid_constant__ hb_tile tile) {
    const hb_svm_segment &segment = sweep.segments[blockIdx.y];
    const hb_svm_extent extent = hb_svm_extent_in(&tile, &segment);
    for (int64_t r = hb_thread_index(); r < extent.rows; r += hb_thread_count()) {
        hb_svm_start_or_keep(&sweep, segment.positive_class, &tile, extent.first + r);
    }
}

__global__ void add_border(hb_svm_border border, int64_t first, int64_t count) {
    for (int64_t i = hb_thread_index(); i < count; i += hb_thread_count()) {
        hb_svm_border_column(&border, first + i);
    }
}

/* A mixed sweep's unit divides the longest segment evenly. */
int64_t unit_for(int64_t longest) {
    return hb_round_up(hb_divide_up(longest, hb_divide_up(longest, HB_SVM_MOST_UNIT)),
                       HB_SVM_NARROW_MULTIPLE);
}

hb_svm_parts parts_of(const hb_tile *tile, const hb_svm_sweep &sweep, bool mixed) {
    hb_svm_parts parts = {};
    parts.count = sweep.count;
    for (int i = 0; i < sweep.count; i++) {
        const hb_svm_extent extent = hb_svm_extent_in(tile, &sweep.segments[i]);
        parts.first[i] = (int)extent.first;
        parts.rows[i] = (int)extent.rows;
        parts.longest = (int)hb_max(parts.longest, extent.rows);
    }
    parts.unit = mixed && parts.longest ? (int)unit_for(parts.longest) : GROUP;
    for (int i = 0; i < sweep.count; i++) {
        parts.units[i + 1] = parts.units[i] + (int)hb_divide_up(parts.rows[i], parts.unit);
    }
    return parts;
}

void sweep_in_one_step(const hb_tile *tile, const hb_svm_sweep &sweep, const sweep_data &data) {
    const auto kernel = data.narrow                       ? sweep_fused<HB_SWEEP_WEIGH, true>
                        : sweep.stage == HB_SWEEP_WEIGH   ? sweep_fused<HB_SWEEP_WEIGH, false>
                        : sweep.stage == HB_SWEEP_PREDICT ? sweep_fused<HB_SWEEP_PREDICT, false>
                                                          : sweep_fused<HB_SWEEP_CORRECT, false>;
    const int64_t threads = hb_round_up(hb_divide_up(sweep.rank, OWN), HB_WARP);
    const int64_t groups = (int64_t)data.parts.units[data.parts.count] * data.parts.unit / GROUP;
    const int64_t blocks = hb_min(groups, MOST_THREADS / threads * tile->cuda->multiprocessors);
    kernel<<<(unsigned)blocks, (unsigned)threads, 0, tile->cuda->stream>>>(sweep, data);
}

segment_data segment_of(const hb_svm_sweep &sweep, const sweep_data &data, int part) {
    const int64_t first = data.parts.first[part];
    return {sweep.rank ? data.parts.rows[part] : 0,
            sweep.rank,
            data.stride,
            data.rows,
            data.g + first * data.stride,
            sweep.directions + part * (sweep.rank + 1),
            data.weights + first,
            data.sums + part * hb_svm_sum_count(sweep.rank)};
}

hb_status sweep_in_three_steps(const hb_tile *tile, const hb_svm_sweep &sweep, const sweep_data &data) {
    cudaStream_t stream = tile->cuda->stream;
    const int rank = (int)sweep.rank, stride = (int)data.stride;
    const bool library = sweep.design == HB_SVM_CUBLAS;
    const double zero = 0, one = 1;
    for (int part = 0; part < sweep.count; part++) {
        const segment_data own = segment_of(sweep, data, part);
        if (own.rows && library) {
            HB_TRY_CUBLAS(HB_LOADED(cublasDgemv)(tile->cuda->blas, CUBLAS_OP_T, rank, (int)own.rows, &one,
                                                 own.g, stride, own.direction, 1, &zero, own.weights, 1));
        } else if (own.rows) {
            multiply_rows<<<hb_grid(tile, own.rows * HB_WARP), HB_BLOCK, 0, stream>>>(own);
        }
    }
    visit_rows<<<dim3(hb_grid(tile, hb_divide_up(data.parts.longest, 4)), sweep.count), HB_BLOCK, 0,
                 stream>>>(sweep, data);
    for (int part = 0; part < sweep.count; part++) {
        const segment_data own = segment_of(sweep, data, part);
        if (own.rows && library) {
            HB_TRY_CUBLAS(HB_LOADED(cublasDgemm)(tile->cuda->blas, CUBLAS_OP_N, CUBLAS_OP_N, rank, 2,
                                                 (int)own.rows, &one, own.g, stride, own.weights,
                                                 (int)data.rows, &one, own.sums, rank));
        } else if (own.rows) {
            const unsigned across = (unsigned)hb_divide_up(rank, HB_BLOCK);
            const dim3 grid(across, (unsigned)hb_divide_up(hb_grid(tile, 8 * own.rows * across), across));
            sum_columns<<<grid, HB_BLOCK, 0, stream>>>(own);
        }
    }
    return HB_OK;
}

} // namespace

/* A tile has at most one unit for each segment, and one more for every half of the longest unit in its rows.
 */
hb_svm_needs hb_svm_needs_on_cuda(const hb_svm_sweep *sweep) {
    constexpr int64_t COPIED_BYTES = 256 << 20, MIXED_ROWS = 1 << 20;
    hb_svm_needs needs = {HB_SCRATCH_PADDING, 2 * sizeof(double), 0};
    if (sweep->design == HB_SVM_CUBLAS) { /* SYRK takes a copy, √W·G */
        needs.bytes_per_row += sweep->rank * (int64_t)sizeof(double);
        needs.tile_rows = hb_round_up(COPIED_BYTES / needs.bytes_per_row + 1, 128);
    } else if (sweep->heavy > 0) {
        int64_t longest = 1;
        for (int i = 0; i < sweep->count; i++) {
            longest = hb_max(longest, sweep->segments[i].end - sweep->segments[i].begin);
        }
        const int64_t side = hb_round_up(sweep->rank, HB_SVM_NARROW_MULTIPLE),
                      unit = hb_round_up(hb_min(longest, HB_SVM_MOST_UNIT), HB_SVM_NARROW_MULTIPLE);
        const int64_t row_bytes = side * (int64_t)sizeof(__half),
                      square_bytes = side * side * (int64_t)sizeof(float);
        needs.bytes += sweep->count * (unit * row_bytes + square_bytes + (int64_t)sizeof(int));
        needs.bytes_per_row +=
            row_bytes + (int64_t)sizeof(int) +
            (longest > HB_SVM_MOST_UNIT ? hb_divide_up(square_bytes, HB_SVM_MOST_UNIT / 2) : 0);
        needs.tile_rows = MIXED_ROWS;
    }
    return needs;
}

hb_status hb_svm_sweep_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_sweep &sweep = *(const hb_svm_sweep *)arguments;
    const bool weighs = sweep.stage == HB_SWEEP_WEIGH && sweep.rank > 0;
    const bool mixed = weighs && sweep.heavy > 0;
    sweep_data data = {};
    data.parts = parts_of(tile, sweep, mixed);
    if (data.parts.longest == 0) { /* all its machines have finished */
        return HB_OK;
    }
    data.rows = tile->rows;
    data.state = (hb_svm_row *)tile->views[HB_SWEEP_STATE].data;
    data.g = (const double *)tile->views[HB_SWEEP_FACTOR].data;
    data.stride = tile->views[HB_SWEEP_FACTOR].stride;
    data.sums = (double *)tile->folds[HB_SWEEP_SUMS];
    data.peaks = (double *)tile->folds[HB_SWEEP_PEAKS];
    void *scratch = tile->scratch;
    float *squares = nullptr;
    if (mixed) { /* the first two keep the scratch's alignment */
        const int64_t side = hb_round_up(sweep.rank, HB_SVM_NARROW_MULTIPLE),
                      units = data.parts.units[sweep.count];
        data.narrow = (__half *)hb_take(&scratch, units * data.parts.unit * side, sizeof(__half));
        squares = (float *)hb_take(&scratch, units * side * side, sizeof(float));
        data.lists = (int *)hb_take(&scratch, tile->rows, sizeof(int));
        data.listed = (int *)hb_take(&scratch, sweep.count, sizeof(int));
        HB_TRY_CUDA(cudaMemsetAsync(data.listed, 0, sweep.count * sizeof(int), tile->cuda->stream));
    }
    data.weights = (double *)hb_take(&scratch, 2 * tile->rows, sizeof(double));
    if (sweep.design == HB_SVM_TUNED && sweep.rank > 0 && sweep.rank <= HB_SVM_MOST_FUSED_RANK) {
        sweep_in_one_step(tile, sweep, data);
    } else {
        HB_TRY(sweep_in_three_steps(tile, sweep, data));
    }
    if (!weighs) {
        return HB_OK;
    }
    const hb_svm_gram gram = {
        data.g,     data.weights, sweep.rank, data.stride, (double *)tile->folds[HB_SWEEP_MATRIX],
        data.parts, data.listed,  data.lists};
    if (!mixed) {
        return hb_svm_add_gram(tile, sweep.design, gram, (double *)scratch);
    }
    HB_TRY(hb_svm_add_narrow_gram(tile, gram, data.narrow, hb_svm_widening(sweep.heavy), squares));
    return hb_svm_add_tensor_gram(tile, gram);
}

hb_status hb_svm_start_or_keep_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_sweep &sweep = *(const hb_svm_sweep *)arguments;
    start_or_keep<<<dim3(hb_grid(tile, tile->rows / sweep.count), sweep.count), HB_BLOCK, 0,
                    tile->cuda->stream>>>(sweep, *tile);
    return HB_OK;
}

hb_status hb_svm_border_on_cuda(const hb_tile *tile, const void *arguments) {
    add_border<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        *(const hb_svm_border *)arguments, tile->first, tile->rows);
    return HB_OK;
}
