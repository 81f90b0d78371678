#include "algos/spectral/tridiagonal.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

static hb_status lapack_status(int info, const char *routine) {
    return info ? HB_FAIL(HB_FAILED, "Lanczos: LAPACK's %s failed with code %d", routine, info) : HB_OK;
}

/* On unlike processors LAPACK rounds differently, which can flip a vector's sign on some ranks' rows. */
static void follow_first_rank(const hb_ritz_problem *matrix, double *values, int64_t count) {
    hb_comm_broadcast(matrix->comm, values, count * (int64_t)sizeof *values, 0);
}

hb_status hb_ritz_open(hb_exec *exec, int most, hb_ritz_problem *matrix) {
    *matrix = (hb_ritz_problem){.comm = &hb_exec_options_of(exec)->comm};
    HB_TRY(HB_HOST_NEW(exec, matrix->alphas, most));
    HB_TRY(HB_HOST_NEW(exec, matrix->betas, most));
    HB_TRY(HB_HOST_NEW(exec, matrix->values, most));
    HB_TRY(HB_HOST_NEW(exec, matrix->vectors, (int64_t)most * most));
    return HB_HOST_NEW(exec, matrix->work, (int64_t)most * (most + 1));
}

hb_status hb_ritz_solve(hb_ritz_problem *matrix) {
    const int size = matrix->size;
    memcpy(matrix->values, matrix->alphas, (size_t)size * sizeof(double));
    memcpy(matrix->work, matrix->betas, (size_t)size * sizeof(double));
    HB_TRY(lapack_status(
        LAPACKE_dstevd(LAPACK_COL_MAJOR, 'V', size, matrix->values, matrix->work, matrix->vectors, size),
        "dstevd"));
    follow_first_rank(matrix, matrix->values, size);
    follow_first_rank(matrix, matrix->vectors, (int64_t)size * size);
    return HB_OK;
}

double hb_ritz_value(const hb_ritz_problem *matrix, int number) {
    return matrix->values[matrix->size - 1 - number];
}

const double *hb_ritz_vector(const hb_ritz_problem *matrix, int number) {
    return matrix->vectors + (int64_t)(matrix->size - 1 - number) * matrix->size;
}

/* M x - θ x = coupling · v */
static double coupling_of(const hb_ritz_problem *matrix, int number) {
    return matrix->betas[matrix->size - 1] * hb_ritz_vector(matrix, number)[matrix->size - 1];
}

double hb_ritz_residual(const hb_ritz_problem *matrix, int number) {
    return fabs(coupling_of(matrix, number));
}

double hb_last_pivot(const hb_ritz_problem *matrix, double shift) {
    double pivot = shift - matrix->alphas[0];
    for (int i = 1; i < matrix->size && pivot > 0; i++) {
        pivot = shift - matrix->alphas[i] - matrix->betas[i - 1] * matrix->betas[i - 1] / pivot;
    }
    return pivot;
}

/* QR steps with exact shifts leave the kept Ritz vectors' span, in the basis that makes it tridiagonal and
 * ends in v. Reducing their arrow matrix by reflectors reaches that same basis, without the QR steps' forward
 * instability (Stewart, "A Krylov-Schur algorithm for large eigenproblems", 2001). */
hb_status hb_ritz_restart(hb_ritz_problem *matrix, int kept, double *rotation) {
    const int order = kept + 1, height = matrix->size + 1;
    double *arrow = matrix->work, *reflectors = arrow + (int64_t)order * order;
    memset(arrow, 0, (size_t)order * (size_t)order * sizeof *arrow);
    memset(rotation, 0, (size_t)height * (size_t)order * sizeof *rotation);
    for (int64_t i = 0; i < kept; i++) {
        arrow[i * order + i] = hb_ritz_value(matrix, (int)i);
        arrow[(int64_t)kept * order + i] = coupling_of(matrix, (int)i);
        memcpy(rotation + i * height, hb_ritz_vector(matrix, (int)i),
               (size_t)matrix->size * sizeof *rotation);
    }
    rotation[(int64_t)height * order - 1] = 1;
    matrix->size = kept;
    HB_TRY(lapack_status(
        LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'U', order, arrow, order, matrix->alphas, matrix->betas, reflectors),
        "dsytrd"));
    HB_TRY(lapack_status(LAPACKE_dormtr(LAPACK_COL_MAJOR, 'R', 'U', 'N', height, order, arrow, order,
                                        reflectors, rotation, height),
                         "dormtr"));
    follow_first_rank(matrix, matrix->alphas, kept);
    follow_first_rank(matrix, matrix->betas, kept);
    follow_first_rank(matrix, rotation, (int64_t)height * order);
    return HB_OK;
}
