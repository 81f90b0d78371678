/* The matrix products of the three CUDA designs. All matrices are row-major. */
#pragma once

#include "algos/cuda_tools.cuh"
#include "algos/svm/svm.h"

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

/* matrix(i, j) += Σᵣ weights[r]·G(r, i)·G(r, j) for j ≥ i, with rows rank + 1 apart. Entries with j < i may
 * change too. */
struct hb_svm_gram {
    const double *g, *weights;
    int64_t rows, rank, stride;
    double *matrix;
};

/* `scratch` holds rows × rank for the cublas design. */
hb_status hb_svm_add_gram(const hb_tile *tile, hb_svm_design design, const hb_svm_gram &gram,
                          double *scratch);

/* Queues the tensor-core kernel, if this GPU and this build have it. */
hb_status hb_svm_try_tensor_gram(const hb_tile *tile, const hb_svm_gram &gram, bool *queued);
