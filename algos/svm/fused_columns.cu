/* A block of the factor's columns in one kernel, on float64 tensor cores, straight from the float32 rows.
 *
 * A warp keeps 16 rows of the new columns in registers through three products: of the rows with the pivots,
 * which it turns into the kernel's values; of G with the pivots' rows of G; and of what remains with the
 * inverse. Their right-hand factors are packed into one run of chunks, which all warps read through shared
 * memory. */
#include "algos/svm/products.cuh"
#include "variants/dense/mma.cuh"

namespace {

constexpr int THREADS = 128, WARP_ROWS = 16, BLOCK_ROWS = THREADS / HB_WARP * WARP_ROWS;
constexpr int DEPTH = 16;
constexpr int OCTETS = HB_SVM_CANDIDATES / 8, GROUP = 4; /* pivots are padded to whole groups of octets */

/* A lane's operands for four matrix instructions, in two pairs. */
struct chunk {
    double2 pairs[2][OCTETS][HB_WARP];
};

constexpr int CHUNK_PAIRS = sizeof(chunk) / sizeof(double2);

struct extension {
    hb_svm_extend_arguments given;
    int octets, point_chunks, known_chunks;
    chunk *chunks;
    double *pivot_norms;
    int64_t rows;
    const float *points;
    hb_view known, fresh;
    hb_svm_residual *residuals;
    double *sums;

    __host__ __device__ int all_chunks() const {
        return point_chunks + known_chunks + octets * 8 / DEPTH;
    }
};

extension extension_of(const hb_svm_extend_arguments &given) {
    extension job = {};
    job.given = given;
    job.octets = (int)hb_round_up(hb_divide_up(given.pivots.count, 8), GROUP);
    job.point_chunks = (int)hb_divide_up(given.pivots.cols, DEPTH);
    job.known_chunks = (int)hb_divide_up(given.done, DEPTH);
    return job;
}

/* In the first two products a lane has four neighbouring columns. In the last it has those of its sums, and
 * the chunks come in reverse. */
__device__ double packed_value(const extension &job, int index, int pivot, int own, int step) {
    const hb_svm_extend_arguments &given = job.given;
    if (pivot >= given.pivots.count) {
        return 0;
    }
    if (index < job.point_chunks) {
        const int column = index * DEPTH + 4 * own + step;
        return column < given.pivots.cols ? given.pivots.points[pivot * given.pivots.cols + column] : 0;
    }
    if (index < job.point_chunks + job.known_chunks) {
        const int column = (index - job.point_chunks) * DEPTH + 4 * own + step;
        return column < given.done ? -given.known[pivot * given.done + column] : 0;
    }
    const int column = (job.all_chunks() - 1 - index) * DEPTH + step / 2 * 8 + 2 * own + step % 2;
    return column <= pivot ? given.inverse[pivot * given.pivots.count + column] : 0;
}

__global__ void pack(const __grid_constant__ extension job) {
    const int lane = threadIdx.x % HB_WARP;
    for (int64_t i = hb_thread_index(); i < (int64_t)job.all_chunks() * CHUNK_PAIRS; i += hb_thread_count()) {
        const int index = (int)(i / CHUNK_PAIRS), half = (int)(i / HB_WARP / OCTETS % 2);
        const int pivot = (int)(i / HB_WARP % OCTETS) * 8 + lane / 4;
        ((double2 *)job.chunks)[i] = {packed_value(job, index, pivot, lane % 4, 2 * half),
                                      packed_value(job, index, pivot, lane % 4, 2 * half + 1)};
    }
    const hb_svm_references &pivots = job.given.pivots;
    for (int64_t j = hb_thread_index() / HB_WARP; j < pivots.count; j += hb_thread_count() / HB_WARP) {
        double norm = 0;
#pragma unroll 8
        for (int64_t c = lane; c < pivots.cols; c += HB_WARP) {
            const double value = pivots.points[j * pivots.cols + c];
            norm += value * value;
        }
        norm = hb_lane_sum(norm);
        if (lane == 0) {
            job.pivot_norms[j] = norm;
        }
    }
}

#if __CUDA_ARCH__ >= 800

constexpr int STAGES = 3;

/* Copies run two chunks ahead of the arithmetic. */
struct chunk_queue {
    chunk *stages;
    const chunk *chunks;
    int count, fetched;

    __device__ __forceinline__ void fetch() {
        if (fetched < count) {
            const unsigned to = (unsigned)__cvta_generic_to_shared(stages + fetched % STAGES);
#pragma unroll
            for (int round = 0; round < CHUNK_PAIRS / THREADS; round++) {
                const unsigned offset = (round * THREADS + threadIdx.x) * sizeof(double2);
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + offset),
                             "l"((const char *)(chunks + fetched) + offset)
                             : "memory");
            }
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
        fetched++;
    }

    __device__ __forceinline__ const chunk &next() {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        fetch();
        return stages[fetched % STAGES];
    }
};

template <int USED>
__device__ __forceinline__ void multiply(double (&sums)[USED][4], const double2 (&a)[4], const chunk &b,
                                         int first_octet) {
#pragma unroll
    for (int e = 0; e < 2 * USED; e++) {
        const int half = e / USED, n = e % USED;
        if (n >= first_octet) {
            hb_multiply_add_twice(sums[n], a[2 * half], a[2 * half + 1],
                                  b.pairs[half][n][threadIdx.x % HB_WARP]);
        }
    }
}

template <typename T>
struct alignas(16) four {
    T values[4];
};

/* Four columns of a row. Those beyond its length hold anything. The loads take no branch, since the compiler
 * would then wait for them at once. */
template <bool ALIGNED, typename T>
__device__ __forceinline__ four<T> load(const T *row, int first, int length) {
    four<T> loaded = ALIGNED ? *(const four<T> *)(row + (first < length ? first : 0)) : four<T>{};
#pragma unroll
    for (int j = 0; !ALIGNED && j < 4; j++) {
        loaded.values[j] = __ldg(row + min(first + j, length - 1));
    }
    return loaded;
}

/* Adds the products of a lane's two rows. Returns its part of their squared norms. */
template <bool ALIGNED, int USED, typename T>
__device__ __forceinline__ double2 add_rows(double (&sums)[USED][4], chunk_queue &queue, const T *upper,
                                            const T *lower, int length) {
    const int own = threadIdx.x % 4 * 4;
    four<T> above = load<ALIGNED>(upper, own, length), below = load<ALIGNED>(lower, own, length);
    double2 norms = {0, 0};
#pragma unroll 1
    for (int first = 0; first < length; first += DEPTH) {
        const chunk &b = queue.next();
        double2 a[4];
#pragma unroll
        for (int j = 0; j < 4; j++) {
            const bool real = first + own + j < length;
            a[j] = {real ? above.values[j] : 0, real ? below.values[j] : 0};
            norms = {norms.x + a[j].x * a[j].x, norms.y + a[j].y * a[j].y};
        }
        above = load<ALIGNED>(upper, first + own + DEPTH, length);
        below = load<ALIGNED>(lower, first + own + DEPTH, length);
        multiply(sums, a, b, 0);
    }
    return norms;
}

template <int USED, typename T>
__device__ __forceinline__ double2 add_products(double (&sums)[USED][4], chunk_queue &queue, const T *matrix,
                                                int64_t stride, const int64_t (&rows)[2], int length) {
    const T *upper = matrix + rows[0] * stride, *lower = matrix + rows[1] * stride;
    if (length == 0) {
        return {0, 0};
    }
    return stride % 4 == 0 && (uintptr_t)matrix % alignof(four<T>) == 0
               ? add_rows<true>(sums, queue, upper, lower, length)
               : add_rows<false>(sums, queue, upper, lower, length);
}

__device__ __noinline__ double value_by_differences(const extension &job, int64_t row, int pivot) {
    const hb_svm_references &pivots = job.given.pivots;
    double distance = 0;
    for (int64_t c = 0; c < pivots.cols; c++) {
        const double difference =
            (double)job.points[row * pivots.cols + c] - pivots.points[pivot * pivots.cols + c];
        distance += difference * difference;
    }
    return exp(-pivots.kernel.gamma * distance);
}

/* Turns a lane's products with one octet into the kernel's values. */
__device__ __noinline__ four<double> apply_kernel(const extension &job, four<double> products, int first,
                                                  int64_t upper, int64_t lower, double2 norms) {
    const hb_svm_kernel kernel = job.given.pivots.kernel;
    const int last = (int)job.given.pivots.count - 1;
    four<double> found;
#pragma unroll
    for (int e = 0; e < 4; e++) {
        const double both = (e / 2 ? norms.y : norms.x) + job.pivot_norms[min(first + e % 2, last)];
        found.values[e] = hb_svm_quick_value(&kernel, products.values[e], both);
    }
#pragma unroll
    for (int e = 0; e < 4; e++) {
        if (first + e % 2 > last) {
            found.values[e] = 0;
        } else if (isnan(found.values[e])) {
            found.values[e] = value_by_differences(job, e / 2 ? lower : upper, first + e % 2);
        }
    }
    return found;
}

/* The inverse is triangular, so from the last columns to the first the product can replace its factor. */
template <int USED>
__device__ __forceinline__ void multiply_by_inverse(double (&sums)[USED][4], chunk_queue &queue) {
#pragma unroll
    for (int octet = USED - 2; octet >= 0; octet -= 2) {
        double2 a[4];
#pragma unroll
        for (int step = 0; step < 4; step++) {
            double *own = sums[octet + step / 2] + step % 2;
            a[step] = {own[0], own[2]};
            own[0] = own[2] = 0;
        }
        multiply(sums, a, queue.next(), octet);
    }
}

template <int USED>
__device__ __forceinline__ void keep_columns(const extension &job, const double (&sums)[USED][4],
                                             int64_t upper) {
    double totals[HB_EXTEND_SUM_COUNT] = {};
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int64_t row = upper + 8 * half;
        double explained = 0;
#pragma unroll
        for (int e = 0; e < 2 * USED; e++) {
            const int column = e / 2 * 8 + threadIdx.x % 4 * 2 + e % 2;
            const double value = sums[e / 2][2 * half + e % 2];
            explained += value * value;
            if (row < job.rows && column < job.given.pivots.count) {
                ((double *)job.fresh.data)[row * job.fresh.stride + column] = value;
            }
        }
        explained = hb_lane_sum<4>(explained);
        if (row < job.rows && threadIdx.x % 4 == 0) {
            hb_svm_update_residual(&job.given.pivots, 0, explained, job.residuals + row, totals);
        }
    }
    const double trace = hb_lane_sum(totals[HB_EXTEND_TRACE]);
    if (threadIdx.x % HB_WARP == 0) {
        atomicAdd(job.sums + HB_EXTEND_TRACE, trace);
    }
}

#endif

/* Rows beyond the tile repeat its last, and their results are dropped. The pivots fit in USED octets. */
template <int USED>
__global__ void __launch_bounds__(THREADS, 2) extend_rows(const __grid_constant__ extension job) {
#if __CUDA_ARCH__ >= 800
    __shared__ chunk stages[STAGES];
    const int pivots = (int)job.given.pivots.count, cols = (int)job.given.pivots.cols;
    const int64_t upper = hb_thread_index() / HB_WARP * WARP_ROWS + threadIdx.x % HB_WARP / 4;
    const int64_t rows[2] = {hb_min(upper, job.rows - 1), hb_min(upper + 8, job.rows - 1)};
    chunk_queue queue = {stages, job.chunks, job.all_chunks(), 0};
    for (int stage = 1; stage < STAGES; stage++) {
        queue.fetch();
    }
    double sums[USED][4] = {};
    double2 norms = add_products(sums, queue, job.points, cols, rows, cols);
    norms = {hb_lane_sum<4>(norms.x), hb_lane_sum<4>(norms.y)};
#pragma unroll
    for (int n = 0; n < USED; n++) {
        if (8 * n < pivots) {
            const four<double> found = apply_kernel(job, {{sums[n][0], sums[n][1], sums[n][2], sums[n][3]}},
                                                    8 * n + threadIdx.x % 4 * 2, rows[0], rows[1], norms);
#pragma unroll
            for (int e = 0; e < 4; e++) {
                sums[n][e] = found.values[e];
            }
        }
    }
    add_products(sums, queue, (const double *)job.known.data, job.known.stride, rows, (int)job.given.done);
    multiply_by_inverse(sums, queue);
    keep_columns(job, sums, upper);
#else
    (void)job;
#endif
}

} // namespace

int64_t hb_svm_fused_bytes(const hb_svm_extend_arguments *extend) {
    cudaFuncAttributes attributes;
    if (cudaFuncGetAttributes(&attributes, extend_rows<OCTETS>) != cudaSuccess ||
        attributes.ptxVersion < 80) {
        return 0;
    }
    return extension_of(*extend).all_chunks() * (int64_t)sizeof(chunk) +
           HB_SVM_CANDIDATES * (int64_t)sizeof(double);
}

void hb_svm_add_fused_columns(const hb_tile *tile, const hb_svm_extend_arguments &extend, void **scratch) {
    extension job = extension_of(extend);
    job.chunks = (chunk *)hb_take(scratch, job.all_chunks(), sizeof(chunk));
    job.pivot_norms = (double *)hb_take(scratch, HB_SVM_CANDIDATES, sizeof(double));
    job.rows = tile->rows;
    job.points = (const float *)tile->views[HB_EXTEND_POINTS].data;
    job.known = tile->views[HB_EXTEND_KNOWN];
    job.fresh = tile->views[HB_EXTEND_FRESH];
    job.residuals = (hb_svm_residual *)tile->views[HB_EXTEND_RESIDUALS].data;
    job.sums = (double *)tile->folds[HB_EXTEND_SUMS];
    pack<<<hb_grid(tile, (int64_t)job.all_chunks() * CHUNK_PAIRS), HB_BLOCK, 0, tile->cuda->stream>>>(job);
    void (*const kernels[])(extension) = {extend_rows<GROUP>, extend_rows<2 * GROUP>, extend_rows<3 * GROUP>,
                                          extend_rows<OCTETS>};
    kernels[job.octets / GROUP -
            1]<<<(unsigned)hb_divide_up(tile->rows, BLOCK_ROWS), THREADS, 0, tile->cuda->stream>>>(job);
}
