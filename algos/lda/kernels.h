/* What LDA's passes and their kernels agree on. */
#pragma once

#include "variants/pass.h"

HB_BEGIN_C

enum { HB_LDA_POINTS, HB_LDA_LABELS };

/* Kernels centre a tile into float64 scratch for the BLAS. On CUDA it takes at most this much. */
enum { HB_LDA_CUDA_TILE_BYTES = 512 << 20 };

/* The fewest rows that are worth a product of their own, when a tile's scatter is split. */
enum { HB_LDA_SPLIT_ROWS = 256 };

typedef struct {
    int64_t cols, classes;
    const double *means;   /* scatter: a column for each class; predict: the mean of all rows */
    int splits;            /* scatter on CUDA: the partial matrices that the scratch has room for */
    int threads;           /* scatter on the host: more than 1 if the pass leaves them to the kernel */
    const double *weights; /* predict: a class scores weights·(x − mean) + bias */
    const double *biases;
} hb_lda_arguments;

typedef struct {
    int64_t cols;
    const double *packed;
    double *within;
} hb_lda_unpacking;

/* Ties go to the lower class. */
HB_INLINE int32_t hb_lda_best_class(const double *scores, int64_t stride, const double *biases, int classes) {
    int32_t best = 0;
    double highest = scores[0] + biases[0];
    for (int32_t label = 1; label < classes; label++) {
        const double score = scores[label * stride] + biases[label];
        best = score > highest ? label : best;
        highest = score > highest ? score : highest;
    }
    return best;
}

/* `sum` folds for each class the sums of its columns, then its size. `scatter` folds S_w's lower triangle:
 * on the host in LAPACK's rectangular full packed form, which halves each thread's copy. */
void hb_lda_sum_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_scatter_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_unpack_on_host(const hb_tile *tile, const void *arguments);
void hb_lda_predict_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_lda_sum_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_scatter_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_lda_predict_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
