/* The matrix products of the three CUDA designs. All matrices are row-major. */
#pragma once

#include "algos/cuda_tools.cuh"
#include "algos/svm/sweep.h"

#include <cuda_fp16.h>

/* Entry (i, k) is data[i·outer + k·inner]. One of the two strides is 1. */
struct hb_svm_strided {
    const double *data;
    int64_t outer, inner;
};

/* C(i, j) = alpha·Σₖ A(i, k)·B(j, k) + beta·C(i, j). A's inner stride is 1. A beta of 0 does not read C. */
struct hb_svm_product {
    int64_t rows, cols, depth;
    hb_svm_strided a, b;
    double *c;
    int64_t c_stride;
    double alpha, beta;
};

hb_status hb_svm_multiply(const hb_tile *tile, hb_svm_design design, const hb_svm_product &product);

/* Does an extend pass's part but for the leaders, in one kernel. Takes hb_svm_fused_bytes of the scratch. */
void hb_svm_add_fused_columns(const hb_tile *tile, const hb_svm_extend_arguments &extend, void **scratch);

/* Adds a fused decide pass's terms to its values. */
void hb_svm_add_fused_sums(const hb_tile *tile, const hb_svm_decide_arguments &decide);

/* Each segment's rows in a tile. The fused sweep, and the narrowed copy, number them with each segment padded
 * to a multiple of `unit`. */
struct hb_svm_parts {
    int count, longest, unit;
    int first[HB_SVM_MOST_BATCH], rows[HB_SVM_MOST_BATCH];
    int units[HB_SVM_MOST_BATCH + 1]; /* before each segment */
};

/* For each segment, matrix(i, j) += Σᵣ weights[r]·G(r, i)·G(r, j) for j ≥ i, with rows rank + 1 apart.
 * Entries with j < i may change too. */
struct hb_svm_gram {
    const double *g, *weights;
    int64_t rank, stride;
    double *matrices;
    hb_svm_parts parts;
    /* To sum only some rows: how many of each segment's, and which. A list lies at its segment's first row,
     * and counts from there. */
    const int *listed, *lists;
};

/* Takes no lists. `scratch` holds rows × rank for the cublas design. */
hb_status hb_svm_add_gram(const hb_tile *tile, hb_svm_design design, const hb_svm_gram &gram,
                          double *scratch);

/* Only where hb_svm_has_tensor_gram. */
hb_status hb_svm_add_tensor_gram(const hb_tile *tile, const hb_svm_gram &gram);

/* The narrowed rows of a mixed sweep are multiplied a unit at a time, since float32 sums of more would lose
 * their digits. */
constexpr int HB_SVM_MOST_UNIT = 8192;
constexpr int HB_SVM_NARROW_MULTIPLE = 64; /* of a narrowed row's length, and of a unit */

/* Adds `factor` times the narrowed rows' products. `scratch` holds a square of floats for each unit. */
hb_status hb_svm_add_narrow_gram(const hb_tile *tile, const hb_svm_gram &gram, const __half *narrow,
                                 double factor, float *scratch);
