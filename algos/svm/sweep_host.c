/* The host's tile kernels for the interior-point method. */
#include "algos/svm/sweep.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <cblas.h>

enum { MIXED_PIECE_ROWS = 1024 }; /* enough to repay adding their product to the float64 matrix */

static void merge_peaks(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        ((double *)into)[i] = fmax(((double *)into)[i], ((const double *)from)[i]);
    }
}

const hb_merge hb_svm_merge_peaks = {.size = sizeof(double), .merge = merge_peaks};

HB_VECTORISED static void add_weighted(double *restrict sums, const double *restrict g, int64_t rank,
                                       double first, double second) {
    for (int64_t j = 0; j < rank; j++) {
        sums[j] += first * g[j];
        sums[rank + j] += second * g[j];
    }
}

HB_VECTORISED static void scale(double *restrict to, const double *restrict g, int64_t rank, double factor) {
    for (int64_t j = 0; j < rank; j++) {
        to[j] = factor * g[j];
    }
}

/* Entries that float16 would lose too become 0, since their products would be slow subnormal numbers. */
HB_VECTORISED static void narrow(float *restrict to, const double *restrict g, int64_t rank, double factor) {
    for (int64_t j = 0; j < rank; j++) {
        const double value = factor * g[j];
        to[j] = (float)(value * (fabs(value) > 0x1p-25));
    }
}

HB_VECTORISED static void add_triangle(double *restrict matrix, int64_t stride, const float *restrict product,
                                       int64_t order, double factor) {
    for (int64_t j = 0; j < order; j++) {
        for (int64_t i = j; i < order; i++) {
            matrix[j * stride + i] += factor * product[j * order + i];
        }
    }
}

hb_svm_needs hb_svm_needs_on_host(const hb_svm_sweep *sweep) {
    const int64_t rank = sweep->rank, narrow_size = sweep->heavy > 0 ? sizeof(float) : 0;
    return (hb_svm_needs){HB_SCRATCH_PADDING + rank * rank * narrow_size,
                          rank * ((int64_t)sizeof(double) + narrow_size),
                          sweep->heavy > 0 ? MIXED_PIECE_ROWS : HB_HOST_TILE_ROWS};
}

/* A piece's rows of √W·G, on their way into HᵀWH. */
typedef struct {
    double *heavy;
    float *light, *product;
    int heavy_rows, light_rows;
    int64_t width; /* beyond which all are 0, as in a triangular factor */
} weighed_rows;

static void weigh_row(const hb_svm_sweep *sweep, const hb_svm_row *row, const double *g, double weight,
                      weighed_rows *piece) {
    const int64_t rank = sweep->rank;
    const double narrowing = hb_svm_narrowing(sweep->heavy, row, weight);
    if (narrowing > 0) {
        narrow(piece->light + piece->light_rows++ * rank, g, rank, narrowing);
    } else {
        scale(piece->heavy + piece->heavy_rows++ * rank, g, rank, sqrt(weight));
    }
    int64_t width = rank;
    while (width > piece->width && g[width - 1] == 0) {
        width--;
    }
    piece->width = width;
}

static void add_to_matrix(const hb_svm_sweep *sweep, const weighed_rows *piece, double *matrix) {
    const int rank = (int)sweep->rank, width = (int)piece->width;
    if (width && piece->heavy_rows) {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, width, piece->heavy_rows, 1, piece->heavy, rank,
                    1, matrix, rank + 1);
    }
    if (width && piece->light_rows) {
        cblas_ssyrk(CblasColMajor, CblasLower, CblasNoTrans, width, piece->light_rows, 1, piece->light, rank,
                    0, piece->product, width);
        add_triangle(matrix, rank + 1, piece->product, width, hb_svm_widening(sweep->heavy));
    }
}

/* Each row of G comes from memory once, and stays in the first-level cache for its other uses. */
static void sweep_piece(const hb_svm_sweep *sweep, const hb_tile *tile, int64_t segment, hb_svm_extent extent,
                        void *scratch) {
    const int64_t rank = sweep->rank;
    const bool weighs = sweep->stage == HB_SWEEP_WEIGH && rank;
    const hb_view *factor = &tile->views[HB_SWEEP_FACTOR];
    const double *direction = sweep->directions + segment * (rank + 1);
    hb_svm_row *rows = tile->views[HB_SWEEP_STATE].data;
    double *sums = (double *)tile->folds[HB_SWEEP_SUMS] + segment * hb_svm_sum_count(rank);
    weighed_rows piece = {.heavy = hb_take(&scratch, weighs ? extent.rows * rank : 0, sizeof(double))};
    piece.light = hb_take(&scratch, weighs && sweep->heavy > 0 ? extent.rows * rank : 0, sizeof(float));
    piece.product = scratch;
    hb_svm_terms total = {{0}, {0}};
    for (int64_t r = extent.first; r < extent.first + extent.rows; r++) {
        const double *g = rank ? (const double *)factor->data + r * factor->stride : NULL;
        const double product = cblas_ddot((int)rank, g, 1, direction, 1) + direction[rank];
        const hb_svm_terms terms = hb_svm_visit(sweep->stage, &sweep->segments[segment], &rows[r], product);
        hb_svm_add_terms(&total, &terms);
        add_weighted(sums, g, rank, terms.sums[0], terms.sums[1]);
        if (weighs) {
            weigh_row(sweep, &rows[r], g, terms.sums[0], &piece);
        }
    }
    hb_sum.merge(sums + 2 * rank, total.sums, HB_SVM_SUMS);
    merge_peaks((double *)tile->folds[HB_SWEEP_PEAKS] + segment * HB_SVM_PEAKS, total.peaks, HB_SVM_PEAKS);
    if (weighs) {
        add_to_matrix(sweep, &piece,
                      (double *)tile->folds[HB_SWEEP_MATRIX] + segment * (rank + 1) * (rank + 1));
    }
}

typedef struct {
    const hb_svm_sweep *sweep;
    const hb_tile *tile;
} sweep_job;

static void sweep_segments(void *context, int64_t begin, int64_t end, int thread) {
    const sweep_job *job = context;
    const hb_svm_needs needs = hb_svm_needs_on_host(job->sweep);
    const int64_t own_bytes = job->sweep->stage == HB_SWEEP_WEIGH ? hb_svm_thread_bytes(needs) : 0;
    for (int64_t segment = begin; segment < end; segment++) {
        const hb_svm_extent all = hb_svm_extent_in(job->tile, &job->sweep->segments[segment]);
        for (int64_t done = 0; done < all.rows; done += needs.tile_rows) {
            sweep_piece(job->sweep, job->tile, segment,
                        (hb_svm_extent){all.first + done, hb_min(needs.tile_rows, all.rows - done)},
                        (char *)job->tile->scratch + thread * own_bytes);
        }
    }
}

void hb_svm_sweep_on_host(const hb_tile *tile, const void *arguments) {
    sweep_job job = {arguments, tile};
    if (job.sweep->threads > 1) {
        hb_parallel_for(job.sweep->threads, job.sweep->count, 1, sweep_segments, &job);
    } else {
        sweep_segments(&job, 0, job.sweep->count, 0);
    }
}

void hb_svm_start_or_keep_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_sweep *sweep = arguments;
    for (const hb_svm_segment *segment = sweep->segments; segment < sweep->segments + sweep->count;
         segment++) {
        const hb_svm_extent extent = hb_svm_extent_in(tile, segment);
        for (int64_t r = extent.first; r < extent.first + extent.rows; r++) {
            hb_svm_start_or_keep(sweep, segment->positive_class, tile, r);
        }
    }
}

void hb_svm_border_on_host(const hb_tile *tile, const void *arguments) {
    for (int64_t column = tile->first; column < tile->first + tile->rows; column++) {
        hb_svm_border_column(arguments, column);
    }
}
