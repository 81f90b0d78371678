/* Each machine's value for each query, and the decisions and labels that follow. */
#include "algos/svm/features.h"
#include "algos/svm/solve.h"

enum { MOST_BLOCK_ROWS = 8192 };

static const hb_kernel weigh_rows = {"SVM weigh", hb_svm_weigh_on_host, HB_IF_CUDA(hb_svm_weigh_on_cuda)};
static const hb_kernel vote_rows = {"SVM vote", hb_svm_vote_on_host, HB_IF_CUDA(hb_svm_vote_on_cuda)};

/* A machine's function is its bias plus a weighted sum of terms: kernel values against the pivots or against
 * all training rows, or else the query's own columns. Machines are taken a group at a time, and terms a
 * block. */
typedef struct {
    const hb_svm_training *run;
    hb_exec *exec;
    hb_rows *queries, *values;
    bool by_all_rows, by_features;
    int64_t terms, most_terms;
    int64_t first_machine, machines, most_machines;
    int32_t *labels; /* of all training rows, where they are the terms */
    hb_block rows;   /* likewise, if they are dense */
    double *host_weights, *weights, *bias;
    float *pivots;
} predicting;

static int64_t block_rows(hb_block_budget budget) {
    return hb_max(1, hb_min(MOST_BLOCK_ROWS, budget.bytes / budget.row_bytes));
}

static hb_status measure_longest_pivot(const hb_svm_training *run, int64_t *longest) {
    hb_matrix pivots;
    HB_TRY(hb_sparse_fetch(run->exec, run->points, run->model.pivots, run->model.pivot_count, &pivots));
    for (int64_t j = 0; j < pivots.rows; j++) {
        *longest = hb_max(*longest, hb_matrix_row(&pivots, j).count);
    }
    hb_sparse_free(run->exec, &pivots);
    return HB_OK;
}

/* Sizes a block by what the device takes at once, of references with their weights. Sparse ones seldom reach
 * their cost. */
static hb_status open_blocks(predicting *work) {
    const hb_svm_training *run = work->run;
    const bool sparse = hb_rows_are_sparse(run->points);
    const int64_t cols = hb_dense_cols(&run->shard->train);
    const int64_t row_bytes = sparse ? HB_INDEX_ROW_BYTES : cols * (int64_t)sizeof(float);
    hb_block_budget budget = {hb_device_room(work->exec) / (sparse ? 2 : 8),
                              row_bytes + work->most_machines * (int64_t)sizeof(double),
                              HB_INDEX_ENTRY_BYTES};
    work->most_terms = hb_max(1, work->by_features ? work->terms : hb_min(block_rows(budget), work->terms));
    if (work->by_all_rows) {
        return sparse ? hb_sparse_block_rows(work->exec, run->points, budget, &work->most_terms)
                      : hb_blocks_open(work->exec, (hb_operand){.rows = run->points}, work->most_terms,
                                       &work->rows);
    }
    if (work->by_features) {
        return HB_OK;
    }
    int64_t longest = 0;
    HB_TRY(sparse ? measure_longest_pivot(run, &longest) : HB_OK);
    budget.row_bytes += longest * budget.entry_bytes;
    work->most_terms = hb_min(work->most_terms, block_rows(budget));
    return HB_DEVICE_NEW(work->exec, work->pivots, work->most_terms * cols);
}

static hb_status upload_weights(const predicting *work, int64_t first, int64_t count) {
    const hb_problem *shard = work->run->shard;
    const hb_svm_model *model = &work->run->model;
    const int64_t machines = work->machines, all = hb_svm_machines(shard), outputs = hb_svm_outputs(shard);
    for (int64_t j = 0; !work->by_all_rows && j < count; j++) {
        memcpy(work->host_weights + j * machines, model->beta + (first + j) * all + work->first_machine,
               (size_t)machines * sizeof(double));
    }
    for (int64_t m = 0; work->by_all_rows && m < machines; m++) {
        const hb_svm_machine machine = hb_svm_machine_at(shard, work->first_machine + m);
        for (int64_t j = 0; j < count; j++) {
            const int64_t column = hb_svm_dual_column(shard, machine, work->labels[first + j]);
            work->host_weights[j * machines + m] =
                column < 0 ? 0 : model->duals[(first + j) * outputs + column];
        }
    }
    return hb_upload(work->exec, work->weights, work->host_weights,
                     count * machines * (int64_t)sizeof(double));
}

static hb_status upload_references(predicting *work, int64_t first, hb_svm_references *references) {
    const hb_svm_training *run = work->run;
    const int64_t count = references->count;
    if (hb_rows_are_sparse(run->points)) {
        hb_matrix rows;
        HB_TRY(work->by_all_rows
                   ? hb_sparse_block(work->exec, run->points, first, count, &rows)
                   : hb_sparse_fetch(work->exec, run->points, run->model.pivots + first, count, &rows));
        return hb_svm_index(work->exec, &rows, true, &references->index);
    }
    if (work->by_all_rows) {
        HB_TRY(hb_blocks_next(work->exec, &work->rows));
        references->points = work->rows.data;
        return HB_OK;
    }
    return hb_rows_fetch_to_device(work->exec, (hb_operand){.rows = run->points}, run->model.pivots + first,
                                   count, work->pivots);
}

/* Adds a block's terms to the group's values. */
static hb_status add_terms(predicting *work, int64_t first, int64_t count) {
    hb_svm_decide_arguments arguments = {hb_svm_references_of(work->run->shard, work->pivots, count),
                                         work->machines, work->weights, .bias = first ? NULL : work->bias};
    hb_pass pass = {.kernel = &weigh_rows, HB_ARGUMENTS(arguments)};
    HB_TRY(upload_weights(work, first, count));
    if (!work->by_features) {
        HB_TRY(upload_references(work, first, &arguments.references));
        pass = hb_svm_deciding_pass(work->exec, &arguments);
    }
    pass.operands[HB_DECIDE_POINTS] = (hb_operand){work->queries, .access = HB_READ};
    pass.operands[HB_DECIDE_VALUES] =
        (hb_operand){work->values, first ? HB_UPDATE : HB_WRITE, 0, work->machines};
    const double rows = (double)hb_rows_shape(work->queries)->total, cols = (double)arguments.references.cols;
    hb_work(work->exec, HB_ARITHMETIC_FLOAT64,
            2 * rows * (double)count * ((work->by_features ? 0 : cols) + (double)work->machines),
            sizeof(float) * cols * ((double)count + (first ? 0 : rows)));
    HB_TRY(hb_run(work->exec, &pass));
    hb_free(work->exec, arguments.references.index.memory);
    return HB_OK;
}

static hb_status open_predicting(predicting *work) {
    HB_TRY(work->by_all_rows ? hb_svm_all_labels(work->run, &work->labels) : HB_OK);
    HB_TRY(open_blocks(work));
    HB_TRY(HB_HOST_NEW(work->exec, work->host_weights, work->most_terms * work->most_machines));
    HB_TRY(HB_DEVICE_NEW(work->exec, work->weights, work->most_terms * work->most_machines));
    return HB_DEVICE_NEW(work->exec, work->bias, work->most_machines);
}

hb_status hb_svm_predict(const hb_svm_training *run, hb_rows *queries, hb_rows **decisions,
                         hb_rows **labels) {
    hb_exec *exec = run->exec;
    const int64_t total = hb_rows_shape(queries)->total, size = sizeof(double);
    const int64_t outputs = hb_svm_outputs(run->shard), machines = hb_svm_machines(run->shard);
    const bool pairs = hb_svm_by_pairs(run->shard);
    predicting work = {run, exec, queries, .by_all_rows = hb_svm_by_all_rows(run->shard),
                       .by_features = hb_svm_by_features(run->shard)};
    work.terms = work.by_all_rows ? run->shard->train.total : run->model.terms;
    const int64_t group_bytes = hb_min(HB_SVM_GROUP_BYTES, hb_device_room(exec) / 4);
    work.most_machines = hb_min(
        machines, hb_max(outputs, group_bytes / size / hb_max(total, work.by_features ? work.terms : 1)));

    hb_rows *confidences = NULL;
    HB_TRY(hb_rows_create(exec, (hb_shape){total, outputs, sizeof(double), false}, decisions));
    HB_TRY(hb_rows_create(exec, (hb_shape){total, 1, sizeof(int32_t), false}, labels));
    work.values = *decisions;
    if (pairs) {
        HB_TRY(
            hb_rows_create(exec, (hb_shape){total, work.most_machines, sizeof(double), false}, &work.values));
        HB_TRY(hb_rows_create(exec, (hb_shape){total, outputs, sizeof(double), false}, &confidences));
    }
    HB_TRY(open_predicting(&work));
    for (; work.first_machine < machines; work.first_machine += work.machines) {
        work.machines = hb_min(work.most_machines, machines - work.first_machine);
        HB_TRY(hb_upload(exec, work.bias, run->model.bias + work.first_machine, work.machines * size));
        for (int64_t first = 0; first == 0 || first < work.terms; first += work.most_terms) {
            HB_TRY(add_terms(&work, first, hb_min(work.most_terms, work.terms - first)));
        }
        const hb_svm_vote vote = {(int32_t)outputs, hb_svm_machine_at(run->shard, work.first_machine),
                                  pairs ? work.machines : 0, work.first_machine == 0,
                                  work.first_machine + work.machines == machines};
        const hb_access counts = !pairs ? HB_READ : vote.starts ? HB_WRITE : HB_UPDATE;
        HB_TRY(hb_run(
            exec, &(hb_pass){
                      .kernel = &vote_rows,
                      HB_ARGUMENTS(vote),
                      .operands = {[HB_VOTE_DECISIONS] = {*decisions, .access = counts},
                                   [HB_VOTE_LABELS] = {*labels, .access = HB_WRITE},
                                   [HB_VOTE_VALUES] = {pairs ? work.values : NULL, HB_READ, 0, work.machines},
                                   [HB_VOTE_CONFIDENCES] = {confidences, .access = counts}}}));
    }
    return HB_OK;
}
