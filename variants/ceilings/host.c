#include "core/arena.h"
#include "core/random.h"
#include "variants/ceilings/ceilings.h"
#include "variants/ceilings/peak.h"
#include "variants/devices/device.h"
#include "variants/vectors.h"

#include <cblas.h>

enum { LARGEST_ORDER = 4096, CELLS = LARGEST_ORDER * LARGEST_ORDER };
enum { STREAM_BYTES = 1 << 30, STREAM_BLOCK = 1 << 17 }; /* beyond the largest caches */

typedef struct {
    int threads;
    double *doubles; /* a factor, then room for its square */
    float *floats;
    uint64_t *stream;
    volatile uint64_t sum; /* keeps the reads from being optimised away */
} workspace;

static hb_status multiply_doubles(void *context, int64_t order) {
    double *a = ((workspace *)context)->doubles;
    const int n = (int)order;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, a, n, a, n, 0, a + CELLS, n);
    return HB_OK;
}

static hb_status multiply_floats(void *context, int64_t order) {
    float *a = ((workspace *)context)->floats;
    const int n = (int)order;
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, a, n, a, n, 0, a + CELLS, n);
    return HB_OK;
}

/* Reading four places at once keeps more cache lines on their way than one core's prefetcher would. */
HB_VECTORISED static uint64_t sum_block(const uint64_t *words) {
    enum { QUARTER = STREAM_BLOCK / 4 };
    uint64_t sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < QUARTER; i++) {
        sum += words[i] + words[i + QUARTER] + words[i + 2 * QUARTER] + words[i + 3 * QUARTER];
    }
    return sum;
}

static hb_status read_stream(void *context, int64_t bytes) {
    workspace *work = context;
    uint64_t sum = 0;
#pragma omp parallel for num_threads(work->threads) schedule(static) reduction(+ : sum)
    for (int64_t first = 0; first < bytes / 8; first += STREAM_BLOCK) {
        sum += sum_block(work->stream + first);
    }
    work->sum = sum;
    return HB_OK;
}

static hb_status measure_memory(workspace *work, double *rate) {
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, work->stream, STREAM_BYTES / 8));
    /* Each thread writes what it will read, which puts those pages on its own NUMA node. */
#pragma omp parallel for num_threads(work->threads) schedule(static)
    for (int64_t i = 0; i < STREAM_BYTES / 8; i++) {
        work->stream[i] = (uint64_t)i;
    }
    return hb_peak_rate(read_stream, work, STREAM_BYTES, rate);
}

hb_status hb_host_ceilings_measure(int threads, hb_host_ceilings *ceilings) {
    HB_SCOPED_ARENA(scratch);
    workspace work = {.threads = threads};
    HB_TRY(measure_memory(&work, &ceilings->memory));
    HB_TRY(HB_NEW(&scratch, work.doubles, 2 * CELLS));
    HB_TRY(HB_NEW(&scratch, work.floats, 2 * CELLS));
#pragma omp parallel for num_threads(threads)
    for (int64_t i = 0; i < CELLS; i++) {
        work.doubles[i] = hb_random_uniform(hb_random_draw(0, HB_RANDOM_DATA, 0, (uint64_t)i), 0) - 0.5;
        work.floats[i] = (float)work.doubles[i];
    }
    hb_use_threads(threads);
    HB_TRY(hb_peak_product_rate(multiply_doubles, &work, LARGEST_ORDER, &ceilings->float64));
    return hb_peak_product_rate(multiply_floats, &work, LARGEST_ORDER, &ceilings->float32);
}

#if !HB_HAVE_CUDA
hb_status hb_gpu_ceilings_measure(int gpu, hb_gpu_ceilings *ceilings) {
    (void)gpu, (void)ceilings;
    return HB_FAIL(HB_UNAVAILABLE, "this build has no CUDA");
}
#endif
