/* The three ways to the leading eigenpairs of C·Cᵀ. */
#include "algos/lda/kernels.h"
#include "algos/lda/reduction.h"
#include "algos/lda/steps.h"
#include "variants/threads.h"

#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_HOST_ORDER = 64 }; /* of an eigenproblem that one core solves sooner than a GPU */

/* What an error in S_w may do to the answer, before a second pass is made. The check allows as much. */
static const double tolerated_error = 1e-7;

/* The vectors C·w/√λ are orthonormal to rounding error times the ratio of the eigenvalues, which this limits.
 */
static const double harmless_ratio = 1e4;

static void give_up(hb_answer *answer, const char *solver) {
    snprintf(answer->unconverged, sizeof answer->unconverged, "%s did not converge", solver);
}

/* A new matrix, F·Fᵀ. */
static hb_status square_of(hb_exec *exec, hb_dense factor, hb_dense *square) {
    const int64_t order = factor.transposed ? factor.cols : factor.rows;
    const double values = (double)factor.rows * (double)factor.cols;
    hb_lda_work(exec, values * (double)order, values + (double)order * (double)order / 2);
    HB_TRY(hb_lda_new_matrix(exec, order, order, square));
    return hb_syrk(exec, 1, factor, 0, *square);
}

/* Freeing takes time, so it is left to the end of the run unless the room may be needed again. */
static void release_for_next_pass(hb_exec *exec, const hb_lda_model *model, hb_dense square) {
    hb_free(exec, model->error > 0 ? square.data : NULL);
}

static hb_status note_failure(hb_exec *exec, const int32_t *failure, const char *solver, hb_answer *answer) {
    int32_t failed;
    HB_TRY(hb_download(exec, &failed, failure, sizeof failed));
    if (failed) {
        give_up(answer, solver);
    }
    return HB_OK;
}

static hb_status by_hessenberg(hb_exec *exec, hb_lda_model *model, hb_answer *answer) {
    const int64_t order = model->cols, count = model->components;
    hb_dense a;
    HB_TRY(square_of(exec, model->reduced, &a));

    hb_phase(exec, "reduction");
    hb_reduction reduction;
    HB_TRY(hb_reduce(exec, a, &reduction));

    hb_phase(exec, "qr"); /* its work depends on how soon the matrix splits, so it declares none */
    double *work, *vectors;
    HB_TRY(HB_HOST_NEW(exec, work, HB_TRIDIAGONAL_WORK * order));
    const double norm = hb_tridiagonal_normalise(&reduction.form);
    const bool found = hb_tridiagonal_values(&reduction.form, model->eigenvalues, work);

    hb_phase(exec, "inverse-iteration");
    hb_tridiagonal block = reduction.form;
    block.order = found ? hb_tridiagonal_leading_block(&block, model->eigenvalues[count - 1]) : order;
    const int64_t values = block.order * count;
    hb_lda_work(exec, 30 * (double)values, (double)values);
    HB_TRY(HB_HOST_NEW(exec, vectors, values));
    if (!found || !hb_tridiagonal_vectors(&block, model->eigenvalues, count, model->seed, vectors, work)) {
        give_up(answer, found ? "inverse iteration" : "the QR iteration");
        memset(vectors, 0, (size_t)values * sizeof *vectors);
    }
    for (int64_t i = 0; i < count; i++) {
        model->eigenvalues[i] *= norm;
    }

    hb_phase(exec, "back-transformation");
    const hb_dense packed = hb_dense_of(model->directions, block.order, count); /* idle until the end */
    HB_TRY(hb_lda_upload(exec, packed, vectors));
    hb_device_fill(exec, model->vectors.data, 0, order * count * (int64_t)sizeof *vectors);
    hb_dense_copy(exec, hb_dense_part(model->vectors, 0, 0, block.order, count), packed);
    HB_TRY(hb_apply_reflectors(exec, &reduction, model->vectors, block.order));
    release_for_next_pass(exec, model, a);
    return HB_OK;
}

/* Whether eigenvalues, which descend, are close enough to each other for that. */
static bool are_comparable(const double *values, int64_t count) {
    return values[count - 1] > fmax(values[0] / harmless_ratio, 1e-200);
}

/* In the next three, `scales` asks that each vector be divided by its √λ, if the eigenvalues are comparable.
 */
static hb_status solve_on_host(hb_exec *exec, hb_dense a, bool scales, double *values, hb_dense vectors,
                               hb_answer *answer) {
    const int64_t order = a.rows, count = vectors.cols;
    double *matrix;
    HB_TRY(HB_HOST_NEW(exec, matrix, order * (order + count + 1)));
    double *ascending = matrix + order * order, *leading = ascending + order;
    HB_TRY(hb_lda_download(exec, matrix, a));
    hb_use_threads(1); /* or each column would wait for all of them */
    const bool failed = LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', (int)order, matrix, (int)order, ascending);
    hb_use_threads(hb_exec_options_of(exec)->threads);
    if (failed) {
        give_up(answer, "the library's eigensolver");
        memset(matrix, 0, (size_t)(order * (order + 1)) * sizeof *matrix);
    }
    for (int64_t i = 0; i < count; i++) {
        values[i] = ascending[order - 1 - i];
    }
    const hb_lda_reversal job = {order,
                                 count,
                                 matrix + (order - count) * order,
                                 ascending + order - count,
                                 leading,
                                 scales && are_comparable(values, count)};
    for (int64_t item = 0; item < order * count; item++) {
        hb_lda_reverse_entry(&job, item);
    }
    return hb_lda_upload(exec, vectors, leading);
}

static hb_status solve_on_device(hb_exec *exec, hb_dense a, bool scales, double *values, hb_dense vectors,
                                 hb_answer *answer) {
    static const hb_kernel reverse = {"LDA eigenvectors", hb_lda_reverse_on_host,
                                      HB_IF_CUDA(hb_lda_reverse_on_cuda)};
    const int64_t order = a.rows, count = vectors.cols;
    double *ascending, *on_host;
    int32_t *failure;
    HB_TRY(HB_DEVICE_NEW(exec, ascending, order));
    HB_TRY(HB_DEVICE_NEW(exec, failure, 1));
    HB_TRY(HB_HOST_NEW(exec, on_host, count));
    HB_TRY(hb_syev(exec, a, count, ascending, failure));
    HB_TRY(hb_lda_download(exec, on_host, hb_dense_of(ascending, count, 1)));
    for (int64_t i = 0; i < count; i++) {
        values[i] = on_host[count - 1 - i];
    }
    HB_TRY(note_failure(exec, failure, "the library's eigensolver", answer));
    const hb_lda_reversal job = {order,     count,        a.data,
                                 ascending, vectors.data, scales && are_comparable(values, count)};
    return hb_run_small(exec, &(hb_pass){.kernel = &reverse, HB_ARGUMENTS(job)}, order * count);
}

/* The library's leading eigenpairs of F·Fᵀ, turned to descend. */
static hb_status by_library(hb_exec *exec, hb_lda_method method, const hb_lda_model *model, hb_dense factor,
                            bool scales, hb_dense vectors, hb_answer *answer) {
    const double order = (double)vectors.rows;
    const bool small = method == HB_LDA_LOWRANK && order <= MOST_HOST_ORDER;
    hb_dense a;
    HB_TRY(square_of(exec, factor, &a));
    hb_phase(exec, "eigensolver");
    hb_lda_work(exec, 4 * pow(order, 3) / 3, order * order);
    HB_TRY((small ? solve_on_host : solve_on_device)(exec, a, scales, model->eigenvalues, vectors, answer));
    release_for_next_pass(exec, model, a);
    return HB_OK;
}

/* Where the class means span fewer dimensions than there are components, C·w is rounding error. Any vector
 * orthogonal to the others has eigenvalue 0, so a random one takes its place. */
static hb_status replace_null_vectors(hb_exec *exec, const hb_lda_model *model) {
    const double noise = fmax(1e-13 * model->eigenvalues[0], 1e-200);
    double *vector;
    HB_TRY(HB_HOST_NEW(exec, vector, model->cols));
    for (int64_t i = 0; i < model->components; i++) {
        if (model->eigenvalues[i] <= noise) {
            hb_random_vector(model->seed, i, model->cols, vector);
            HB_TRY(hb_lda_upload(exec, hb_dense_part(model->vectors, 0, i, model->cols, 1), vector));
        }
    }
    return HB_OK;
}

/* If Cᵀ·C·w = λ·w, then C·w is an eigenvector of C·Cᵀ. */
static hb_status by_low_rank(hb_exec *exec, hb_lda_model *model, hb_answer *answer) {
    const int64_t count = model->components;
    const double values = (double)model->cols * (double)count;
    hb_dense small;
    int32_t *failure;
    HB_TRY(hb_lda_new_matrix(exec, model->classes, count, &small));
    HB_TRY(HB_DEVICE_NEW(exec, failure, 1));
    HB_TRY(by_library(exec, HB_LDA_LOWRANK, model, hb_transposed(model->reduced), true, small, answer));

    hb_phase(exec, "back-transformation");
    hb_lda_work(exec, 2 * values * (double)model->classes, 2 * values);
    HB_TRY(hb_gemm(exec, 1, model->reduced, small, 0, model->vectors));
    if (are_comparable(model->eigenvalues, count)) {
        return HB_OK;
    }
    hb_lda_work(exec, 4 * values * (double)count, 0);
    HB_TRY(replace_null_vectors(exec, model));
    /* Cholesky QR is Gram-Schmidt in products. A second round repairs what rounding leaves of the first. */
    const hb_dense gram = hb_dense_of(small.data, count, count);
    for (int round = 0; round < 2; round++) {
        HB_TRY(hb_syrk(exec, 1, hb_transposed(model->vectors), 0, gram));
        HB_TRY(hb_potrf(exec, gram, failure));
        HB_TRY(hb_trsm(exec, HB_RIGHT, hb_transposed(gram), model->vectors));
        HB_TRY(note_failure(exec, failure, "orthogonalising the directions", answer));
    }
    return HB_OK;
}

/* An error in S_w moves vᵀ·S_w·v by about that error times the direction's length; see hb_lda_finishing. */
static hb_status finish(hb_exec *exec, hb_lda_model *model) {
    static const hb_kernel kernel = {"LDA directions", hb_lda_finish_on_host,
                                     HB_IF_CUDA(hb_lda_finish_on_cuda)};
    const hb_lda_finishing job = {model->cols,    model->components, model->vectors.data,
                                  model->summary, model->directions, model->lengths};
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &kernel, HB_ARGUMENTS(job)}, model->components));
    if (model->error == 0) {
        return HB_OK;
    }
    double *lengths;
    HB_TRY(HB_HOST_NEW(exec, lengths, model->components));
    HB_TRY(hb_lda_download(exec, lengths, hb_dense_of(model->lengths, model->components, 1)));
    for (int64_t i = 0; i < model->components; i++) {
        model->doubtful |= !(model->error * lengths[i] <= tolerated_error);
    }
    return HB_OK;
}

hb_status hb_lda_solve(hb_exec *exec, hb_lda_method method, hb_lda_model *model, hb_answer *answer) {
    if (method == HB_LDA_HESSENBERG) {
        HB_TRY(by_hessenberg(exec, model, answer));
    } else if (method == HB_LDA_LOWRANK && model->classes <= model->cols) {
        HB_TRY(by_low_rank(exec, model, answer));
    } else { /* with more classes than columns, C·Cᵀ is the smaller problem */
        HB_TRY(by_library(exec, method, model, model->reduced, false, model->vectors, answer));
    }

    /* v = L⁻ᵀ·u */
    const double square = (double)model->cols * (double)model->cols;
    hb_phase(exec, "back-transformation");
    hb_lda_work(exec, square * (double)model->components, square / 2);
    HB_TRY(hb_trsm(exec, HB_LEFT, hb_transposed(model->within), model->vectors));
    return finish(exec, model);
}
