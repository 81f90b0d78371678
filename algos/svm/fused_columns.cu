/* A block of the factor's columns in one kernel.
 *
 * A warp keeps 16 rows of the new columns in registers through three products: of the rows with the pivots,
 * which it turns into the kernel's values; of G with the pivots' rows of G; and of what remains with the
 * inverse. All three take their chunks from one run. */
#include "algos/svm/fused.cuh"

namespace {

struct extension {
    hb_svm_extend_arguments given;
    int octets, point_chunks, known_chunks;
    chunk *chunks;
    comparison compared;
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
        return entry_of(given.pivots, pivot, index * DEPTH + 4 * own + step);
    }
    if (index < job.point_chunks + job.known_chunks) {
        const int column = (index - job.point_chunks) * DEPTH + 4 * own + step;
        return column < given.done ? -given.known[pivot * given.done + column] : 0;
    }
    const int column = (job.all_chunks() - 1 - index) * DEPTH + step / 2 * 8 + 2 * own + step % 2;
    return column <= pivot ? given.inverse[pivot * given.pivots.count + column] : 0;
}

__global__ void pack(const __grid_constant__ extension job) {
    pack_chunks(job.chunks, job.all_chunks(), [&](int index, int pivot, int own, int step) {
        return packed_value(job, index, pivot, own, step);
    });
    find_norms(job.compared);
}

#if __CUDA_ARCH__ >= 800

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
            if (row < job.compared.rows && column < job.given.pivots.count) {
                ((double *)job.fresh.data)[row * job.fresh.stride + column] = value;
            }
        }
        explained = hb_lane_sum<4>(explained);
        if (row < job.compared.rows && threadIdx.x % 4 == 0) {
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
    const int64_t upper = hb_thread_index() / HB_WARP * WARP_ROWS + threadIdx.x % HB_WARP / 4;
    const int64_t rows[2] = {hb_min(upper, job.compared.rows - 1), hb_min(upper + 8, job.compared.rows - 1)};
    chunk_queue queue = {stages, job.chunks, job.all_chunks(), 0};
    double sums[USED][4] = {};
    find_values(job.compared, 0, rows, queue, sums);
    add_products(sums, queue, (const double *)job.known.data, job.known.stride, rows, (int)job.given.done);
    multiply_by_inverse(sums, queue);
    keep_columns(job, sums, upper);
#else
    (void)job;
#endif
}

} // namespace

int64_t hb_svm_fused_bytes(const hb_svm_extend_arguments *extend) {
    if (!hb_has_ampere_code(extend_rows<OCTETS>)) {
        return 0;
    }
    return extension_of(*extend).all_chunks() * (int64_t)sizeof(chunk) +
           HB_SVM_CANDIDATES * (int64_t)sizeof(double);
}

void hb_svm_add_fused_columns(const hb_tile *tile, const hb_svm_extend_arguments &extend, void **scratch) {
    extension job = extension_of(extend);
    job.chunks = (chunk *)hb_take(scratch, job.all_chunks(), sizeof(chunk));
    job.compared = {extend.pivots, (double *)hb_take(scratch, HB_SVM_CANDIDATES, sizeof(double)), tile->rows,
                    (const float *)tile->views[HB_EXTEND_POINTS].data};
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
