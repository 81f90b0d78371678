/* LDA's tile kernels for CUDA. The products are cuBLAS's, on the float64 tensor cores where there are any. */
#include "algos/cuda_tools.cuh"
#include "algos/lda/kernels.h"
#include "variants/cuda_libraries.h"

namespace {

constexpr int STRIP = 32;           /* columns that a block sums */
constexpr int SHARED_CLASSES = 192; /* a strip of so many classes fills 48 KiB */
constexpr int LOADS = 8;            /* in flight for each thread */
constexpr int PANEL = 256;          /* columns of S_w in one batched product */

/* A block sums a strip of columns over a share of the rows, so its sums fit in shared memory and few atomics
 * reach the fold. Column `cols` counts the rows. With more classes, atomics seldom meet and go straight
 * there. A narrow strip puts several rows in a warp. */
template <bool SHARED>
__global__ void sum_classes(const float *__restrict__ points, const int32_t *__restrict__ labels,
                            int64_t rows, int64_t cols, int classes, double *sums) {
    extern __shared__ double strip_sums[];
    const int64_t first = (int64_t)blockIdx.x * STRIP;
    const int width = (int)hb_min(STRIP, cols + 1 - first), at_once = HB_BLOCK / width;
    const int column = threadIdx.x % width, slot = threadIdx.x / width;
    for (int i = threadIdx.x; SHARED && i < classes * width; i += HB_BLOCK) {
        strip_sums[i] = 0;
    }
    __syncthreads();
    const int64_t step = (int64_t)gridDim.y * at_once;
    for (int64_t row = (int64_t)blockIdx.y * at_once + slot; slot < at_once && row < rows;
         row += LOADS * step) {
        float values[LOADS];
        int32_t owners[LOADS];
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            const int64_t r = hb_min(row + i * step, rows - 1);
            values[i] = first + column < cols ? points[r * cols + first + column] : 1;
            owners[i] = labels[r];
        }
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            if (row + i * step < rows) {
                atomicAdd(SHARED ? &strip_sums[owners[i] * width + column]
                                 : &sums[owners[i] * (cols + 1) + first + column],
                          (double)values[i]);
            }
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; SHARED && i < classes * width; i += HB_BLOCK) {
        atomicAdd(&sums[i / width * (cols + 1) + first + i % width], strip_sums[i]);
    }
}

/* One coalesced sweep; a tile is small enough for 32-bit division. Values from `count` to `padded` become
 * rows of zeros. */
__global__ void centre_rows(const float *__restrict__ points, const int32_t *__restrict__ labels,
                            const double *__restrict__ means, unsigned cols, unsigned count, unsigned padded,
                            double *__restrict__ centred) {
#pragma unroll 4
    for (unsigned i = (unsigned)hb_thread_index(); i < padded; i += (unsigned)hb_thread_count()) {
        const unsigned at = min(i, count - 1);
        const int64_t label = labels ? labels[at / cols] : 0;
        const double value = points[at] - means[label * cols + at % cols];
        centred[i] = i < count ? value : 0;
    }
}

__global__ void add_partials(const double *__restrict__ partials, int splits, int64_t cols,
                             double *__restrict__ scatter) {
    for (int64_t i = hb_thread_index(); i < cols * cols; i += hb_thread_count()) {
        if (i % cols >= i / cols) {
            double sum = 0;
#pragma unroll 8
            for (int split = 0; split < splits; split++) {
                sum += partials[split * cols * cols + i];
            }
            scatter[i] += sum;
        }
    }
}

/* A class's scores lie together, so a thread for each row reads them coalesced. */
__global__ void pick_classes(const double *__restrict__ scores, const double *__restrict__ biases,
                             int64_t rows, int classes, int32_t *__restrict__ labels) {
    for (int64_t row = hb_thread_index(); row < rows; row += hb_thread_count()) {
        labels[row] = hb_lda_best_class(scores + row, rows, biases, classes);
    }
}

/* Takes the centred rows from the front of the scratch. */
double *centre(const hb_tile *tile, const hb_lda_arguments *arguments, const void *labels,
               int64_t padded_rows, void **scratch) {
    const int64_t cols = arguments->cols;
    double *centred = (double *)hb_take(scratch, padded_rows * cols, sizeof(double));
    centre_rows<<<hb_grid(tile, padded_rows * cols), HB_BLOCK, 0, tile->cuda->stream>>>(
        (const float *)tile->views[HB_LDA_POINTS].data, (const int32_t *)labels, arguments->means,
        (unsigned)cols, (unsigned)(tile->rows * cols), (unsigned)(padded_rows * cols), centred);
    return centred;
}

const double one = 1, zero = 0;

} // namespace

hb_status hb_lda_sum_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto *sum = (const hb_lda_arguments *)arguments;
    const int64_t strips = hb_divide_up(sum->cols + 1, STRIP);
    const int64_t shares = hb_min(hb_divide_up(32 * tile->cuda->multiprocessors, strips),
                                  hb_divide_up(tile->rows, 2 * HB_BLOCK));
    const bool shared = sum->classes <= SHARED_CLASSES;
    const auto kernel = shared ? sum_classes<true> : sum_classes<false>;
    kernel<<<dim3((unsigned)strips, (unsigned)shares), HB_BLOCK,
             shared ? sum->classes * STRIP * sizeof(double) : 0, tile->cuda->stream>>>(
        (const float *)tile->views[HB_LDA_POINTS].data, (const int32_t *)tile->views[HB_LDA_LABELS].data,
        tile->rows, sum->cols, (int)sum->classes, (double *)tile->folds[0]);
    return HB_OK;
}

hb_status hb_lda_scatter_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto *scatter = (const hb_lda_arguments *)arguments;
    const int cols = (int)scatter->cols;
    const int splits = (int)hb_max(1, hb_min(scatter->splits, tile->rows / HB_LDA_SPLIT_ROWS));
    const int64_t share = hb_divide_up(tile->rows, splits), square = (int64_t)cols * cols;
    void *scratch = tile->scratch;
    const double *centred = centre(tile, scatter, tile->views[HB_LDA_LABELS].data, splits * share, &scratch);
    if (splits == 1) {
        return hb_cublas_status(HB_LOADED(cublasDsyrk)(tile->cuda->blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                                                       cols, (int)share, &one, centred, cols, &one,
                                                       (double *)tile->folds[0], cols),
                                "the scatter's product");
    }
    double *partials = (double *)scratch;
    for (int first = 0; first < cols; first += PANEL) {
        HB_TRY_CUBLAS(HB_LOADED(cublasDgemmStridedBatched)(
            tile->cuda->blas, CUBLAS_OP_N, CUBLAS_OP_T, cols - first, (int)hb_min(PANEL, cols - first),
            (int)share, &one, centred + first, cols, share * cols, centred + first, cols, share * cols, &zero,
            partials + first * (cols + 1), cols, square, splits));
    }
    add_partials<<<hb_grid(tile, square), HB_BLOCK, 0, tile->cuda->stream>>>(partials, splits, cols,
                                                                             (double *)tile->folds[0]);
    return HB_OK;
}

hb_status hb_lda_predict_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto *predict = (const hb_lda_arguments *)arguments;
    const int rows = (int)tile->rows, cols = (int)predict->cols, classes = (int)predict->classes;
    void *scratch = tile->scratch;
    const double *centred = centre(tile, predict, nullptr, rows, &scratch);
    double *scores = (double *)scratch;
    HB_TRY_CUBLAS(HB_LOADED(cublasDgemm)(tile->cuda->blas, CUBLAS_OP_T, CUBLAS_OP_N, rows, classes, cols,
                                         &one, centred, cols, predict->weights, cols, &zero, scores, rows));
    pick_classes<<<hb_grid(tile, rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        scores, predict->biases, rows, classes, (int32_t *)tile->views[HB_LDA_LABELS].data);
    return HB_OK;
}
