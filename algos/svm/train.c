/* An SVM run: factor the kernel, solve for each machine, predict. */
#include "algos/svm/train.h"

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
static hb_status decide(const training *run, const float *points, const double *weights, int64_t count,
                        const double *bias) {
    const hb_svm_decide_arguments arguments = {hb_svm_references_of(run->shard, points, count), run->machines,
                                               weights, bias};
    hb_pass pass = hb_svm_comparing_pass(&decide_rows, &arguments.references);
    pass.arguments = &arguments;
    pass.argument_bytes = sizeof arguments;
    pass.tile_rows = hb_svm_copied_rows(run->exec, pass.scratch_bytes_per_row);
    pass.operands[HB_DECIDE_POINTS] = (hb_operand){run->queries, .access = HB_READ};
    pass.operands[HB_DECIDE_DECISIONS] = (hb_operand){run->decisions, .access = bias ? HB_WRITE : HB_UPDATE};
    pass.operands[HB_DECIDE_LABELS] = (hb_operand){run->predictions, .access = HB_WRITE};
    const double rows = (double)hb_rows_shape(run->queries)->total, cols = (double)run->shard->train.cols;
    hb_work(run->exec, HB_ARITHMETIC_FLOAT64, 2 * rows * (double)count * (cols + (double)run->machines),
            sizeof(float) * cols * ((double)count + (bias ? rows : 0)));
    return hb_run(run->exec, &pass);
}

/* How many references, with their weights, the device takes at once. */
static int64_t block_rows(const training *run) {
    const int64_t bytes =
        run->shard->train.cols * (int64_t)sizeof(float) + run->machines * (int64_t)sizeof(double);
    return hb_max(1, hb_min(MOST_BLOCK_ROWS, hb_device_room(run->exec) / 8 / bytes));
}

/* f(x) = Σ β·K(pivot, x) + b */
static hb_status predict_by_pivots(const training *run, const hb_svm_factor *factor, const double *beta,
                                   const double *bias) {
    const int64_t cols = run->shard->train.cols, most = hb_min(block_rows(run), factor->capacity);
    float *points;
    double *weights;
    HB_TRY(HB_DEVICE_NEW(run->exec, points, most * cols));
    HB_TRY(HB_DEVICE_NEW(run->exec, weights, most * run->machines));
    for (int64_t first = 0; first == 0 || first < factor->rank; first += most) {
        const int64_t count = hb_min(most, factor->rank - first);
        HB_TRY(hb_upload(run->exec, points, factor->points + first * cols,
                         count * cols * (int64_t)sizeof *points));
        HB_TRY(hb_upload(run->exec, weights, beta + first * run->machines,
                         count * run->machines * (int64_t)sizeof *weights));
        HB_TRY(decide(run, points, weights, count, first == 0 ? bias : NULL));
    }
    return HB_OK;
}

/* f(x) = Σ y·α·K(row, x) + b */
static hb_status predict_by_all_rows(const training *run, const double *bias) {
    const int64_t most = block_rows(run);
    hb_block points, weights;
    HB_TRY(hb_blocks_open(run->exec, (hb_operand){.rows = run->points}, most, &points));
    HB_TRY(hb_blocks_open(run->exec, (hb_operand){.rows = run->duals}, most, &weights));
    do {
        HB_TRY(hb_blocks_next(run->exec, &points));
        HB_TRY(hb_blocks_next(run->exec, &weights));
        HB_TRY(decide(run, points.data, weights.data, points.rows, points.first == 0 ? bias : NULL));
    } while (!points.last);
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
