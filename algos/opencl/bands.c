#include "algos/opencl/bands.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Kernels count rows and columns in ints, with room to round up. */
enum { MOST_ROWS = 2000000000, MOST_COLS = 100000000 };

/* Values stay below 2^46, so that a sum of 2^31 squared differences stays below 2^125. */
enum { SCALED_EXPONENT = 46 };

enum { STAGING_VALUES = 4 << 20, GRAIN_VALUES = 64 << 10 };

typedef struct {
    const hb_matrix *matrix;
    float *largest; /* for each thread */
    double scale;
    int64_t first_row;
    float *staging;
} packing;

HB_VECTORISED static void measure_values(void *context, int64_t begin, int64_t end, int thread) {
    const packing *job = context;
    const float *values = job->matrix->values;
    float largest = job->largest[thread];
#pragma omp simd reduction(max : largest)
    for (int64_t i = begin; i < end; i++) {
        largest = fabsf(values[i]) > largest ? fabsf(values[i]) : largest;
    }
    job->largest[thread] = largest;
}

static hb_status find_scale(hb_exec *exec, const hb_matrix *matrices, int count, double *scale) {
    const int threads = hb_exec_options_of(exec)->threads;
    packing job = {0};
    HB_TRY(HB_HOST_NEW(exec, job.largest, threads));
    memset(job.largest, 0, (size_t)threads * sizeof *job.largest);
    for (job.matrix = matrices; job.matrix < matrices + count; job.matrix++) {
        hb_parallel_for(threads, job.matrix->rows * job.matrix->cols, GRAIN_VALUES, measure_values, &job);
    }
    float largest = 0;
    for (int thread = 0; thread < threads; thread++) {
        largest = fmaxf(largest, job.largest[thread]);
    }
    int exponent;
    frexpf(largest, &exponent);
    *scale = ldexp(1, SCALED_EXPONENT - exponent);
    return HB_OK;
}

/* The last row fills the lanes after it. */
static void pack_bands(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const packing *job = context;
    const int64_t cols = job->matrix->cols;
    for (int64_t row = begin * HB_LANES; row < end * HB_LANES; row++) {
        const float *from = job->matrix->values + hb_min(job->first_row + row, job->matrix->rows - 1) * cols;
        float *to = job->staging + hb_band_place(row, 0, cols);
        for (int64_t c = 0; c < cols; c++) {
            to[c * HB_LANES] = (float)(from[c] * job->scale);
        }
    }
}

static hb_status upload(hb_exec *exec, const hb_matrix *matrix, double scale, hb_opencl_buffer **buffer) {
    const int64_t band_values = HB_LANES * matrix->cols, band_bytes = band_values * (int64_t)sizeof(float);
    const int64_t bands = hb_divide_up(matrix->rows, HB_LANES);
    const int64_t piece = hb_min(bands, hb_divide_up(STAGING_VALUES, band_values));
    packing job = {.matrix = matrix, .scale = scale};
    hb_phase(exec, HB_UPLOAD);
    HB_TRY(hb_opencl_alloc(exec, bands * band_values, sizeof(float), buffer));
    HB_TRY(hb_opencl_host_alloc(exec, piece * band_values, sizeof(float), &job.staging));
    for (int64_t first = 0; first < bands; first += piece) {
        const int64_t count = hb_min(piece, bands - first);
        hb_phase(exec, "pack");
        job.first_row = first * HB_LANES;
        hb_parallel_for(hb_exec_options_of(exec)->threads, count, hb_divide_up(GRAIN_VALUES, band_values),
                        pack_bands, &job);
        hb_phase(exec, HB_UPLOAD);
        HB_TRY(hb_opencl_write(exec, *buffer, first * band_bytes, job.staging, count * band_bytes));
    }
    hb_free(exec, job.staging);
    return HB_OK;
}

hb_status hb_upload_bands(hb_exec *exec, const hb_matrix *matrices, int count, hb_opencl_buffer **buffers,
                          double *scale) {
    for (int i = 0; i < count; i++) {
        if (matrices[i].rows > MOST_ROWS || matrices[i].cols > MOST_COLS) {
            return HB_FAIL(HB_BAD_INPUT,
                           "the data has %" PRId64 " rows of %" PRId64
                           " columns, but the OpenCL kernels take at most %d rows and %d columns",
                           matrices[i].rows, matrices[i].cols, MOST_ROWS, MOST_COLS);
        }
    }
    hb_phase(exec, "pack");
    HB_TRY(find_scale(exec, matrices, count, scale));
    for (int i = 0; i < count; i++) {
        HB_TRY(upload(exec, &matrices[i], *scale, &buffers[i]));
    }
    return HB_OK;
}
