/* The kernel matrix's factor, and what the steps that use it share. */
#pragma once

#include "algos/svm/columns.h"
#include "variants/exec.h"

/* K ≈ GGᵀ. */
typedef struct {
    hb_rows *rows; /* G, row-major, in the first `rank` of its columns */
    int64_t rank, capacity;
    hb_rows *residuals; /* of hb_svm_residual */
    double residual_trace, kernel_trace;
    double typical_diagonal; /* the geometric mean of K(x, x) */
    double largest_diagonal;
    /* In host memory, on every rank: */
    int64_t *pivots;
    int64_t blocks, *block_sizes; /* the pivots that each pass added */
    int64_t inverse_values;
    double *inverses; /* each block's, one after another; see hb_svm_extend_arguments */
    double *centre;   /* in place of all those, with basis=features */
} hb_svm_factor;

hb_status hb_svm_factorise(hb_exec *exec, const hb_problem *shard, hb_rows *points, hb_svm_factor *factor);

/* The same with basis=features. */
hb_status hb_svm_centre_rows(hb_exec *exec, const hb_problem *shard, hb_rows *points, hb_svm_factor *factor);

/* Every rank repeats the small host steps. Unlike processors round them differently, so rank 0's result
 * holds. */
static inline void hb_svm_agree(const hb_exec *exec, void *result, int64_t bytes) {
    hb_comm_broadcast(&hb_exec_options_of(exec)->comm, result, bytes, 0);
}

static inline hb_svm_references hb_svm_references_of(const hb_problem *problem, const float *points,
                                                     int64_t count) {
    return (hb_svm_references){.kernel = hb_svm_kernel_of(problem),
                               .design = (hb_svm_design)problem->params.values[HB_SVM_DESIGN],
                               .points = points,
                               .count = count,
                               .panel = HB_SVM_CANDIDATES,
                               .cols = hb_dense_cols(&problem->train)};
}

/* Turns fetched sparse rows into references' index. */
static inline hb_status hb_svm_index(hb_exec *exec, hb_matrix *rows, bool for_kernels,
                                     hb_sparse_index *index) {
    const hb_index_design design = {
        .panel_rows = HB_SVM_CANDIDATES, .head_share = 8, .for_kernels = for_kernels};
    HB_TRY(hb_sparse_index_build(exec, rows, design, index));
    hb_sparse_free(exec, rows);
    return HB_OK;
}

/* Rows in a tile whose scratch is a float64 copy of it: on CUDA, about 256 MiB's worth. */
static inline int64_t hb_svm_copied_rows(const hb_exec *exec, int64_t bytes_per_row) {
    return hb_on_cuda(exec) ? hb_round_up((256 << 20) / bytes_per_row + 1, 128) : HB_HOST_TILE_ROWS;
}

/* A pass with no operands yet. It completes the arguments for the kernel that it chooses. */
hb_pass hb_svm_deciding_pass(hb_exec *exec, hb_svm_decide_arguments *arguments);

/* Queues the kernel's values among dense references, into a square in device memory. */
hb_status hb_svm_compare_mutually(hb_exec *exec, hb_svm_references references, double *square);
