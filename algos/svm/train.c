/* An SVM run: factor the kernel, solve for each machine, predict. */
#include "algos/svm/solve.h"

enum { MOST_BLOCK_ROWS = 8192 };

static const hb_kernel decide_rows = {"SVM decide", hb_svm_decide_on_host, HB_IF_CUDA(hb_svm_decide_on_cuda)};

typedef struct {
    hb_exec *exec;
    const hb_problem *shard;
    int64_t machines;
    hb_rows *points, *labels, *duals; /* of the training rows */
    hb_rows *queries, *decisions, *predictions;
} training;

static hb_status upload(training *run) {
    const hb_matrix *train = &run->shard->train;
    HB_TRY(hb_rows_input(run->exec, train, &run->points));
    HB_TRY(hb_rows_adopt(run->exec, (hb_shape){train->total, 1, sizeof(int32_t), false}, train->labels,
                         &run->labels));
    run->queries = run->points;
    return run->shard->test.total ? hb_rows_input(run->exec, &run->shard->test, &run->queries) : HB_OK;
}

/* Adds these references' part to the decisions, which start from `bias` where it is given. */
static hb_status decide(const training *run, hb_svm_references references, const double *weights,
                        const double *bias) {
    const hb_svm_decide_arguments arguments = {references, run->machines, weights, bias};
    hb_pass pass = hb_svm_comparing_pass(&decide_rows, &arguments.references);
    pass.arguments = &arguments;
    pass.argument_bytes = sizeof arguments;
    pass.tile_rows = hb_svm_copied_rows(run->exec, pass.scratch_bytes_per_row);
    pass.operands[HB_DECIDE_POINTS] = (hb_operand){run->queries, .access = HB_READ};
    pass.operands[HB_DECIDE_DECISIONS] = (hb_operand){run->decisions, .access = bias ? HB_WRITE : HB_UPDATE};
    pass.operands[HB_DECIDE_LABELS] = (hb_operand){run->predictions, .access = HB_WRITE};
    const double rows = (double)hb_rows_shape(run->queries)->total, cols = (double)references.cols,
                 count = (double)references.count;
    hb_work(run->exec, HB_ARITHMETIC_FLOAT64, 2 * rows * count * (cols + (double)run->machines),
            sizeof(float) * cols * (count + (bias ? rows : 0)));
    return hb_run(run->exec, &pass);
}

/* Likewise for sparse references on the host, which it frees. */
static hb_status decide_by_sparse(const training *run, hb_matrix *rows, const double *weights,
                                  const double *bias) {
    hb_svm_references references = hb_svm_references_of(run->shard, NULL, rows->rows);
    HB_TRY(hb_svm_index(run->exec, rows, true, &references.index));
    HB_TRY(decide(run, references, weights, bias));
    hb_free(run->exec, references.index.memory);
    return HB_OK;
}

/* What the device takes at once, of references with their weights. Sparse ones seldom reach their cost. */
static hb_block_budget block_budget(const training *run) {
    const bool sparse = hb_rows_are_sparse(run->points);
    const int64_t row_bytes = sparse ? HB_INDEX_ROW_BYTES : run->shard->train.cols * (int64_t)sizeof(float);
    return (hb_block_budget){hb_device_room(run->exec) / (sparse ? 2 : 8),
                             row_bytes + run->machines * (int64_t)sizeof(double), HB_INDEX_ENTRY_BYTES};
}

static int64_t block_rows(hb_block_budget budget) {
    return hb_max(1, hb_min(MOST_BLOCK_ROWS, budget.bytes / budget.row_bytes));
}

/* How many sparse pivots are within the budget, if all were as long as the longest. */
static hb_status count_sparse_pivots(const training *run, const hb_svm_factor *factor, hb_block_budget budget,
                                     int64_t *most) {
    hb_matrix pivots;
    HB_TRY(hb_sparse_fetch(run->exec, run->points, factor->pivots, factor->rank, &pivots));
    int64_t longest = 0;
    for (int64_t j = 0; j < pivots.rows; j++) {
        longest = hb_max(longest, hb_matrix_row(&pivots, j).count);
    }
    hb_sparse_free(run->exec, &pivots);
    budget.row_bytes += longest * budget.entry_bytes;
    *most = hb_min(*most, block_rows(budget));
    return HB_OK;
}

/* f(x) = Σ β·K(pivot, x) + b */
static hb_status predict_by_pivots(const training *run, const hb_svm_factor *factor, const double *beta,
                                   const double *bias) {
    const hb_block_budget budget = block_budget(run);
    const int64_t cols = hb_dense_cols(&run->shard->train);
    int64_t most = hb_min(block_rows(budget), factor->capacity);
    if (hb_rows_are_sparse(run->points)) {
        HB_TRY(count_sparse_pivots(run, factor, budget, &most));
    }
    float *points;
    double *weights;
    HB_TRY(HB_DEVICE_NEW(run->exec, points, most * cols));
    HB_TRY(HB_DEVICE_NEW(run->exec, weights, most * run->machines));
    for (int64_t first = 0; first == 0 || first < factor->rank; first += most, bias = NULL) {
        const int64_t count = hb_min(most, factor->rank - first);
        HB_TRY(hb_upload(run->exec, weights, beta + first * run->machines,
                         count * run->machines * (int64_t)sizeof *weights));
        if (hb_rows_are_sparse(run->points)) {
            hb_matrix pivots;
            HB_TRY(hb_sparse_fetch(run->exec, run->points, factor->pivots + first, count, &pivots));
            HB_TRY(decide_by_sparse(run, &pivots, weights, bias));
        } else {
            HB_TRY(hb_upload(run->exec, points, factor->points + first * cols,
                             count * cols * (int64_t)sizeof *points));
            HB_TRY(decide(run, hb_svm_references_of(run->shard, points, count), weights, bias));
        }
    }
    return HB_OK;
}

/* f(x) = Σ y·α·K(row, x) + b */
static hb_status predict_by_all_rows(const training *run, const double *bias) {
    const hb_block_budget budget = block_budget(run);
    const bool sparse = hb_rows_are_sparse(run->points);
    int64_t most = block_rows(budget);
    hb_block points, weights;
    HB_TRY(sparse ? hb_sparse_block_rows(run->exec, run->points, budget, &most)
                  : hb_blocks_open(run->exec, (hb_operand){.rows = run->points}, most, &points));
    HB_TRY(hb_blocks_open(run->exec, (hb_operand){.rows = run->duals}, most, &weights));
    do {
        HB_TRY(hb_blocks_next(run->exec, &weights));
        if (sparse) {
            hb_matrix block;
            HB_TRY(hb_sparse_block(run->exec, run->points, weights.first, weights.rows, &block));
            HB_TRY(decide_by_sparse(run, &block, weights.data, bias));
        } else {
            HB_TRY(hb_blocks_next(run->exec, &points));
            HB_TRY(
                decide(run, hb_svm_references_of(run->shard, points.data, points.rows), weights.data, bias));
        }
        bias = NULL;
    } while (!weights.last);
    return HB_OK;
}

static hb_status predict(training *run, const hb_svm_factor *factor, const hb_svm_model *model) {
    const int64_t total = hb_rows_shape(run->queries)->total;
    double *bias;
    HB_TRY(
        hb_rows_create(run->exec, (hb_shape){total, run->machines, sizeof(double), false}, &run->decisions));
    HB_TRY(hb_rows_create(run->exec, (hb_shape){total, 1, sizeof(int32_t), false}, &run->predictions));
    HB_TRY(HB_DEVICE_NEW(run->exec, bias, run->machines));
    HB_TRY(hb_upload(run->exec, bias, model->bias, run->machines * (int64_t)sizeof *bias));
    return run->shard->params.values[HB_SVM_PREDICT] == HB_SVM_BY_PSVM
               ? predict_by_all_rows(run, bias)
               : predict_by_pivots(run, factor, model->beta, bias);
}

hb_status hb_svm_run(hb_exec *exec, const hb_problem *shard, hb_answer *answer) {
    training run = {.exec = exec, .shard = shard, .machines = hb_svm_machines(shard)};
    HB_TRY(upload(&run));

    hb_phase(exec, "factor");
    hb_svm_factor factor;
    hb_svm_model model;
    HB_TRY(hb_svm_factorise(exec, shard, run.points, &factor));
    HB_TRY(hb_svm_model_open(shard, factor.rank, answer, &model));
    memcpy(model.pivots, factor.pivots, (size_t)factor.rank * sizeof *model.pivots);
    model.residual_trace = factor.residual_trace;

    HB_TRY(hb_rows_create(exec, (hb_shape){shard->train.total, run.machines, sizeof(double), false},
                          &run.duals));
    HB_TRY(hb_svm_solve(exec, shard, &factor, run.labels, run.duals, answer, &model));
    hb_svm_model_close(&model, answer);

    hb_phase(exec, "predict");
    HB_TRY(predict(&run, &factor, &model));

    hb_phase(exec, HB_DOWNLOAD);
    const int64_t cols = hb_svm_array_cols(shard);
    HB_TRY(hb_answer_gather(exec, answer, "labels", HB_INT32, 0, (hb_operand){.rows = run.predictions}));
    HB_TRY(hb_answer_gather(exec, answer, "decision", HB_FLOAT64, cols, (hb_operand){.rows = run.decisions}));
    return hb_answer_gather(exec, answer, "duals", HB_FLOAT64, cols, (hb_operand){.rows = run.duals});
}
