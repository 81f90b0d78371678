/* Mehrotra's predictor-corrector method, for a batch of machines in step. An iteration reads the factor three
 * times; see sweep.h. */
#include "algos/svm/batch.h"
#include "algos/svm/stall.h"
#include "variants/dense.h"
#include "variants/overwrite.h"

#include <cblas.h>

enum { MOST_COPIED_RANK = 2048 };  /* above it, threads share one Newton matrix */
enum { MOST_TILE_ROWS = 1 << 30 }; /* CUDA counts them in an int */
enum { LEAST_MIXED_RANK = 128, LEAST_MIXED_ROWS_PER_COLUMN = 2 };

/* A row is heavy from this W·K(x, x) on, or that many times a typical C·K(x, x) if that is more. */
static const double heavy_weight = 16;

static const hb_kernel sweep_rows = {"SVM sweep", hb_svm_sweep_on_host, HB_IF_CUDA(hb_svm_sweep_on_cuda)};
static const hb_kernel start_or_keep = {"SVM start or keep", hb_svm_start_or_keep_on_host,
                                        HB_IF_CUDA(hb_svm_start_or_keep_on_cuda)};
static const hb_kernel add_border = {"SVM border", hb_svm_border_on_host, HB_IF_CUDA(hb_svm_border_on_cuda)};

/* What the device and the host exchange, in one array each: a part for each running machine. */
typedef struct {
    double *directions; /* (Δw, Δb) */
    int32_t *failures;
    double *sums, *peaks; /* the last sweep's folds */
} mailing;

typedef struct {
    const hb_svm_batch *batch;
    hb_exec *exec;
    int64_t rank;
    hb_rows *state;
    mailing device, host;
    double *matrices; /* on the device */
    double *rights;   /* of Newton's systems */

    /* The machines that are still running are the sweep's segments. */
    hb_svm_sweep sweep;
    hb_svm_task *tasks[HB_SVM_MOST_BATCH];
    double products[HB_SVM_MOST_BATCH]; /* α·λ + (C - α)·ξ, over all rows */
    bool stuck[HB_SVM_MOST_BATCH];      /* in this iteration */
} solver;

static hb_status new_mailing(const solver *work, bool on_device, mailing *made) {
    const int64_t count = work->batch->count, directions = count * (work->rank + 1);
    const int64_t values = directions + count * (1 + hb_svm_sum_count(work->rank) + HB_SVM_PEAKS);
    HB_TRY(
        (on_device ? hb_device_alloc : hb_host_alloc)(work->exec, values, sizeof(double), &made->directions));
    made->failures = (int32_t *)(made->directions + directions);
    made->sums = made->directions + directions + count;
    return HB_OK;
}

static hb_status open_solver(solver *work) {
    const int64_t order = work->rank + 1, count = work->batch->count;
    HB_TRY(hb_svm_batch_rows(work->batch, 1, sizeof(hb_svm_row), &work->state));
    HB_TRY(new_mailing(work, true, &work->device));
    HB_TRY(new_mailing(work, false, &work->host));
    HB_TRY(HB_DEVICE_NEW(work->exec, work->matrices, count * order * order));
    return HB_HOST_NEW(work->exec, work->rights, count * order);
}

static void close_solver(const solver *work) {
    const void *memory[] = {work->device.directions, work->host.directions, work->matrices, work->rights};
    for (size_t i = 0; i < HB_COUNT(memory); i++) {
        hb_free(work->exec, memory[i]);
    }
    hb_rows_free(work->exec, work->state);
}

static hb_svm_needs needs_of(const solver *work) {
#if HB_HAVE_CUDA
    if (hb_on_cuda(work->exec)) {
        return hb_svm_needs_on_cuda(&work->sweep);
    }
#endif
    const hb_svm_needs needs = hb_svm_needs_on_host(&work->sweep);
    return work->sweep.threads > 1 ? (hb_svm_needs){.bytes = work->sweep.threads * hb_svm_thread_bytes(needs)}
                                   : needs;
}

/* Mixed sweeps pay where HᵀWH is most of the work, and need room. */
static void choose_precision(solver *work) {
    const hb_svm_batch *batch = work->batch;
    const bool tall = batch->tasks[0].rows >= LEAST_MIXED_ROWS_PER_COLUMN * work->rank;
    if (work->sweep.design != HB_SVM_TUNED || work->rank < LEAST_MIXED_RANK ||
        hb_svm_by_features(batch->run->shard) ||
        (hb_on_cuda(work->exec) && !(tall && work->rank <= HB_SVM_MOST_FUSED_RANK))) {
        return;
    }
    work->sweep.heavy = heavy_weight * fmax(1, work->sweep.c * batch->run->factor.typical_diagonal);
    bool unable = needs_of(work).bytes > hb_device_room(work->exec) / 4;
#if HB_HAVE_CUDA
    unable |= hb_on_cuda(work->exec) && !hb_svm_has_tensor_gram();
#endif
    hb_comm_bitwise_or(&hb_exec_options_of(work->exec)->comm, &unable, sizeof unable);
    work->sweep.heavy = unable ? 0 : work->sweep.heavy;
}

static void fold_matrices(const solver *work, double rows, hb_pass *pass) {
    const int64_t rank = work->rank;
    const hb_svm_needs needs = needs_of(work);
    pass->folds[HB_SWEEP_MATRIX] =
        (hb_fold){&hb_sum, work->matrices, work->sweep.count * (rank + 1) * (rank + 1)};
    pass->threaded_blas |= rank > MOST_COPIED_RANK;
    pass->scratch_bytes = needs.bytes;
    pass->scratch_bytes_per_row = needs.bytes_per_row;
    pass->tile_rows = needs.tile_rows ? needs.tile_rows : pass->tile_rows;
    const hb_arithmetic narrow = hb_on_cuda(work->exec) ? HB_ARITHMETIC_FLOAT16 : HB_ARITHMETIC_FLOAT32;
    hb_work(work->exec, work->sweep.heavy > 0 ? narrow : HB_ARITHMETIC_FLOAT64,
            rows * (double)rank * (double)(rank + 1), 0);
}

static hb_status sweep(solver *work, hb_svm_stage stage) {
    const int64_t rank = stage == HB_SWEEP_ADVANCE ? 0 : work->rank, count = work->sweep.count;
    const int64_t sums = count * hb_svm_sum_count(rank);
    work->sweep.stage = stage;
    work->sweep.rank = rank;
    work->device.peaks = work->device.sums + sums;
    work->host.peaks = work->host.sums + sums;
    hb_pass pass = {
        .kernel = &sweep_rows,
        HB_ARGUMENTS(work->sweep),
        .operands = {[HB_SWEEP_STATE] = {work->state, .access = HB_UPDATE},
                     [HB_SWEEP_FACTOR] = {rank ? work->batch->factor : NULL, HB_READ, 0, rank}},
        .folds = {[HB_SWEEP_SUMS] = {&hb_sum, work->device.sums, sums},
                  [HB_SWEEP_PEAKS] = {&hb_svm_merge_peaks, work->device.peaks, count * HB_SVM_PEAKS}},
        .scratch_bytes = HB_SCRATCH_PADDING,
        .scratch_bytes_per_row = hb_on_cuda(work->exec) ? 2 * sizeof(double) : 0, /* for the weights */
        .tile_rows = work->sweep.threads > 1 || hb_on_cuda(work->exec) ? MOST_TILE_ROWS : 0,
        .threaded_blas = work->sweep.threads > 1,
    };
    double rows = 0;
    for (int i = 0; i < count; i++) {
        rows += (double)work->tasks[i]->rows;
    }
    if (stage == HB_SWEEP_WEIGH) {
        fold_matrices(work, rows, &pass);
    }
    hb_work(work->exec, HB_ARITHMETIC_FLOAT64, 6 * rows * (double)rank,
            rows * (double)(rank * sizeof(double) + sizeof(hb_svm_row)));
    return hb_run(work->exec, &pass);
}

/* Downloads the mailing from this part of the host's to the end of the last sweep's folds. */
static hb_status receive(const solver *work, void *from) {
    const int64_t offset = (char *)from - (char *)work->host.directions;
    return hb_download(work->exec, from, (char *)work->device.directions + offset,
                       (char *)(work->host.peaks + work->sweep.count * HB_SVM_PEAKS) - (char *)from);
}

/* A machine's part of the last sweep's folds: its two weighted sums of g, and the rest. */
static double *weighted_sum(const solver *work, int i, int which) {
    return work->host.sums + i * hb_svm_sum_count(work->sweep.rank) + which * work->sweep.rank;
}

static hb_svm_terms terms_of(const solver *work, int i) {
    hb_svm_terms terms;
    memcpy(terms.sums, weighted_sum(work, i, 2), sizeof terms.sums);
    memcpy(terms.peaks, work->host.peaks + i * HB_SVM_PEAKS, sizeof terms.peaks);
    return terms;
}

/* right += scale × one of the last sweep's weighted sums of (g, 1). */
static void add_to_right(const solver *work, int i, int which, double scale) {
    double *right = work->rights + i * (work->rank + 1);
    cblas_daxpy((int)work->rank, scale, weighted_sum(work, i, which), 1, right, 1);
    right[work->rank] += scale * terms_of(work, i).sums[which];
}

static hb_status send_rights(const solver *work) {
    return hb_upload(work->exec, work->device.directions, work->rights,
                     work->sweep.count * (work->rank + 1) * (int64_t)sizeof(double));
}

/* Factors the Newton matrices, and forms the predictor's right-hand sides: Hᵀ(α + Wz) - w. */
static hb_status linearise(solver *work) {
    const int64_t rank = work->rank, order = rank + 1, count = work->sweep.count;
    hb_phase(work->exec, "newton-matrix");
    for (int i = 0; i < count; i++) {
        memcpy(work->rights + i * order, work->tasks[i]->point, (size_t)order * sizeof(double));
    }
    HB_TRY(send_rights(work));
    HB_TRY(sweep(work, HB_SWEEP_WEIGH));

    hb_phase(work->exec, "newton-solve");
    const double values = (double)(count * order * order);
    hb_work(work->exec, HB_ARITHMETIC_FLOAT64, values * ((double)order / 3 + 4), values * sizeof(double));
    const hb_svm_border border = {rank, work->device.sums, work->matrices};
    HB_TRY(hb_run_small(work->exec, &(hb_pass){.kernel = &add_border, HB_ARGUMENTS(border)}, count * order));
    HB_TRY(hb_potrf_batch(work->exec, work->matrices, order, count, work->device.failures));
    HB_TRY(receive(work, work->host.failures));
    for (int i = 0; i < count; i++) {
        work->stuck[i] = work->host.failures[i] != 0;
        cblas_dscal((int)rank, -1, work->rights + i * order, 1);
        work->rights[i * order + rank] = 0;
        add_to_right(work, i, 1, 1);
    }
    return HB_OK;
}

/* Solves for (Δw, Δb), then has a sweep follow it to each row's changes. */
static hb_status follow(solver *work, hb_svm_stage stage) {
    const int64_t order = work->rank + 1, bytes = work->sweep.count * order * (int64_t)sizeof(double);
    const bool alone = hb_exec_options_of(work->exec)->comm.ranks == 1;
    hb_phase(work->exec, "newton-solve");
    HB_TRY(send_rights(work));
    HB_TRY(hb_potrs_batch(work->exec, work->matrices, order, work->sweep.count, work->device.directions));
    if (!alone) {
        HB_TRY(hb_download(work->exec, work->host.directions, work->device.directions, bytes));
        hb_svm_agree(work->exec, work->host.directions, bytes);
        HB_TRY(hb_upload(work->exec, work->device.directions, work->host.directions, bytes));
    }
    hb_phase(work->exec, "newton-step");
    HB_TRY(sweep(work, stage));
    return receive(work, alone && stage == HB_SWEEP_CORRECT ? work->host.directions : work->host.sums);
}

/* The further the predictor could go, the less the corrector centres. */
static void aim_corrector(solver *work, int i) {
    const hb_svm_terms terms = terms_of(work, i);
    const double step = 1 / fmax(terms.peaks[HB_PEAK_STEP], 1);
    const double left = 1 - step + step * step * terms.sums[HB_SUM_PRODUCTS] / work->products[i];
    const double target =
        pow(fmin(fmax(left, 0), 1), 3) * work->products[i] / (double)(2 * work->tasks[i]->rows);
    work->sweep.segments[i].target = target;
    add_to_right(work, i, 0, target);
    add_to_right(work, i, 1, 1);
}

/* A whole step should make w equal Hᵀα, and what it leaves of the difference is the residual of Newton's
 * system, in float64. Half its square would add to the duality gap, so it must be small beside that, or
 * beside the difference before the step. */
static bool is_accurate(const solver *work, int i) {
    const double *point = work->tasks[i]->point, *direction = work->host.directions + i * (work->rank + 1);
    const double *now = weighted_sum(work, i, 0), *change = weighted_sum(work, i, 1);
    double before = 0, after = 0;
    for (int64_t j = 0; j < work->rank; j++) {
        const double difference = now[j] - point[j], left = difference + change[j] - direction[j];
        before += difference * difference;
        after += left * left;
    }
    return after <= fmax(1e-3 * work->products[i], 1e-2 * before);
}

/* Where no row lies on the margin, a whole interval of b is optimal. LIBSVM takes its middle. */
static void centre_bias(const hb_svm_terms *terms, double *bias) {
    const double above = terms->peaks[HB_PEAK_ABOVE], below = terms->peaks[HB_PEAK_BELOW];
    if (terms->sums[HB_SUM_VIOLATORS] == 0 && above > 0 && below > 0) {
        *bias += (1 / above - 1 / below) / 2;
    }
}

/* Takes the steps, and measures the duality gap between each new w and its new α. */
static hb_status advance(solver *work) {
    const int rank = (int)work->rank, count = work->sweep.count;
    hb_svm_outcome outcomes[HB_SVM_MOST_BATCH];
    for (int i = 0; i < count; i++) {
        const double step = fmin(1, HB_SVM_TO_BOUNDARY / terms_of(work, i).peaks[HB_PEAK_STEP]);
        double *combined = weighted_sum(work, i, 0); /* Hᵀα */
        work->sweep.segments[i].step = step;
        cblas_daxpy(rank + 1, step, work->host.directions + i * (work->rank + 1), 1, work->tasks[i]->point,
                    1);
        cblas_daxpy(rank, step, weighted_sum(work, i, 1), 1, combined, 1);
        outcomes[i] = work->tasks[i]->outcome;
        outcomes[i].objective = cblas_ddot(rank, combined, 1, combined, 1) / 2;
    }
    HB_TRY(sweep(work, HB_SWEEP_ADVANCE));
    HB_TRY(receive(work, work->host.sums));
    for (int i = 0; i < count; i++) {
        const double *sums = weighted_sum(work, i, 2), *point = work->tasks[i]->point;
        const double primal = cblas_ddot(rank, point, 1, point, 1) / 2 + work->sweep.c * sums[HB_SUM_HINGE];
        hb_svm_outcome *outcome = &outcomes[i];
        work->products[i] = sums[HB_SUM_PRODUCTS];
        outcome->objective -= sums[HB_SUM_ALPHA];
        outcome->gap = fabs(primal + outcome->objective) / primal;
        outcome->converged = outcome->gap <= HB_SVM_TOLERANCE &&
                             fabs(sums[HB_SUM_BALANCE]) <= HB_SVM_TOLERANCE * sums[HB_SUM_ALPHA];
        work->stuck[i] = hb_svm_stalls(work->products[i], primal, sums[HB_SUM_BALANCE], sums[HB_SUM_ALPHA]);
        outcome->iterations++;
        outcome->mixed_iterations += work->sweep.heavy > 0;
    }
    hb_svm_agree(work->exec, outcomes, count * (int64_t)sizeof *outcomes);
    for (int i = 0; i < count; i++) {
        work->tasks[i]->outcome = outcomes[i];
    }
    return HB_OK;
}

static void retire(solver *work, const bool *leaving) {
    int kept = 0;
    for (int i = 0; i < work->sweep.count; i++) {
        if (!leaving[i]) {
            work->tasks[kept] = work->tasks[i];
            work->products[kept] = work->products[i];
            work->sweep.segments[kept++] = work->sweep.segments[i];
        }
    }
    work->sweep.count = kept;
}

static bool any_is_stuck(solver *work) {
    hb_svm_agree(work->exec, work->stuck, sizeof work->stuck);
    return memchr(work->stuck, true, (size_t)work->sweep.count);
}

/* Raises the damping of the stuck machines' rows, and leaves stuck only those that have the most already. */
static hb_status damp_stuck(solver *work) {
    const hb_tile all = {.first = hb_rows_first(work->state), .rows = hb_rows_count(work->state)};
    hb_svm_row *rows;
    HB_TRY(HB_HOST_NEW(work->exec, rows, all.rows));
    HB_TRY(hb_rows_download(work->exec, (hb_operand){.rows = work->state}, rows));
    for (int i = 0; i < work->sweep.count; i++) {
        if (work->stuck[i] && work->tasks[i]->stalls++ < HB_SVM_MOST_STALLS) {
            const hb_svm_extent own = hb_svm_extent_in(&all, &work->sweep.segments[i]);
            for (int64_t r = own.first; r < own.first + own.rows; r++) {
                rows[r].damping *= HB_SVM_MORE_DAMPING;
            }
            work->stuck[i] = false;
        }
    }
    HB_TRY(hb_rows_overwrite(work->exec, work->state, rows));
    hb_free(work->exec, rows);
    return HB_OK;
}

/* For an iteration to start again: in float64 from now on, or with more damping, or without those machines.
 */
static hb_status recover(solver *work) {
    if (work->sweep.heavy > 0) {
        work->sweep.heavy = 0;
        return HB_OK;
    }
    HB_TRY(damp_stuck(work));
    retire(work, work->stuck);
    return HB_OK;
}

static hb_status iterate(solver *work, int64_t iters) {
    const int count = work->sweep.count;
    HB_TRY(linearise(work));
    if (any_is_stuck(work)) {
        return recover(work);
    }
    HB_TRY(follow(work, HB_SWEEP_PREDICT));
    for (int i = 0; i < count; i++) {
        aim_corrector(work, i);
    }
    HB_TRY(follow(work, HB_SWEEP_CORRECT));
    for (int i = 0; i < count; i++) {
        const hb_svm_terms terms = terms_of(work, i);
        work->stuck[i] = !isfinite(terms.sums[1] + terms.peaks[HB_PEAK_STEP]) ||
                         (work->sweep.heavy > 0 && !is_accurate(work, i));
    }
    if (any_is_stuck(work)) {
        return recover(work);
    }
    HB_TRY(advance(work));
    if (any_is_stuck(work)) {
        work->sweep.heavy = 0; /* a mixed sweep finds K(x, x) from the first damping */
        HB_TRY(damp_stuck(work));
    }
    bool finished[HB_SVM_MOST_BATCH] = {0};
    for (int i = 0; i < count; i++) {
        const hb_svm_terms terms = terms_of(work, i);
        finished[i] = work->tasks[i]->outcome.converged || work->tasks[i]->outcome.iterations == iters;
        if (finished[i]) {
            centre_bias(&terms, &work->tasks[i]->point[work->rank]);
        }
    }
    retire(work, finished);
    return HB_OK;
}

/* Visits every task's rows. */
static hb_status visit_rows(solver *work, hb_svm_stage stage, hb_operand other) {
    const bool starts = stage == HB_SWEEP_START;
    work->sweep.stage = stage;
    work->sweep.count = work->batch->count;
    for (int i = 0; i < work->batch->count; i++) {
        work->sweep.segments[i] = work->batch->tasks[i].segment;
    }
    hb_pass pass = {.kernel = &start_or_keep, HB_ARGUMENTS(work->sweep)};
    pass.operands[HB_SWEEP_STATE] = (hb_operand){work->state, .access = starts ? HB_WRITE : HB_READ};
    pass.operands[starts ? HB_SWEEP_LABELS : HB_SWEEP_DUALS] = other;
    pass.operands[HB_SWEEP_RESIDUALS] =
        (hb_operand){starts ? work->batch->residuals : NULL, .access = HB_READ};
    hb_phase(work->exec, "newton-step");
    return hb_run(work->exec, &pass);
}

hb_status hb_svm_optimise(const hb_svm_batch *batch, hb_rows **duals) {
    const hb_svm_training *run = batch->run;
    const hb_exec_options *options = hb_exec_options_of(run->exec);
    const double *values = run->shard->params.values, c = values[HB_SVM_C];
    solver work = {batch, run->exec, batch->rank,
                   .sweep = {.design = (hb_svm_design)values[HB_SVM_DESIGN],
                             .rank = batch->rank,
                             .c = c,
                             .outlying = HB_SVM_OUTLYING * fmax(run->factor.typical_diagonal, 1 / c),
                             .threads = options->variant->device == HB_DEVICE_HOST && batch->count > 1
                                            ? options->threads
                                            : 1}};
    HB_TRY(open_solver(&work));
    work.sweep.directions = work.device.directions;
    for (int i = 0; i < batch->count; i++) {
        work.tasks[i] = &batch->tasks[i];
        work.tasks[i]->outcome = (hb_svm_outcome){.gap = 1};
        work.products[i] = c * (double)work.tasks[i]->rows;
        memset(work.tasks[i]->point, 0, (size_t)(batch->rank + 1) * sizeof(double));
    }
    HB_TRY(visit_rows(&work, HB_SWEEP_START, (hb_operand){batch->labels, .access = HB_READ}));
    choose_precision(&work);
    while (work.sweep.count) {
        HB_TRY(iterate(&work, (int64_t)values[HB_SVM_ITERS]));
    }
    HB_TRY(hb_svm_batch_rows(batch, 1, sizeof(double), duals));
    HB_TRY(visit_rows(&work, HB_SWEEP_KEEP, (hb_operand){*duals, .access = HB_WRITE}));
    close_solver(&work);
    return HB_OK;
}
