/* A machine with m rows R of G, fewer than its columns, is the same problem on L, where L·Lᵀ = R·Rᵀ and L
 * is m × m. That makes its Newton matrix smaller. Both are kept whole, on every rank's device. */
#pragma once

#include "algos/svm/sweep.h"

HB_BEGIN_C

typedef struct {
    int64_t rank, order;    /* G's columns, and the most rows of any task */
    double *rows, *factors; /* R and L for each task, padded with zeros to `order` rows */
} hb_svm_compression;

/* One kernel copies each segment's rows to its place in its task's R, or from there in its L. */
typedef struct {
    bool to_matrices;
    double *matrices;
    int64_t order, width; /* a matrix's rows and columns. R is row-major, and L column-major. */
    int count;
    hb_svm_segment segments[HB_SVM_MOST_BATCH];
    int32_t places[HB_SVM_MOST_BATCH]; /* the rows that earlier ranks have */
} hb_svm_exchange;

HB_INLINE void hb_svm_exchange_entry(const hb_svm_exchange *exchange, const hb_tile *tile, int task,
                                     int64_t row, int64_t column) {
    double *own = (double *)tile->views[0].data + row * exchange->width + column;
    const int64_t place = exchange->places[task] + tile->first + row - exchange->segments[task].begin;
    const int64_t start = task * exchange->order * exchange->width;
    if (exchange->to_matrices) {
        exchange->matrices[start + place * exchange->width + column] = *own;
    } else {
        *own = column <= place ? exchange->matrices[start + column * exchange->order + place] : 0;
    }
}

/* Another raises the diagonals of the R·Rᵀ, so that repeated rows and padding have a Cholesky factor. */
HB_INLINE void hb_svm_lift_diagonal(const hb_svm_compression *compression, int64_t item) {
    double *entry = compression->factors + item * compression->order + item % compression->order;
    *entry = *entry * (1 + HB_SVM_NEGLIGIBLE) + 1e-200;
}

hb_status hb_svm_exchange_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_svm_lift_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
