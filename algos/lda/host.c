/* LDA's tile kernels for the host. */
#include "algos/lda/kernels.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <cblas.h>
#include <lapacke.h>

enum { STRIP_MULTIPLE = 16, BLOCK_MULTIPLE = 8, WIDEST_BLOCK = 512 };

typedef struct {
    const hb_lda_scattering *job;
    const hb_tile *tile;
    int64_t side; /* the blocks along an edge of the scatter */
} tile_work;

/* Sums some columns of the deviations, and leaves them in the scratch. */
HB_VECTORISED static void deviate_columns(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const tile_work *work = context;
    const hb_tile *tile = work->tile;
    const int64_t cols = work->job->cols;
    const int32_t *labels = tile->views[HB_LDA_LABELS].data;
    for (int64_t r = 0; r < tile->rows; r++) {
        const float *row = (const float *)tile->views[HB_LDA_POINTS].data + r * cols;
        const float *centre = work->job->centres + labels[r] * cols;
        double *sum = (double *)tile->folds[HB_LDA_SUMS] + labels[r] * (cols + 1);
        double *deviation = (double *)tile->scratch + r * cols;
#pragma omp simd
        for (int64_t c = begin; c < end; c++) {
            deviation[c] = (double)row[c] - centre[c];
            sum[c] += deviation[c];
        }
        if (end == cols) {
            sum[cols]++;
        }
    }
}

static int block_start(const tile_work *work, int64_t block) {
    return (int)hb_min(hb_round_up(work->job->cols * block / work->side, BLOCK_MULTIPLE), work->job->cols);
}

/* The blocks are numbered a diagonal at a time, so that those on the main one, with half the work, are last.
 */
static void add_block(void *context, int64_t block, int64_t end, int thread) {
    (void)end, (void)thread;
    const tile_work *work = context;
    int64_t distance = work->side - 1;
    for (; block >= work->side - distance; distance--) {
        block -= work->side - distance;
    }
    const int cols = (int)work->job->cols, rows = (int)work->tile->rows;
    const int top = block_start(work, block + distance),
              height = block_start(work, block + distance + 1) - top;
    const int left = block_start(work, block), width = block_start(work, block + 1) - left;
    const double *deviations = work->tile->scratch;
    double *corner = (double *)work->tile->folds[HB_LDA_SCATTER] + top + (int64_t)left * cols;
    if (distance) {
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, height, width, rows, 1, deviations + top, cols,
                    deviations + left, cols, 1, corner, cols);
    } else {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, width, rows, 1, deviations + left, cols, 1,
                    corner, cols);
    }
}

void hb_lda_scatter_on_host(const hb_tile *tile, const void *arguments) {
    const hb_lda_scattering *job = arguments;
    const int cols = (int)job->cols, threads = job->threads;
    tile_work work = {job, tile, 1};
    if (!threads) {
        deviate_columns(&work, 0, cols, 0);
        if (tile->folds[HB_LDA_SCATTER]) {
            LAPACKE_dsfrk_work(LAPACK_COL_MAJOR, 'N', 'L', 'N', cols, (int)tile->rows, 1, tile->scratch, cols,
                               1, tile->folds[HB_LDA_SCATTER]);
        }
        return;
    }
    if (threads > 1) { /* at least two blocks' work for each */
        work.side = hb_max((int64_t)ceil(2 * sqrt(threads)), hb_divide_up(cols, WIDEST_BLOCK));
    }
    hb_parallel_for(threads, cols, hb_round_up(hb_divide_up(cols, threads), STRIP_MULTIPLE), deviate_columns,
                    &work);
    hb_parallel_for(threads, work.side * (work.side + 1) / 2, 1, add_block, &work);
}

void hb_lda_unpack_on_host(const hb_tile *tile, const void *arguments) {
    (void)tile;
    const hb_lda_unpacking *job = arguments;
    LAPACKE_dtfttr_work(LAPACK_COL_MAJOR, 'N', 'L', (int)job->cols, job->packed, job->within, (int)job->cols);
}

void hb_lda_recentre_on_host(const hb_tile *tile, const void *arguments) {
    const hb_lda_recentring *job = arguments;
    for (int64_t column = tile->first; column < tile->first + tile->rows; column++) {
        double mean = 0;
        hb_lda_spread spread = {0, 0};
        for (int64_t label = 0; label < job->classes; label++) {
            mean += hb_lda_class_total(job, label, column);
        }
        mean /= (double)job->rows;
        for (int64_t label = 0; label < job->classes; label++) {
            hb_lda_recentre_class(job, label, column, mean, &spread);
        }
        hb_lda_finish_column(job, column, mean, spread);
    }
}

void hb_lda_reverse_on_host(const hb_tile *tile, const void *arguments) {
    for (int64_t item = tile->first; item < tile->first + tile->rows; item++) {
        hb_lda_reverse_entry(arguments, item);
    }
}

void hb_lda_weigh_on_host(const hb_tile *tile, const void *arguments) {
    for (int64_t label = tile->first; label < tile->first + tile->rows; label++) {
        hb_lda_set_bias(arguments, label, hb_lda_weigh_centre(arguments, label, 0, 1));
    }
}

void hb_lda_finish_on_host(const hb_tile *tile, const void *arguments) {
    const hb_lda_finishing *job = arguments;
    for (int64_t i = tile->first; i < tile->first + tile->rows; i++) {
        const double *vector = job->vectors + i * job->cols;
        double largest = 0, length = 0;
        for (int64_t c = 0; c < job->cols; c++) {
            largest = fabs(vector[c]) > fabs(largest) ? vector[c] : largest;
            length += job->summed[c] * vector[c] * vector[c];
        }
        for (int64_t c = 0; c < job->cols; c++) {
            job->directions[c * job->components + i] = largest < 0 ? -vector[c] : vector[c];
        }
        job->lengths[i] = length;
    }
}

HB_VECTORISED static void centre_rows(const float *rows, int64_t count, const hb_lda_classifier *classifier,
                                      double *centred) {
    const int64_t cols = classifier->cols;
    for (int64_t r = 0; r < count; r++) {
#pragma omp simd
        for (int64_t c = 0; c < cols; c++) {
            centred[r * cols + c] = rows[r * cols + c] - classifier->mean[c];
        }
    }
}

static int32_t best_class(const double *scores, const hb_lda_classifier *classifier) {
    int32_t best = 0;
    double highest = scores[0] + classifier->biases[0];
    for (int32_t label = 1; label < classifier->classes; label++) {
        const double score = scores[label] + classifier->biases[label];
        best = score > highest ? label : best;
        highest = score > highest ? score : highest;
    }
    return best;
}

void hb_lda_predict_on_host(const hb_tile *tile, const void *arguments) {
    const hb_lda_classifier *classifier = arguments;
    const int cols = (int)classifier->cols, classes = (int)classifier->classes;
    int32_t *labels = tile->views[HB_LDA_LABELS].data;
    void *scratch = tile->scratch;
    double *centred = hb_take(&scratch, tile->rows * cols, sizeof(double));
    double *scores = hb_take(&scratch, tile->rows * classes, sizeof(double));
    centre_rows(tile->views[HB_LDA_POINTS].data, tile->rows, classifier, centred);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, classes, (int)tile->rows, cols, 1,
                classifier->weights, cols, centred, cols, 0, scores, classes);
    for (int64_t r = 0; r < tile->rows; r++) {
        labels[r] = best_class(scores + r * classes, classifier);
    }
}
