/* LDA's CUDA kernels that multiply no matrices. */
#include "algos/cuda_tools.cuh"
#include "algos/lda/kernels.h"

namespace {

constexpr int STRIP = 32;         /* columns that a block sums */
constexpr int SHARED_SUMS = 6144; /* fill 48 KiB */
constexpr int LOADS = 8;          /* in flight for each thread */

/* Where a block keeps its sums: a set for each row in progress, which needs no atomics; one set for all; or,
 * with so many classes that atomics seldom meet, nowhere but in the fold. */
enum keeping { PRIVATE, SHARED, GLOBAL };

/* A block sums a strip of columns over a share of the rows. Column `cols` counts the rows. A narrow strip
 * puts several rows in a warp. */
template <keeping KEPT>
__global__ void __launch_bounds__(HB_BLOCK)
    sum_classes(const float *__restrict__ points, const int32_t *__restrict__ labels, int64_t rows,
                hb_lda_scattering job, double *sums, double *squares) {
    extern __shared__ double kept[];
    const int64_t cols = job.cols, first = (int64_t)blockIdx.x * STRIP;
    const int width = (int)hb_min(STRIP, cols + 1 - first), at_once = HB_BLOCK / width;
    const int column = threadIdx.x % width, slot = threadIdx.x / width;
    const int classes = (int)job.classes, pitch = KEPT == PRIVATE ? HB_BLOCK : width;
    const bool counts = first + column == cols;
    for (int i = threadIdx.x; KEPT != GLOBAL && i < classes * pitch; i += HB_BLOCK) {
        kept[i] = 0;
    }
    __syncthreads();
    double square = 0;
    /* The loads take no branch, and their addresses one multiplication each. */
    const unsigned step = gridDim.y * at_once, end = (unsigned)rows, bytes = (unsigned)(cols * sizeof(float));
    const int64_t own = hb_min(first + column, cols - 1);
    for (unsigned row = blockIdx.y * at_once + slot; slot < at_once && row < end; row += LOADS * step) {
        float values[LOADS], centres[LOADS];
        int32_t owners[LOADS];
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            const unsigned r = min(row + i * step, end - 1);
            owners[i] = labels[r];
            values[i] = __ldg((const float *)((const char *)(points + own) + (uint64_t)r * bytes));
        }
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            const uint64_t offset = (uint64_t)(unsigned)owners[i] * bytes;
            centres[i] = __ldg((const float *)((const char *)(job.centres + own) + offset));
        }
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            const double deviation = row + i * step >= end ? 0 : counts ? 1 : (double)values[i] - centres[i];
            square += deviation * deviation;
            if (KEPT == PRIVATE) {
                kept[owners[i] * pitch + threadIdx.x] += deviation;
            } else if (row + i * step < end) {
                atomicAdd(KEPT == SHARED ? &kept[owners[i] * pitch + column]
                                         : &sums[owners[i] * (cols + 1) + first + column],
                          deviation);
            }
        }
    }
    if (squares && !counts) {
        atomicAdd(squares + first + column, square);
    }
    __syncthreads();
    for (int i = threadIdx.x; KEPT != GLOBAL && i < classes * width; i += HB_BLOCK) {
        double sum = 0;
        for (int set = 0; set < (KEPT == PRIVATE ? at_once : 1); set++) {
            sum += kept[i / width * pitch + set * width + i % width];
        }
        atomicAdd(&sums[i / width * (cols + 1) + first + i % width], sum);
    }
}

void add_sums(const hb_tile *tile, const hb_lda_scattering *job, double *squares) {
    const int64_t strips = hb_divide_up(job->cols + 1, STRIP), width = hb_min(STRIP, job->cols + 1);
    const int64_t shares = hb_min(hb_divide_up(32 * tile->cuda->multiprocessors, strips),
                                  hb_divide_up(tile->rows * width, 64 * HB_BLOCK));
    const bool own = job->classes * HB_BLOCK <= SHARED_SUMS, shared = job->classes * width <= SHARED_SUMS;
    const auto kernel = own ? sum_classes<PRIVATE> : shared ? sum_classes<SHARED> : sum_classes<GLOBAL>;
    const int64_t kept = own ? job->classes * HB_BLOCK : shared ? job->classes * width : 0;
    kernel<<<dim3((unsigned)strips, (unsigned)shares), HB_BLOCK, kept * sizeof(double), tile->cuda->stream>>>(
        (const float *)tile->views[HB_LDA_POINTS].data, (const int32_t *)tile->views[HB_LDA_LABELS].data,
        tile->rows, *job, (double *)tile->folds[HB_LDA_SUMS], squares);
}

/* A warp for each column. */
__global__ void recentre(hb_lda_recentring job, int64_t first) {
    const int64_t column = first + blockIdx.x;
    double mean = 0;
    hb_lda_spread spread = {0, 0};
    for (int64_t label = threadIdx.x; label < job.classes; label += HB_WARP) {
        mean += hb_lda_class_total(&job, label, column);
    }
    mean = hb_lane_sum(mean) / (double)job.rows;
    for (int64_t label = threadIdx.x; label < job.classes; label += HB_WARP) {
        hb_lda_recentre_class(&job, label, column, mean, &spread);
    }
    spread = {hb_lane_sum(spread.between), hb_lane_sum(spread.excess)};
    if (threadIdx.x == 0) {
        hb_lda_finish_column(&job, column, mean, spread);
    }
}

__global__ void reverse(hb_lda_reversal job, int64_t first, int64_t count) {
    for (int64_t i = hb_thread_index(); i < count; i += hb_thread_count()) {
        hb_lda_reverse_entry(&job, first + i);
    }
}

/* A warp for each class. */
__global__ void weigh(hb_lda_weighing job, int64_t first) {
    const double length = hb_lane_sum(hb_lda_weigh_centre(&job, first + blockIdx.x, threadIdx.x, HB_WARP));
    if (threadIdx.x == 0) {
        hb_lda_set_bias(&job, first + blockIdx.x, length);
    }
}

/* A warp for each direction. Of equally large entries, the first decides the sign. */
__global__ void finish(hb_lda_finishing job, int64_t first) {
    const int64_t i = first + blockIdx.x;
    const double *__restrict__ vector = job.vectors + i * job.cols;
    double largest = 0, length = 0;
    unsigned place = 0;
#pragma unroll 8
    for (unsigned c = threadIdx.x; c < job.cols; c += HB_WARP) {
        place = fabs(vector[c]) > largest ? c : place;
        largest = fmax(largest, fabs(vector[c]));
        length += job.summed[c] * vector[c] * vector[c];
    }
    for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
        const double other = __shfl_xor_sync(HB_ALL_LANES, largest, distance);
        const unsigned other_place = __shfl_xor_sync(HB_ALL_LANES, place, distance);
        place = other > largest || (other == largest && other_place < place) ? other_place : place;
        largest = fmax(largest, other);
    }
    const double sign = vector[place] < 0 ? -1 : 1;
#pragma unroll 8
    for (int64_t c = threadIdx.x; c < job.cols; c += HB_WARP) {
        job.directions[c * job.components + i] = sign * __ldg(vector + c);
    }
    length = hb_lane_sum(length);
    if (threadIdx.x == 0) {
        job.lengths[i] = length;
    }
}

} // namespace

hb_status hb_lda_scatter_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto *job = (const hb_lda_scattering *)arguments;
    if (!job->by_residues) {
        add_sums(tile, job, nullptr);
        return tile->folds[HB_LDA_SCATTER] ? hb_lda_add_products(tile, job) : HB_OK;
    }
    double *squares = (double *)tile->scratch;
    HB_TRY_CUDA(cudaMemsetAsync(squares, 0, job->cols * sizeof *squares, tile->cuda->stream));
    add_sums(tile, job, squares);
    return hb_lda_add_by_residues(tile, job, squares, squares + hb_round_up(job->cols, 32));
}

hb_status hb_lda_recentre_on_cuda(const hb_tile *tile, const void *arguments) {
    recentre<<<(unsigned)tile->rows, HB_WARP, 0, tile->cuda->stream>>>(*(const hb_lda_recentring *)arguments,
                                                                       tile->first);
    return HB_OK;
}

hb_status hb_lda_reverse_on_cuda(const hb_tile *tile, const void *arguments) {
    reverse<<<hb_grid(tile, tile->rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        *(const hb_lda_reversal *)arguments, tile->first, tile->rows);
    return HB_OK;
}

hb_status hb_lda_weigh_on_cuda(const hb_tile *tile, const void *arguments) {
    weigh<<<(unsigned)tile->rows, HB_WARP, 0, tile->cuda->stream>>>(*(const hb_lda_weighing *)arguments,
                                                                    tile->first);
    return HB_OK;
}

hb_status hb_lda_finish_on_cuda(const hb_tile *tile, const void *arguments) {
    finish<<<(unsigned)tile->rows, HB_WARP, 0, tile->cuda->stream>>>(*(const hb_lda_finishing *)arguments,
                                                                     tile->first);
    return HB_OK;
}
