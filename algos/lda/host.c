/* LDA's tile kernels for the host. */
#include "algos/lda/kernels.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <cblas.h>
#include <lapacke.h>

enum { CENTRING_GRAIN = 32 };

HB_VECTORISED void hb_lda_sum_on_host(const hb_tile *tile, const void *arguments) {
    const int64_t cols = ((const hb_lda_arguments *)arguments)->cols;
    const float *rows = tile->views[HB_LDA_POINTS].data;
    const int32_t *labels = tile->views[HB_LDA_LABELS].data;
    for (int64_t r = 0; r < tile->rows; r++) {
        double *sum = (double *)tile->folds[0] + labels[r] * (cols + 1);
#pragma omp simd
        for (int64_t c = 0; c < cols; c++) {
            sum[c] += rows[r * cols + c];
        }
        sum[cols]++;
    }
}

typedef struct {
    const float *rows;
    const int32_t *labels; /* NULL takes the first mean for every row */
    const double *means;
    int64_t cols;
    double *centred;
} centring;

HB_VECTORISED static void centre_rows(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const centring job = *(const centring *)context;
    for (int64_t r = begin; r < end; r++) {
        const double *mean = job.means + (job.labels ? job.labels[r] * job.cols : 0);
#pragma omp simd
        for (int64_t c = 0; c < job.cols; c++) {
            job.centred[r * job.cols + c] = job.rows[r * job.cols + c] - mean[c];
        }
    }
}

void hb_lda_scatter_on_host(const hb_tile *tile, const void *arguments) {
    const hb_lda_arguments *scatter = arguments;
    const int cols = (int)scatter->cols;
    centring job = {tile->views[HB_LDA_POINTS].data, tile->views[HB_LDA_LABELS].data, scatter->means, cols,
                    tile->scratch};
    if (scatter->threads > 1) {
        hb_parallel_for(scatter->threads, tile->rows, CENTRING_GRAIN, centre_rows, &job);
    } else {
        centre_rows(&job, 0, tile->rows, 0);
    }
    LAPACKE_dsfrk_work(LAPACK_COL_MAJOR, 'N', 'L', 'N', cols, (int)tile->rows, 1, job.centred, cols, 1,
                       tile->folds[0]);
}

void hb_lda_unpack_on_host(const hb_tile *tile, const void *arguments) {
    (void)tile;
    const hb_lda_unpacking *job = arguments;
    LAPACKE_dtfttr_work(LAPACK_COL_MAJOR, 'N', 'L', (int)job->cols, job->packed, job->within, (int)job->cols);
}

void hb_lda_predict_on_host(const hb_tile *tile, const void *arguments) {
    const hb_lda_arguments *predict = arguments;
    const int cols = (int)predict->cols, classes = (int)predict->classes;
    int32_t *labels = tile->views[HB_LDA_LABELS].data;
    void *scratch = tile->scratch;
    double *centred = hb_take(&scratch, tile->rows * cols, sizeof(double));
    double *scores = hb_take(&scratch, tile->rows * classes, sizeof(double));
    centre_rows(&(centring){tile->views[HB_LDA_POINTS].data, NULL, predict->means, cols, centred}, 0,
                tile->rows, 0);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, classes, (int)tile->rows, cols, 1, predict->weights,
                cols, centred, cols, 0, scores, classes);
    for (int64_t r = 0; r < tile->rows; r++) {
        labels[r] = hb_lda_best_class(scores + r * classes, 1, predict->biases, classes);
    }
}
