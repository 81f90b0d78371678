/* The CUDA tile kernels that evaluate the kernel function. */
#include "algos/svm/columns.h"
#include "algos/svm/products.cuh"

#include <cub/block/block_radix_sort.cuh>

namespace {

/* A warp for each row. */
__global__ void widen(const float *__restrict__ from, int64_t rows, int64_t cols, double *__restrict__ to,
                      double *norms) {
    for (int64_t r = hb_thread_index() / HB_WARP; r < rows; r += hb_thread_count() / HB_WARP) {
        double norm = 0;
#pragma unroll 8
        for (int64_t i = r * cols + threadIdx.x % HB_WARP; i < (r + 1) * cols; i += HB_WARP) {
            const double value = from[i];
            to[i] = value;
            norm += value * value;
        }
        norm = hb_lane_sum(norm);
        if (threadIdx.x % HB_WARP == 0) {
            norms[r] = norm;
        }
    }
}

/* A warp for each row. The grid's second axis shares the references. */
__global__ void apply_kernel(hb_svm_comparison c, int64_t rows, hb_svm_references references) {
    const int64_t count = references.count, cols = references.cols;
    for (int64_t r = hb_thread_index() / HB_WARP; r < rows; r += hb_thread_count() / HB_WARP) {
        for (int64_t j = blockIdx.y * HB_WARP + threadIdx.x % HB_WARP; j < count; j += gridDim.y * HB_WARP) {
            double *place = c.values + r * count + j;
            const double value =
                hb_svm_quick_value(&references.kernel, *place, c.row_norms[r] + c.reference_norms[j]);
            *place = isnan(value) ? hb_svm_value_by_differences(&references.kernel, c.rows + r * cols,
                                                                c.references + j * cols, cols)
                                  : value;
        }
    }
}

/* A warp for each row. */
__global__ void update_residuals(hb_svm_references pivots, int64_t rows, const double *norms, hb_view fresh,
                                 hb_svm_residual *residuals, double *sums) {
    const bool leader = threadIdx.x % HB_WARP == 0;
    double own[HB_EXTEND_SUM_COUNT] = {};
    for (int64_t r = hb_thread_index() / HB_WARP; r < rows; r += hb_thread_count() / HB_WARP) {
        double explained = 0;
        for (int64_t j = threadIdx.x % HB_WARP; j < pivots.count; j += HB_WARP) {
            const double value = ((const double *)fresh.data)[r * fresh.stride + j];
            explained += value * value;
        }
        explained = hb_lane_sum(explained);
        if (leader) {
            hb_svm_update_residual(&pivots, norms ? norms[r] : 0, explained, residuals + r, own);
        }
    }
    for (int i = 0; leader && i < HB_EXTEND_SUM_COUNT; i++) {
        atomicAdd(sums + i, own[i]);
    }
}

constexpr int OWN_KEYS = 8, NEW_KEYS = HB_BLOCK * OWN_KEYS - HB_SVM_CANDIDATES, MOST_LISTS = 128;

/* Each block lists the leaders of its share of the rows, the first with the earlier tiles'. The list stays in
 * the first threads' registers, and is sorted together with each batch of new keys. */
__global__ void __launch_bounds__(HB_BLOCK)
    select_leaders(const hb_svm_residual *residuals, int64_t first_row, int64_t count,
                   const hb_svm_leaders *earlier, hb_svm_leaders *lists) {
    using sorter = cub::BlockRadixSort<uint64_t, HB_BLOCK, OWN_KEYS>;
    __shared__ typename sorter::TempStorage storage;
    const int place = threadIdx.x * OWN_KEYS;
    const bool holds_list = place < HB_SVM_CANDIDATES;
    uint64_t keys[OWN_KEYS];
#pragma unroll
    for (int k = 0; k < OWN_KEYS; k++) {
        keys[k] = holds_list && blockIdx.x == 0 ? earlier->keys[place + k] : 0;
    }
    for (int64_t first = (int64_t)blockIdx.x * NEW_KEYS; first < count; first += gridDim.x * NEW_KEYS) {
#pragma unroll
        for (int k = 0; k < OWN_KEYS; k++) {
            const int64_t i = first + place + k - HB_SVM_CANDIDATES;
            keys[k] = holds_list ? keys[k] : i < count ? hb_svm_key(residuals[i], first_row + i) : 0;
        }
        sorter(storage).SortDescending(keys);
        __syncthreads();
    }
#pragma unroll
    for (int k = 0; k < OWN_KEYS; k++) {
        if (holds_list) {
            lists[blockIdx.x].keys[place + k] = keys[k];
        }
    }
}

/* A warp for each key, whose place is the number of larger ones. Only keys of 0 are equal. */
__global__ void merge_lists(const hb_svm_leaders *lists, int count, hb_svm_leaders *merged) {
    const uint64_t key = ((const uint64_t *)lists)[hb_thread_index() / HB_WARP];
    int place = 0;
    for (int list = threadIdx.x % HB_WARP; list < count; list += HB_WARP) {
        const uint64_t *keys = lists[list].keys;
        int larger = 0;
        for (int step = HB_SVM_CANDIDATES / 2; step > 0; step /= 2) {
            larger += keys[larger + step - 1] > key ? step : 0;
        }
        place += larger + (keys[larger] > key);
    }
    place = hb_lane_sum(place);
    if (threadIdx.x % HB_WARP == 0 && key && place < HB_SVM_CANDIDATES) {
        merged->keys[place] = key;
    }
}

__global__ void start_values(hb_svm_decide_arguments decide, int64_t rows, hb_view values) {
    for (int64_t i = hb_thread_index(); i < rows * decide.machines; i += hb_thread_count()) {
        ((double *)values.data)[i / decide.machines * values.stride + i % decide.machines] =
            decide.bias[i % decide.machines];
    }
}

__global__ void vote_rows(hb_svm_vote vote, hb_tile tile) {
    for (int64_t r = hb_thread_index(); r < tile.rows; r += hb_thread_count()) {
        hb_svm_vote_row(&vote, &tile, r);
    }
}

void widen_rows(const hb_tile *tile, const void *from, int64_t rows, int64_t cols, double *to,
                double *norms) {
    widen<<<hb_grid(tile, rows * HB_WARP), HB_BLOCK, 0, tile->cuda->stream>>>((const float *)from, rows, cols,
                                                                              to, norms);
}

hb_svm_comparison open_comparison(const hb_tile *tile, void **scratch, const hb_svm_references &references) {
    hb_svm_comparison c = hb_svm_take_comparison(scratch, tile->rows, &references);
    c.sparse = tile->views[0];
    if (c.sparse.offsets) {
        hb_svm_sparse_norms_on_cuda(tile, &c);
    } else {
        widen_rows(tile, tile->views[0].data, tile->rows, references.cols, c.rows, c.row_norms);
    }
    return c;
}

hb_status compare(const hb_tile *tile, const hb_svm_comparison &c, const hb_svm_references &references) {
    if (c.sparse.offsets) {
        hb_svm_compare_sparse_on_cuda(tile, &c, &references);
        return HB_OK;
    }
    const int64_t rows = tile->rows, count = references.count, cols = references.cols;
    widen_rows(tile, references.points, count, cols, c.references, c.reference_norms);
    HB_TRY(hb_svm_multiply(
        tile, references.design,
        {rows, count, cols, {c.rows, cols, 1}, {c.references, cols, 1}, c.values, count, 1, 0}));
    const dim3 grid(hb_grid(tile, rows * HB_WARP), (unsigned)hb_divide_up(count, 2 * HB_SVM_CANDIDATES));
    apply_kernel<<<grid, HB_BLOCK, 0, tile->cuda->stream>>>(c, rows, references);
    return HB_OK;
}

hb_status add_columns(const hb_tile *tile, const hb_svm_extend_arguments &extend,
                      const hb_svm_comparison &c) {
    const hb_view &known = tile->views[HB_EXTEND_KNOWN], &fresh = tile->views[HB_EXTEND_FRESH];
    const int64_t rows = tile->rows, count = extend.pivots.count, done = extend.done;
    const hb_svm_design design = extend.pivots.design;
    HB_TRY(compare(tile, c, extend.pivots));
    if (done) {
        const hb_svm_strided g = {(const double *)known.data, known.stride, 1}, own = {extend.known, done, 1};
        HB_TRY(hb_svm_multiply(tile, design, {rows, count, done, g, own, c.values, count, -1, 1}));
    }
    const hb_svm_strided left = {c.values, count, 1}, inverse = {extend.inverse, count, 1};
    return hb_svm_multiply(tile, design,
                           {rows, count, count, left, inverse, (double *)fresh.data, fresh.stride, 1, 0});
}

hb_status extend_in_steps(const hb_tile *tile, const hb_svm_extend_arguments &extend, void **scratch) {
    hb_svm_comparison comparison = {};
    if (hb_svm_reads_rows(&extend.pivots)) {
        comparison = open_comparison(tile, scratch, extend.pivots);
    }
    if (extend.pivots.count) {
        HB_TRY(add_columns(tile, extend, comparison));
    }
    update_residuals<<<hb_grid(tile, tile->rows * HB_WARP), HB_BLOCK, 0, tile->cuda->stream>>>(
        extend.pivots, tile->rows, comparison.row_norms, tile->views[HB_EXTEND_FRESH],
        (hb_svm_residual *)tile->views[HB_EXTEND_RESIDUALS].data, (double *)tile->folds[HB_EXTEND_SUMS]);
    return HB_OK;
}

} // namespace

hb_status hb_svm_extend_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_extend_arguments &extend = *(const hb_svm_extend_arguments *)arguments;
    cudaStream_t stream = tile->cuda->stream;
    void *scratch = tile->scratch;
    if (extend.fused) {
        hb_svm_add_fused_columns(tile, extend, &scratch);
    } else {
        HB_TRY(extend_in_steps(tile, extend, &scratch));
    }
    const int count = (int)hb_min(hb_divide_up(tile->rows, NEW_KEYS), MOST_LISTS);
    auto *lists = (hb_svm_leaders *)scratch, *leaders = (hb_svm_leaders *)tile->folds[HB_EXTEND_LEADERS];
    select_leaders<<<count, HB_BLOCK, 0, stream>>>(
        (const hb_svm_residual *)tile->views[HB_EXTEND_RESIDUALS].data, tile->first, tile->rows, leaders,
        lists);
    merge_lists<<<count * HB_SVM_CANDIDATES * HB_WARP / HB_BLOCK, HB_BLOCK, 0, stream>>>(lists, count,
                                                                                         leaders);
    return HB_OK;
}

hb_status hb_svm_mutual_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_mutual_arguments &mutual = *(const hb_svm_mutual_arguments *)arguments;
    hb_tile rows = *tile;
    rows.rows = mutual.rows.count;
    return compare(&rows, hb_svm_take_mutual(tile->scratch, &mutual), mutual.rows);
}

hb_status hb_svm_decide_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_svm_decide_arguments &decide = *(const hb_svm_decide_arguments *)arguments;
    cudaStream_t stream = tile->cuda->stream;
    const int64_t rows = tile->rows, machines = decide.machines;
    const hb_view &sums = tile->views[HB_DECIDE_VALUES];
    if (decide.bias) {
        start_values<<<hb_grid(tile, rows * machines), HB_BLOCK, 0, stream>>>(decide, rows, sums);
    }
    if (decide.fused) {
        hb_svm_add_fused_sums(tile, decide);
        return HB_OK;
    }
    void *scratch = tile->scratch;
    const hb_svm_comparison comparison = open_comparison(tile, &scratch, decide.references);
    for (int64_t first = 0; first < decide.references.count; first += decide.references.panel) {
        const hb_svm_references part = hb_svm_part_of(&decide.references, first);
        HB_TRY(compare(tile, comparison, part));
        const hb_svm_strided values = {comparison.values, part.count, 1};
        const hb_svm_strided weights = {decide.weights + first * machines, 1, machines};
        HB_TRY(hb_svm_multiply(
            tile, part.design,
            {rows, machines, part.count, values, weights, (double *)sums.data, sums.stride, 1, 1}));
    }
    return HB_OK;
}

hb_status hb_svm_vote_on_cuda(const hb_tile *tile, const void *arguments) {
    vote_rows<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(*(const hb_svm_vote *)arguments,
                                                                              *tile);
    return HB_OK;
}
