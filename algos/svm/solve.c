/* Trains every machine: sorts them into batches, gives each batch its rows, and collects the model. */
#include "algos/svm/batch.h"

#include <cblas.h>
#include <stdlib.h>

enum { LEAST_COMPRESSED_RANK = 64 };
static const int64_t most_batch_bytes = INT64_C(12) << 30, most_host_batch_bytes = INT64_C(512) << 20;

/* Compression moves a margin by up to HB_SVM_NEGLIGIBLE times C·K(x, x), which this limits. */
static const double most_compressed_cost = 1e3;

typedef struct {
    hb_svm_training *run;
    hb_answer *answer;
    int64_t *starts,
        *by_class; /* this rank's rows of class c are by_class[starts[c]] to before by_class[starts[c + 1]] */
    double *sizes; /* of the classes, over all ranks */
    hb_svm_task *tasks; /* those with the most rows first */
    int64_t count;
} schedule;

static hb_status sort_rows(schedule *plan) {
    hb_exec *exec = plan->run->exec;
    const hb_matrix *train = &plan->run->shard->train;
    const int classes = plan->run->shard->classes;
    HB_TRY(HB_HOST_NEW(exec, plan->starts, classes + 1));
    HB_TRY(HB_HOST_NEW(exec, plan->sizes, classes));
    HB_TRY(hb_svm_by_pairs(plan->run->shard) ? HB_HOST_NEW(exec, plan->by_class, train->rows) : HB_OK);
    hb_svm_sort_by_class(train->labels, train->rows, classes, plan->starts, plan->by_class);
    for (int c = 0; c < classes; c++) {
        plan->sizes[c] = (double)(plan->starts[c + 1] - plan->starts[c]);
    }
    return hb_merge_ranks(exec, &hb_sum, plan->sizes, classes);
}

static int most_rows_first(const void *left, const void *right) {
    const hb_svm_task *a = left, *b = right;
    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : (a->machine > b->machine) - (a->machine < b->machine);
}

static hb_status list_tasks(schedule *plan) {
    const hb_problem *shard = plan->run->shard;
    HB_TRY(HB_HOST_NEW(plan->run->exec, plan->tasks, hb_svm_machines(shard)));
    for (int64_t m = 0; m < hb_svm_machines(shard); m++) {
        const hb_svm_machine machine = hb_svm_machine_at(shard, m);
        const int64_t positives = (int64_t)plan->sizes[machine.positive];
        const int64_t negatives = machine.negative == HB_SVM_REST ? shard->train.total - positives
                                                                  : (int64_t)plan->sizes[machine.negative];
        if (positives && negatives) {
            plan->tasks[plan->count++] =
                (hb_svm_task){m, positives + negatives,
                              .segment = {0, shard->train.total, .positive_class = machine.positive}};
        } else {
            plan->run->model.bias[m] = hb_svm_untrained_bias(shard, positives);
        }
    }
    qsort(plan->tasks, (size_t)plan->count, sizeof *plan->tasks, most_rows_first);
    return HB_OK;
}

/* What a task adds to a batch: its rows of G with their state and scratch, and its matrices. */
static int64_t bytes_of(const schedule *plan, int64_t rows, bool compressed) {
    const int64_t rank = plan->run->factor.rank, order = (compressed ? rows : rank) + 1,
                  size = sizeof(double);
    return rows * (rank * size * 3 / 2 + 2 * (int64_t)sizeof(hb_svm_row)) + order * order * size +
           (compressed ? hb_svm_compression_bytes(rank, rows) : 0);
}

/* A machine on all rows is compressed only where its Newton matrix is large, since all it gains is a
 * triangular factor. */
static bool is_compressed(const schedule *plan, const hb_svm_task *task, int64_t room) {
    const hb_svm_factor *factor = &plan->run->factor;
    const hb_problem *shard = plan->run->shard;
    const bool pays = hb_svm_by_pairs(shard)
                          ? factor->rank >= LEAST_COMPRESSED_RANK
                          : factor->rank > HB_SVM_FIRST_RANK && !hb_on_cuda(plan->run->exec);
    return pays && task->rows <= factor->rank && !hb_svm_by_features(shard) &&
           shard->params.values[HB_SVM_C] * factor->largest_diagonal <= most_compressed_cost &&
           bytes_of(plan, task->rows, true) <= room;
}

static int64_t budget_of(const schedule *plan, int64_t room) {
    const bool host = hb_exec_options_of(plan->run->exec)->variant->device == HB_DEVICE_HOST;
    return hb_min(room, host ? most_host_batch_bytes : most_batch_bytes);
}

/* How many tasks, from this one on, make a batch. Host threads take a machine each if there are enough for
 * all, and otherwise share one machine's rows. */
static int batch_size(const schedule *plan, int64_t first, bool compressed, int64_t room) {
    const hb_exec_options *options = hb_exec_options_of(plan->run->exec);
    const bool host = options->variant->device == HB_DEVICE_HOST;
    if (!hb_svm_by_pairs(plan->run->shard) ||
        plan->run->shard->params.values[HB_SVM_DESIGN] != HB_SVM_TUNED || (host && options->threads == 1)) {
        return 1;
    }
    const int64_t budget = budget_of(plan, room);
    const int64_t most = hb_min(hb_min(HB_SVM_MOST_BATCH, plan->count - first),
                                budget / bytes_of(plan, plan->tasks[first].rows, compressed));
    int count = 1;
    while (count < most && is_compressed(plan, &plan->tasks[first + count], room) == compressed) {
        count++;
    }
    return host && 2 * count <= options->threads ? 1 : count;
}

/* Lists this rank's rows of each task, and sets their segments. */
static hb_status list_rows(const schedule *plan, const hb_svm_batch *batch, int64_t **rows, int64_t *count) {
    const hb_problem *shard = plan->run->shard;
    *count = 0;
    for (int i = 0; i < batch->count; i++) {
        *count += hb_min(batch->tasks[i].rows, shard->train.rows);
    }
    HB_TRY(HB_HOST_NEW(plan->run->exec, *rows, *count));
    *count = 0;
    for (hb_svm_task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        const hb_svm_machine machine = hb_svm_machine_at(shard, task->machine);
        task->segment.begin = *count;
        for (int64_t r = 0; machine.negative == HB_SVM_REST && r < shard->train.rows; r++) {
            (*rows)[(*count)++] = r;
        }
        for (int side = 0; machine.negative != HB_SVM_REST && side < 2; side++) {
            const int64_t *start = plan->starts + (side ? machine.positive : machine.negative);
            memcpy(*rows + *count, plan->by_class + *start, (size_t)(start[1] - *start) * sizeof **rows);
            *count += start[1] - *start;
        }
        task->segment.end = *count;
    }
    return HB_OK;
}

static hb_status select_rows(const schedule *plan, hb_svm_batch *batch, int64_t **rows) {
    hb_exec *exec = plan->run->exec;
    int64_t count;
    HB_TRY(list_rows(plan, batch, rows, &count));
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 0,
            2 * sizeof(double) * (double)(batch->count * batch->tasks[0].rows * batch->rank));
    HB_TRY(hb_rows_select(exec, (hb_operand){.rows = batch->factor, .columns = batch->rank}, *rows, count,
                          &batch->factor));
    HB_TRY(hb_rows_select(exec, (hb_operand){.rows = batch->labels}, *rows, count, &batch->labels));
    return hb_rows_select(exec, (hb_operand){.rows = batch->residuals}, *rows, count, &batch->residuals);
}

/* `rows` is as list_rows gave it, or NULL where the batch has the run's own. */
static hb_status collect(const schedule *plan, const hb_svm_batch *batch, const int64_t *rows,
                         hb_rows *duals) {
    hb_exec *exec = plan->run->exec;
    const hb_problem *shard = plan->run->shard;
    hb_svm_model *model = &plan->run->model;
    const int64_t outputs = hb_svm_outputs(shard), machines = hb_svm_machines(shard),
                  shift = hb_rows_first(duals);
    double *values, *own = model->duals + shard->train.first * outputs;
    hb_phase(exec, HB_DOWNLOAD);
    HB_TRY(HB_HOST_NEW(exec, values, hb_rows_count(duals)));
    HB_TRY(hb_rows_download(exec, (hb_operand){.rows = duals}, values));
    for (const hb_svm_task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        const hb_svm_machine machine = hb_svm_machine_at(shard, task->machine);
        for (int64_t i = task->segment.begin; i < hb_min(task->segment.end - shift, hb_rows_count(duals));
             i++) {
            const int64_t row = rows ? rows[i] : i;
            own[row * outputs + hb_svm_dual_column(shard, machine, shard->train.labels[row])] = values[i];
        }
    }
    hb_free(exec, values);
    hb_phase(exec, "newton-solve");
    for (const hb_svm_task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        hb_svm_model_count(shard, &task->outcome, plan->answer, model);
        cblas_dcopy((int)batch->rank, task->point, 1, model->beta + task->machine, (int)machines);
        model->bias[task->machine] = task->point[batch->rank];
    }
    return HB_OK;
}

static hb_status train(const schedule *plan, hb_svm_batch batch, bool compressed) {
    hb_exec *exec = plan->run->exec;
    int64_t *rows = NULL;
    double *points;
    hb_rows *duals;
    hb_svm_compression compression = {0};
    HB_TRY(HB_HOST_NEW(exec, points, batch.count * (batch.rank + 1)));
    for (int i = 0; i < batch.count; i++) {
        batch.tasks[i].point = points + i * (batch.rank + 1);
    }
    if (batch.local) {
        hb_phase(exec, "select");
        HB_TRY(select_rows(plan, &batch, &rows));
        HB_TRY(compressed ? hb_svm_compress(&batch, &compression) : HB_OK);
    }
    HB_TRY(hb_svm_optimise(&batch, &duals));
    if (batch.local) {
        hb_phase(exec, "select");
        HB_TRY(compression.order ? hb_svm_expand(&batch, &compression) : HB_OK);
        hb_rows_free(exec, batch.factor);
        hb_rows_free(exec, batch.labels);
        hb_rows_free(exec, batch.residuals);
    }
    HB_TRY(collect(plan, &batch, rows, duals));
    hb_rows_free(exec, duals);
    hb_free(exec, rows);
    hb_free(exec, points);
    return HB_OK;
}

/* Leaves the interior-point method only those tasks that working sets do not finish. */
static hb_status try_working_sets(schedule *plan, int64_t room) {
    const double *values = plan->run->shard->params.values;
    if (values[HB_SVM_METHOD] != HB_SVM_SMO || values[HB_SVM_DESIGN] != HB_SVM_TUNED) {
        return HB_OK;
    }
    HB_TRY(hb_svm_try_working_sets(plan->run, plan->answer, plan->tasks, plan->count, budget_of(plan, room)));
    int64_t kept = 0;
    for (int64_t i = 0; i < plan->count; i++) {
        if (!plan->tasks[i].outcome.converged) {
            plan->tasks[kept++] = plan->tasks[i];
        }
    }
    plan->count = kept;
    return HB_OK;
}

hb_status hb_svm_solve(hb_svm_training *run, hb_answer *answer) {
    schedule plan = {.run = run, .answer = answer};
    HB_TRY(sort_rows(&plan));
    HB_TRY(list_tasks(&plan));
    const int64_t room = hb_device_room(run->exec) / 2;
    if (hb_svm_by_support(run->shard)) {
        return hb_svm_train_exactly(run, answer, plan.tasks, plan.count, budget_of(&plan, room));
    }
    HB_TRY(try_working_sets(&plan, room));
    for (int64_t first = 0; first < plan.count;) {
        const bool compressed = is_compressed(&plan, &plan.tasks[first], room);
        int count = batch_size(&plan, first, compressed, room);
        hb_svm_agree(run->exec, &count, sizeof count); /* ranks can have different numbers of threads */
        const hb_svm_batch batch = {run,
                                    run->factor.rows,
                                    run->labels,
                                    run->factor.residuals,
                                    compressed || hb_svm_by_pairs(run->shard),
                                    run->factor.rank,
                                    count,
                                    plan.tasks + first};
        HB_TRY(train(&plan, batch, compressed));
        first += count;
    }
    return HB_OK;
}
