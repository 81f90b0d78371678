/* One machine's weighted sums of kernel values, in one kernel. A block takes a panel of the references, and
 * neighbouring blocks the same rows. */
#include "algos/svm/fused.cuh"

namespace {

struct summation {
    comparison compared;
    int panels, octets, point_chunks; /* the last two are of a panel */
    chunk *chunks;
    const double *weights;
    hb_view sums;
};

/* The panels are equally wide. */
summation summation_of(const hb_svm_references &references) {
    summation job = {};
    job.compared.references = references;
    job.panels = (int)hb_divide_up(references.count, HB_SVM_CANDIDATES);
    job.octets = (int)hb_round_up(hb_divide_up(references.count, 8 * job.panels), GROUP);
    job.point_chunks = (int)hb_divide_up(references.cols, DEPTH);
    return job;
}

__global__ void pack(const __grid_constant__ summation job) {
    pack_chunks(
        job.chunks, (int64_t)job.panels * job.point_chunks, [&](int index, int reference, int own, int step) {
            return entry_of(job.compared.references, index / job.point_chunks * job.octets * 8 + reference,
                            index % job.point_chunks * DEPTH + 4 * own + step);
        });
    find_norms(job.compared);
}

/* Rows beyond the tile repeat its last, and their sums are dropped. */
template <int USED>
__global__ void __launch_bounds__(THREADS, 2) sum_values(const __grid_constant__ summation job) {
#if __CUDA_ARCH__ >= 800
    __shared__ chunk stages[STAGES];
    const int panel = blockIdx.x % job.panels, first = panel * USED * 8;
    const int64_t last = job.compared.rows - 1, upper = (int64_t)(blockIdx.x / job.panels) * BLOCK_ROWS +
                                                        threadIdx.x / HB_WARP * WARP_ROWS +
                                                        threadIdx.x % HB_WARP / 4;
    const int64_t rows[2] = {hb_min(upper, last), hb_min(upper + 8, last)};
    chunk_queue queue = {stages, job.chunks + (int64_t)panel * job.point_chunks, job.point_chunks, 0};
    double values[USED][4] = {}, sums[2] = {};
    find_values(job.compared, first, rows, queue, values);
#pragma unroll
    for (int e = 0; e < 2 * USED; e++) {
        const int reference = first + e / 2 * 8 + threadIdx.x % 4 * 2 + e % 2;
        const double weight = job.weights[min(reference, (int)job.compared.references.count - 1)];
        sums[0] += weight * values[e / 2][e % 2];
        sums[1] += weight * values[e / 2][2 + e % 2];
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const double sum = hb_lane_sum<4>(sums[half]);
        if (threadIdx.x % 4 == 0 && upper + 8 * half <= last) {
            atomicAdd((double *)job.sums.data + rows[half] * job.sums.stride, sum);
        }
    }
#else
    (void)job;
#endif
}

} // namespace

int64_t hb_svm_fused_sum_bytes(const hb_svm_references *references) {
    if (!hb_has_ampere_code(sum_values<OCTETS>)) {
        return 0;
    }
    const summation job = summation_of(*references);
    return (int64_t)job.panels * job.point_chunks * (int64_t)sizeof(chunk) +
           references->count * (int64_t)sizeof(double);
}

void hb_svm_add_fused_sums(const hb_tile *tile, const hb_svm_decide_arguments &decide) {
    summation job = summation_of(decide.references);
    const int64_t chunks = (int64_t)job.panels * job.point_chunks;
    job.chunks = (chunk *)tile->scratch;
    job.compared = {decide.references, (double *)(job.chunks + chunks), tile->rows,
                    (const float *)tile->views[HB_DECIDE_POINTS].data};
    job.weights = decide.weights;
    job.sums = tile->views[HB_DECIDE_VALUES];
    pack<<<hb_grid(tile, chunks * CHUNK_PAIRS), HB_BLOCK, 0, tile->cuda->stream>>>(job);
    void (*const kernels[])(summation) = {sum_values<GROUP>, sum_values<2 * GROUP>, sum_values<3 * GROUP>,
                                          sum_values<OCTETS>};
    const unsigned blocks = (unsigned)(hb_divide_up(tile->rows, BLOCK_ROWS) * job.panels);
    kernels[job.octets / GROUP - 1]<<<blocks, THREADS, 0, tile->cuda->stream>>>(job);
}
