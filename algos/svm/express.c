/* Turns each machine's w, which weighs the factor's columns, into the model's β. */
#include "algos/svm/solve.h"
#include "variants/dense.h"

#include <cblas.h>
#include <lapacke.h>

typedef struct {
    hb_exec *exec;
    const hb_svm_factor *factor;
    double *inverse, *known, *solved; /* on the device, for one block */
} substitution;

/* A block's columns of G are (K(X, its pivots) - earlier columns·knownᵀ)·inverseᵀ. So from the last block to
 * the first, its weights pass to its pivots and to the earlier columns. `weights` has a row for each machine.
 */
static hb_status substitute(const substitution *work, hb_dense weights) {
    hb_exec *exec = work->exec;
    const hb_svm_factor *factor = work->factor;
    const double *inverse = factor->inverses + factor->inverse_values;
    for (int64_t block = factor->blocks - 1, done = factor->rank; block >= 0; block--) {
        const int64_t taken = factor->block_sizes[block];
        done -= taken;
        inverse -= taken * taken;
        const hb_dense own = hb_dense_part(weights, 0, done, weights.rows, taken);
        const hb_dense solved = hb_dense_of(work->solved, weights.rows, taken);
        HB_TRY(hb_upload(exec, work->inverse, inverse, taken * taken * (int64_t)sizeof *inverse));
        HB_TRY(hb_gemm(exec, 1, own, hb_transposed(hb_dense_of(work->inverse, taken, taken)), 0, solved));
        hb_device_copy(exec, own.data, solved.data, weights.rows * taken * (int64_t)sizeof *inverse);
        if (done) {
            HB_TRY(hb_rows_fetch_to_device(exec, (hb_operand){.rows = factor->rows, .columns = done},
                                           factor->pivots + done, taken, work->known));
            HB_TRY(hb_gemm(exec, -1, solved, hb_transposed(hb_dense_of(work->known, done, taken)), 1,
                           hb_dense_part(weights, 0, 0, weights.rows, done)));
        }
    }
    return HB_OK;
}

/* Machines are taken a group at a time. */
static hb_status express_by_pivots(const hb_svm_training *run) {
    hb_exec *exec = run->exec;
    const int64_t rank = run->factor.rank, machines = hb_svm_machines(run->shard), size = sizeof(double);
    const int64_t block = hb_min(rank, HB_SVM_CANDIDATES);
    const int64_t room = hb_min(HB_SVM_GROUP_BYTES, hb_device_room(exec) / 4);
    const int64_t most = hb_max(1, hb_min(machines, room / ((rank + block) * size)));
    substitution work = {exec, .factor = &run->factor};
    double *weights, *packed = run->model.beta;
    HB_TRY(HB_DEVICE_NEW(exec, work.inverse, (block + most) * (block + rank)));
    work.known = work.inverse + block * block;
    work.solved = work.known + block * rank;
    weights = work.solved + block * most;
    HB_TRY(most < machines ? HB_HOST_NEW(exec, packed, most * rank) : HB_OK);
    for (int64_t first = 0; first < machines; first += most) {
        const int count = (int)hb_min(most, machines - first);
        double *beta = run->model.beta + first;
        hb_work(exec, HB_ARITHMETIC_FLOAT64, (double)(rank * rank * count), (double)(rank * rank * size) / 2);
        if (most < machines) {
            LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', count, (int)rank, beta, (int)machines, packed, count);
        }
        HB_TRY(hb_upload(exec, weights, packed, count * rank * size));
        HB_TRY(substitute(&work, hb_dense_of(weights, count, rank)));
        HB_TRY(hb_download(exec, packed, weights, count * rank * size));
        if (most < machines) {
            LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', count, (int)rank, packed, count, beta, (int)machines);
        }
    }
    hb_free(exec, work.inverse);
    return HB_OK;
}

hb_status hb_svm_express(const hb_svm_training *run) {
    const int rank = (int)run->factor.rank, machines = (int)hb_svm_machines(run->shard);
    if (!hb_svm_by_features(run->shard)) {
        return rank ? express_by_pivots(run) : HB_OK;
    }
    /* From the centred features to the raw ones. */
    cblas_dgemv(CblasRowMajor, CblasTrans, rank, machines, -1, run->model.beta, machines, run->factor.centre,
                1, 1, run->model.bias, 1);
    return HB_OK;
}
