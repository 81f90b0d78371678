/* Mehrotra's predictor-corrector method. An iteration reads the factor three times; see sweep.h. */
#include "algos/svm/solve.h"
#include "algos/svm/sweep.h"
#include "variants/dense.h"

#include <cblas.h>

enum { MOST_COPIED_RANK = 2048 }; /* above it, threads share one Newton matrix */

static const hb_kernel sweep_rows = {"SVM sweep", hb_svm_sweep_on_host, HB_IF_CUDA(hb_svm_sweep_on_cuda)};
static const hb_kernel start_or_keep = {"SVM start or keep", hb_svm_start_or_keep_on_host,
                                        HB_IF_CUDA(hb_svm_start_or_keep_on_cuda)};
static const hb_kernel add_border = {"SVM border", hb_svm_border_on_host, HB_IF_CUDA(hb_svm_border_on_cuda)};

typedef struct {
    hb_exec *exec;
    const hb_svm_factor *factor;
    int64_t rank;
    double rows;
    hb_svm_sweep sweep;
    hb_rows *state;
    double *device_folds, *device_matrix, *device_direction;
    int32_t *device_failure;

    /* The last sweep's folds. */
    double *folds;
    hb_svm_terms terms;

    double *point, *right, *direction; /* (w, b), Newton's right-hand side, and (Δw, Δb) */
    double products;                   /* α·λ + (C - α)·ξ, over all rows */
} solver;

static hb_status open_solver(solver *work) {
    hb_exec *exec = work->exec;
    const int64_t order = work->rank + 1, folds = 2 * work->rank + HB_SVM_SUMS + HB_SVM_PEAKS;
    HB_TRY(hb_rows_create(exec, (hb_shape){(int64_t)work->rows, 1, sizeof(hb_svm_row), false}, &work->state));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_folds, folds));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_matrix, order * order));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_direction, order));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_failure, 1));
    HB_TRY(HB_HOST_NEW(exec, work->folds, folds));
    HB_TRY(HB_HOST_NEW(exec, work->point, order));
    HB_TRY(HB_HOST_NEW(exec, work->right, order));
    return HB_HOST_NEW(exec, work->direction, order);
}

static void fold_matrix(const solver *work, hb_pass *pass) {
    const int64_t rank = work->rank;
    pass->folds[HB_SWEEP_MATRIX] = (hb_fold){&hb_sum, work->device_matrix, (rank + 1) * (rank + 1)};
    pass->threaded_blas = rank > MOST_COPIED_RANK;
    if (!hb_on_cuda(work->exec) || work->sweep.design == HB_SVM_CUBLAS) { /* SYRK takes a copy, √W·G */
        pass->scratch_bytes_per_row += rank * (int64_t)sizeof(double);
        pass->tile_rows = hb_svm_copied_rows(work->exec, pass->scratch_bytes_per_row);
    }
    hb_work(work->exec, HB_ARITHMETIC_FLOAT64, work->rows * (double)rank * (double)(rank + 1), 0);
}

static hb_status sweep(solver *work, hb_svm_stage stage) {
    const int64_t rank = stage == HB_SWEEP_ADVANCE ? 0 : work->rank, sums = 2 * rank + HB_SVM_SUMS;

    hb_svm_sweep arguments = work->sweep;
    arguments.stage = stage;
    arguments.rank = rank;
    arguments.direction = work->device_direction;
    hb_pass pass = {
        .kernel = &sweep_rows,
        HB_ARGUMENTS(arguments),
        .operands = {[HB_SWEEP_STATE] = {work->state, .access = HB_UPDATE},
                     [HB_SWEEP_FACTOR] = {rank ? work->factor->rows : NULL, HB_READ, 0, rank}},
        .folds = {[HB_SWEEP_SUMS] = {&hb_sum, work->device_folds, sums},
                  [HB_SWEEP_PEAKS] = {&hb_svm_merge_peaks, work->device_folds + sums, HB_SVM_PEAKS}},
        .scratch_bytes = HB_SCRATCH_PADDING,
        .scratch_bytes_per_row = 2 * sizeof(double), /* CUDA keeps the weights */
    };
    if (stage == HB_SWEEP_WEIGH) {
        fold_matrix(work, &pass);
    }
    hb_work(work->exec, HB_ARITHMETIC_FLOAT64, 6 * work->rows * (double)rank,
            work->rows * (double)(rank * sizeof(double) + sizeof(hb_svm_row)));
    HB_TRY(hb_run(work->exec, &pass));
    HB_TRY(hb_download(work->exec, work->folds, work->device_folds,
                       (sums + HB_SVM_PEAKS) * (int64_t)sizeof(double)));
    memcpy(&work->terms, work->folds + 2 * rank, sizeof work->terms);
    return HB_OK;
}

/* right += scale × one of the last sweep's weighted sums of (g, 1). */
static void add_to_right(solver *work, int which, double scale) {
    cblas_daxpy((int)work->rank, scale, work->folds + which * work->rank, 1, work->right, 1);
    work->right[work->rank] += scale * work->terms.sums[which];
}

static hb_dense newton_matrix(const solver *work) {
    return hb_dense_of(work->device_matrix, work->rank + 1, work->rank + 1);
}

/* Factors the Newton matrix, and forms the predictor's right-hand side: Hᵀ(α + Wz) - w. */
static hb_status linearise(solver *work, bool *solvable) {
    const double order = (double)(work->rank + 1);
    hb_phase(work->exec, "newton-matrix");
    HB_TRY(hb_upload(work->exec, work->device_direction, work->point,
                     (work->rank + 1) * (int64_t)sizeof(double)));
    HB_TRY(sweep(work, HB_SWEEP_WEIGH));
    for (int64_t j = 0; j <= work->rank; j++) {
        work->right[j] = j < work->rank ? -work->point[j] : 0;
    }
    add_to_right(work, 1, 1);

    hb_phase(work->exec, "newton-solve");
    hb_work(work->exec, HB_ARITHMETIC_FLOAT64, order * order * (order / 3 + 4),
            order * order * sizeof(double));
    const hb_svm_border border = {work->rank, work->device_folds, work->device_matrix};
    HB_TRY(hb_run_small(work->exec, &(hb_pass){.kernel = &add_border, HB_ARGUMENTS(border)}, work->rank + 1));
    HB_TRY(hb_potrf(work->exec, newton_matrix(work), work->device_failure));
    int32_t failure;
    HB_TRY(hb_download(work->exec, &failure, work->device_failure, sizeof failure));
    hb_svm_agree(work->exec, &failure, sizeof failure);
    *solvable = failure == 0;
    return HB_OK;
}

/* Solves for (Δw, Δb), then has a sweep follow it to each row's changes. */
static hb_status follow(solver *work, hb_svm_stage stage) {
    const int64_t order = work->rank + 1, bytes = order * (int64_t)sizeof(double);
    const hb_dense direction = hb_dense_of(work->device_direction, order, 1);
    hb_phase(work->exec, "newton-solve");
    HB_TRY(hb_upload(work->exec, direction.data, work->right, bytes));
    HB_TRY(hb_trsm(work->exec, HB_LEFT, newton_matrix(work), direction));
    HB_TRY(hb_trsm(work->exec, HB_LEFT, hb_transposed(newton_matrix(work)), direction));
    HB_TRY(hb_download(work->exec, work->direction, direction.data, bytes));
    hb_svm_agree(work->exec, work->direction, bytes);
    HB_TRY(hb_upload(work->exec, direction.data, work->direction, bytes));
    hb_phase(work->exec, "newton-step");
    return sweep(work, stage);
}

/* The further the predictor could go, the less the corrector centres. */
static void aim_corrector(solver *work) {
    const double step = 1 / fmax(work->terms.peaks[HB_PEAK_STEP], 1);
    const double left = 1 - step + step * step * work->terms.sums[HB_SUM_PRODUCTS] / work->products;
    work->sweep.target = pow(fmin(fmax(left, 0), 1), 3) * work->products / (2 * work->rows);
    add_to_right(work, 0, work->sweep.target);
    add_to_right(work, 1, 1);
}

/* Takes the step, and measures the duality gap between the new w and the new α. */
static hb_status advance(solver *work, hb_svm_outcome *outcome) {
    const int rank = (int)work->rank;
    const double step = fmin(1, HB_SVM_TO_BOUNDARY / work->terms.peaks[HB_PEAK_STEP]);
    cblas_daxpy(rank + 1, step, work->direction, 1, work->point, 1);
    cblas_daxpy(rank, step, work->folds + rank, 1, work->folds, 1); /* Hᵀα */
    const double quadratic = cblas_ddot(rank, work->folds, 1, work->folds, 1) / 2;
    work->sweep.step = step;
    HB_TRY(sweep(work, HB_SWEEP_ADVANCE));

    const double *sums = work->terms.sums;
    const double primal =
        cblas_ddot(rank, work->point, 1, work->point, 1) / 2 + work->sweep.c * sums[HB_SUM_HINGE];
    work->products = sums[HB_SUM_PRODUCTS];
    outcome->objective = quadratic - sums[HB_SUM_ALPHA];
    outcome->gap = fabs(primal + outcome->objective) / primal;
    outcome->converged = outcome->gap <= HB_SVM_TOLERANCE &&
                         fabs(sums[HB_SUM_BALANCE]) <= HB_SVM_TOLERANCE * sums[HB_SUM_ALPHA];
    outcome->iterations++;
    hb_svm_agree(work->exec, outcome, sizeof *outcome);
    return HB_OK;
}

/* Where no row lies on the margin, a whole interval of b is optimal. LIBSVM takes its middle. */
static void centre_bias(solver *work) {
    const double above = work->terms.peaks[HB_PEAK_ABOVE], below = work->terms.peaks[HB_PEAK_BELOW];
    if (work->terms.sums[HB_SUM_VIOLATORS] == 0 && above > 0 && below > 0) {
        work->point[work->rank] += (1 / above - 1 / below) / 2;
    }
}

static hb_status iterate(solver *work, int64_t iters, hb_svm_outcome *outcome) {
    *outcome = (hb_svm_outcome){.gap = 1};
    memset(work->point, 0, (size_t)(work->rank + 1) * sizeof *work->point);
    work->products = work->sweep.c * work->rows;
    while (!outcome->converged && outcome->iterations < iters) {
        bool solvable;
        HB_TRY(linearise(work, &solvable));
        if (!solvable) {
            return HB_OK;
        }
        HB_TRY(follow(work, HB_SWEEP_PREDICT));
        aim_corrector(work);
        HB_TRY(follow(work, HB_SWEEP_CORRECT));
        if (!isfinite(work->terms.sums[1] + work->terms.peaks[HB_PEAK_STEP])) {
            return HB_OK;
        }
        HB_TRY(advance(work, outcome));
    }
    centre_bias(work);
    return HB_OK;
}

static hb_status visit_rows(const solver *work, hb_svm_stage stage, hb_operand other) {
    const bool starts = stage == HB_SWEEP_START;
    hb_svm_sweep arguments = work->sweep;
    arguments.stage = stage;
    hb_pass pass = {.kernel = &start_or_keep, HB_ARGUMENTS(arguments)};
    pass.operands[HB_SWEEP_STATE] = (hb_operand){work->state, .access = starts ? HB_WRITE : HB_READ};
    pass.operands[starts ? HB_SWEEP_LABELS : HB_SWEEP_DUALS] = other;
    pass.operands[HB_SWEEP_RESIDUALS] =
        (hb_operand){starts ? work->factor->residuals : NULL, .access = HB_READ};
    hb_phase(work->exec, "newton-step");
    return hb_run(work->exec, &pass);
}

hb_status hb_svm_solve(hb_exec *exec, const hb_problem *shard, const hb_svm_factor *factor, hb_rows *labels,
                       hb_rows *duals, hb_answer *answer, hb_svm_model *model) {
    const double *values = shard->params.values, rows = (double)shard->train.total;
    const int machines = hb_svm_machines(shard), rank = (int)factor->rank;
    solver work = {exec, factor, rank, rows,
                   .sweep = {.design = (hb_svm_design)values[HB_SVM_DESIGN],
                             .c = values[HB_SVM_C],
                             .outlying = HB_SVM_OUTLYING * factor->typical_diagonal}};
    HB_TRY(open_solver(&work));
    for (int machine = 0; machine < machines; machine++) {
        hb_svm_outcome outcome;
        work.sweep.positive_class = hb_svm_positive_class(shard, machine);
        HB_TRY(visit_rows(&work, HB_SWEEP_START, (hb_operand){labels, .access = HB_READ}));
        HB_TRY(iterate(&work, (int64_t)values[HB_SVM_ITERS], &outcome));
        HB_TRY(visit_rows(&work, HB_SWEEP_KEEP, (hb_operand){duals, HB_WRITE, machine, 1}));
        hb_svm_model_count(shard, &outcome, answer, model);

        /* β = L⁻ᵀw */
        cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, rank, factor->triangle,
                    (int)factor->capacity, work.point, 1);
        cblas_dcopy(rank, work.point, 1, model->beta + machine, machines);
        model->bias[machine] = work.point[rank];
    }
    hb_free(exec, work.device_matrix);
    return HB_OK;
}
