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

/* A column is recentred in three steps. The first two visit each class, and return terms to be summed. A
 * constant column's means are exact. */

HB_INLINE double hb_lda_class_total(const hb_lda_recentring *job, int64_t label, int64_t column) {
    const double *sums = job->sums + label * (job->cols + 1);
    return sums[job->cols] * job->centres[label * job->cols + column] + sums[column];
}

typedef struct {
    double between, excess; /* the diagonal entries of S_b and of D·Dᵀ */
} hb_lda_spread;

HB_INLINE void hb_lda_recentre_class(const hb_lda_recentring *job, int64_t label, int64_t column, double mean,
                                     hb_lda_spread *spread) {
    const int64_t cols = job->cols;
    double *sums = job->sums + label * (cols + 1);
    const double centre = job->centres[label * cols + column], size = sums[cols], root = sqrt(size);
    const double step = sums[column] / fmax(size, 1.0), offset = root * (centre - mean + step);
    job->centres[label * cols + column] = (float)(centre + step);
    job->offsets[label * cols + column] = offset;
    sums[column] = root * step;
    spread->between += offset * offset;
    spread->excess += root * step * root * step;
    if (column == 0) {
        job->sizes[label] = size;
    }
}

HB_INLINE void hb_lda_finish_column(const hb_lda_recentring *job, int64_t column, double mean,
                                    hb_lda_spread spread) {
    job->mean[column] = mean;
    if (job->within) {
        double *entry = job->within + column * (job->cols + 1);
        const double total = job->totals[column] = *entry - spread.excess + spread.between;
        job->summed[column] = *entry += job->ridge * (total > 0 ? total : 1);
        job->diagonal[column] = *entry - spread.excess;
    }
}

/* Turns a library's eigenvectors, which ascend, to descend. An item for each entry. */
typedef struct {
    int64_t order, count;
    const double *ascending, *eigenvalues;
    double *descending;
    bool scales; /* divides each by the root of its eigenvalue */
} hb_lda_reversal;

HB_INLINE void hb_lda_reverse_entry(const hb_lda_reversal *job, int64_t item) {
    const int64_t from = job->count - 1 - item / job->order;
    const double entry = job->ascending[from * job->order + item % job->order];
    job->descending[item] = job->scales ? entry / sqrt(job->eigenvalues[from]) : entry;
}

/* Lays the directions out for the answer. An eigenvector's sign is arbitrary, so each one's largest entry is
 * made positive. */
typedef struct {
    int64_t cols, components;
    const double *vectors, *summed;
    double *directions; /* row-major */
    double *lengths;    /* Σ summed·v², by which a direction magnifies errors in the scatter */
} hb_lda_finishing;

/* Along the directions V the pooled covariance is I / f, with f = rows − classes. With p = Vᵀ(x − mean), and
 * m the same of a class's mean, the class scores log(prior) − f·|p − m|²/2. Leaving out |p|², which all
 * classes share, that is linear in x. This turns the columns of Vᵀ·B into f·m. An item for each class. */
typedef struct {
    int64_t components;
    double rows, freedom;
    const double *sizes;
    double *centres, *biases;
} hb_lda_weighing;

/* Does every `step`th component, and returns their part of |m|². */
HB_INLINE double hb_lda_weigh_centre(const hb_lda_weighing *job, int64_t label, int first, int step) {
    double *centre = job->centres + label * job->components, length = 0;
    const double root = sqrt(fmax(job->sizes[label], 1.0));
    for (int64_t i = first; i < job->components; i += step) {
        const double projected = centre[i] / root;
        length += projected * projected;
        centre[i] = job->freedom * projected;
    }
    return length;
}

/* An empty class never wins. */
HB_INLINE void hb_lda_set_bias(const hb_lda_weighing *job, int64_t label, double length) {
    job->biases[label] = log(job->sizes[label] / job->rows) - job->freedom * length / 2;
}

/* A class scores weights·(x − mean) + bias. Ties go to the lower class. */
typedef struct {
    int64_t cols, classes;
    const double *mean, *weights, *biases;
    int shares; /* on CUDA: the blocks that share a row's classes */
} hb_lda_classifier;

/* Sets the classifier's shares, and the pass's scratch, for this rank's rows. */
void hb_lda_size_prediction(int64_t rows, hb_lda_classifier *classifier, hb_pass *pass);

void hb_lda_scatter_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_unpack_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_recentre_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_reverse_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_weigh_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_finish_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_predict_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_lda_scatter_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_recentre_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_reverse_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_weigh_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_finish_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_predict_on_cuda(const hb_tile *tile, const void *arguments);

/* The two ways in which CUDA adds a tile to the second fold. `squares` has the sum of each column's squared
 * deviations in the tile. */
hb_status hb_lda_add_products(const hb_tile *tile, const hb_lda_scattering *job);
hb_status hb_lda_add_by_residues(const hb_tile *tile, const hb_lda_scattering *scattering,
                                 const double *squares, void *scratch);

HB_END_C
