/* The steps of a run, and the model that they hand on. Every rank holds all of it. */
#pragma once

#include "algos/lda/lda.h"
#include "variants/dense.h"
#include "variants/exec.h"

typedef struct {
    int64_t rows, cols, classes, components;
    double ridge;
    uint64_t seed;

    /* A first pass about sampled centres, or by residues, may give a less accurate S_w than float64 allows.
     * If that could show in the answer, a second pass sums it again: about the means, and in float64. */
    int passes;    /* over the training rows */
    double error;  /* of S_w's entries, relative to the diagonal as it was summed; 0 if as small as can be */
    bool doubtful; /* another pass is needed */

    /* On the host. */
    double *sizes;       /* of the classes; some may be empty */
    double *eigenvalues; /* descending */

    /* On the device. */
    float *centres; /* classes × cols; see kernels.h */
    double *mean, *device_sizes;
    double *summary;  /* starts with the scatter's diagonal as it was summed */
    hb_dense within;  /* S_w, then its factor L */
    hb_dense offsets; /* B, with S_b = B·Bᵀ: a column √size·(class mean − mean) for each class */
    hb_dense reduced; /* C = L⁻¹·B; C·Cᵀ has the eigenvalues sought */
    hb_dense vectors; /* the leading eigenvectors of C·Cᵀ, then the directions */
    double *directions, *lengths; /* see hb_lda_finishing */
} hb_lda_model;

static inline hb_status hb_lda_new_matrix(hb_exec *exec, int64_t rows, int64_t cols, hb_dense *matrix) {
    *matrix = hb_dense_of(NULL, rows, cols);
    return HB_DEVICE_NEW(exec, matrix->data, rows * cols);
}

/* These two move a packed matrix. */
static inline hb_status hb_lda_upload(hb_exec *exec, hb_dense to, const double *from) {
    return hb_upload(exec, to.data, from, to.rows * to.cols * (int64_t)sizeof *from);
}

static inline hb_status hb_lda_download(hb_exec *exec, double *to, hb_dense from) {
    return hb_download(exec, to, from.data, from.rows * from.cols * (int64_t)sizeof *to);
}

/* Declares a step's operations, and the float64 values that it moves. */
static inline void hb_lda_work(hb_exec *exec, double operations, double values) {
    hb_work(exec, HB_ARITHMETIC_FLOAT64, operations, values * sizeof(double));
}

/* centres.c */
hb_status hb_lda_sample_centres(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_model *model);

/* scatter.c. Either pass leaves the centres at the means. */
hb_status hb_lda_open_model(hb_exec *exec, hb_lda_model *model);
hb_status hb_lda_find_centres(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_model *model);
hb_status hb_lda_scatter(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_model *model);
hb_status hb_lda_cholesky(hb_exec *exec, hb_lda_model *model);

/* eigen.c: finds the eigenvalues and directions. A solver that gives up says why in the answer. */
hb_status hb_lda_solve(hb_exec *exec, hb_lda_method method, hb_lda_model *model, hb_answer *answer);

/* predict.c: creates `labels`, and overwrites the model's `reduced`. */
hb_status hb_lda_predict(hb_exec *exec, const hb_lda_model *model, hb_rows *queries, hb_rows **labels);
