/* What LDA's passes and their kernels agree on. */
#pragma once

#include "variants/pass.h"

#include <math.h>

HB_BEGIN_C

enum { HB_LDA_POINTS, HB_LDA_LABELS };

/* The pass over the training rows works on deviations: each row less its class's centre, a point near the
 * class's mean. The first fold has, for each class, the sums of the deviations' columns and then its size.
 * The second, if there is one, is the lower triangle of the sum of the deviations' outer products. */
enum { HB_LDA_SUMS, HB_LDA_SCATTER };

typedef struct {
    int64_t cols, classes;
    const float *centres; /* classes × cols */
    bool by_residues;     /* on CUDA: see residues.cu */
    /* On the host: the threads that the pass leaves to the kernel. With 0, each thread has its own fold, in
     * LAPACK's rectangular full packed form, which halves it. */
    int threads;
} hb_lda_scattering;

/* A tile of at most so many rows, summed by residues, gives the exact scatter of deviations whose columns
 * have each moved by at most this share of their length. */
enum { HB_LDA_RESIDUE_ROWS = 1 << 15 };
#define HB_LDA_RESIDUE_ERROR 3.3e-10

/* Whether this GPU and this build can sum by residues, and the scratch that it takes. */
bool hb_lda_has_residues(void);
void hb_lda_size_residues(int64_t cols, hb_pass *pass);

typedef struct {
    int64_t cols;
    const double *packed;
    double *within;
} hb_lda_unpacking;

/* From the centres to the means. The scatter about the centres exceeds S_w by D·Dᵀ, where D has a column
 * √size·(class mean − centre) for each class. */
typedef struct {
    int64_t rows, cols, classes;
    double ridge;
    double *sums;    /* the first fold, which becomes D */
    double *within;  /* the second, whose diagonal gains the ridge; or NULL */
    float *centres;  /* become the floats nearest to the means */
    double *mean;    /* of all rows */
    double *offsets; /* B */
    double *sizes;
    double *summed, *diagonal; /* with the ridge: the diagonal as it was summed, and S_w's */
    double *totals;            /* the diagonal of S_w + S_b */
} hb_lda_recentring;

/* Item `cols` is the sizes. A constant column's means are exact. */
HB_INLINE void hb_lda_recentre_column(const hb_lda_recentring *job, int64_t column) {
    const int64_t cols = job->cols;
    double mean = 0, between = 0, excess = 0;
    if (column == cols) {
        for (int64_t label = 0; label < job->classes; label++) {
            job->sizes[label] = job->sums[label * (cols + 1) + cols];
        }
        return;
    }
    for (int64_t label = 0; label < job->classes; label++) {
        const double *sums = job->sums + label * (cols + 1);
        mean += sums[cols] * job->centres[label * cols + column] + sums[column];
    }
    job->mean[column] = mean /= (double)job->rows;
    for (int64_t label = 0; label < job->classes; label++) {
        double *sums = job->sums + label * (cols + 1);
        const double centre = job->centres[label * cols + column], root = sqrt(sums[cols]);
        const double step = sums[column] / fmax(sums[cols], 1.0), offset = root * (centre - mean + step);
        job->centres[label * cols + column] = (float)(centre + step);
        job->offsets[label * cols + column] = offset;
        sums[column] = root * step;
        between += offset * offset;
        excess += root * step * root * step;
    }
    if (job->within) {
        double *entry = job->within + column * (cols + 1);
        const double total = job->totals[column] = *entry - excess + between;
        job->summed[column] = *entry += job->ridge * (total > 0 ? total : 1);
        job->diagonal[column] = *entry - excess;
    }
}

/* Lays the directions out for the answer. An eigenvector's sign is arbitrary, so each one's largest entry is
 * made positive. */
typedef struct {
    int64_t cols, components;
    const double *vectors, *summed;
    double *directions; /* row-major */
    double *lengths;    /* Σ summed·v², by which a direction magnifies errors in the scatter */
} hb_lda_finishing;

/* A class scores weights·(x − mean) + bias. Ties go to the lower class. */
typedef struct {
    int64_t cols, classes;
    const double *mean, *weights, *biases;
} hb_lda_classifier;

int64_t hb_lda_predict_bytes_on_cuda(const hb_lda_classifier *classifier);

void hb_lda_scatter_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_unpack_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_recentre_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_finish_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_predict_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_lda_scatter_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_recentre_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_finish_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_predict_on_cuda(const hb_tile *tile, const void *arguments);

/* The two ways in which CUDA adds a tile to the second fold. `squares` has the sum of each column's squared
 * deviations in the tile. */
hb_status hb_lda_add_products(const hb_tile *tile, const hb_lda_scattering *job);
hb_status hb_lda_add_by_residues(const hb_tile *tile, const hb_lda_scattering *scattering,
                                 const double *squares, void *scratch);

HB_END_C
