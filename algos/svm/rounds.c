/* Trains machines by working sets, a batch at a time. A round solves each machine's set by SMO, and then
 * reads the factor once to judge the solutions over all rows. */
#include "algos/svm/batch.h"
#include "algos/svm/working_set.h"
#include "variants/dense.h"
#include "variants/threads.h"

#include <cblas.h>

/* Beyond these, the interior-point method is likely to be faster. */
enum { MEMBERS_PER_COLUMN = 4, STEPS_PER_COLUMN = 32, MOST_ROUNDS = 16 };

static const hb_kernel solve_sets = {"SVM working sets", hb_svm_smo_on_host, HB_IF_CUDA(hb_svm_smo_on_cuda)};
static const hb_kernel project_rows = {"SVM project", hb_svm_project_on_host,
                                       HB_IF_CUDA(hb_svm_project_on_cuda)};

typedef struct {
    hb_svm_training *run;
    hb_answer *answer;
    hb_exec *exec;
    int64_t rank, total, most_members;
    int32_t *labels;            /* of all ranks' rows */
    int64_t *starts, *by_class; /* class c's rows are by_class[starts[c]] to before by_class[starts[c + 1]] */

    int count; /* of the sets that are still running */
    hb_svm_working_set *sets[HB_SVM_MOST_BATCH];
    double *points;    /* their w, on the device */
    double *workspace; /* likewise; it only grows */
    int64_t workspace_values;
    /* On the host. */
    double *values;   /* g·w: all rows × sets */
    double *mailing;  /* the vectors of hb_svm_smo, one after another */
    int64_t *members; /* the sets' rows */
    double *point;
} rounds;

static hb_status sort_all_rows(rounds *work) {
    const hb_matrix *train = &work->run->shard->train;
    const int classes = work->run->shard->classes;
    HB_TRY(hb_svm_all_labels(work->run, &work->labels));
    HB_TRY(HB_HOST_NEW(work->exec, work->starts, classes + 1));
    HB_TRY(HB_HOST_NEW(work->exec, work->by_class, train->total));
    hb_svm_sort_by_class(work->labels, train->total, classes, work->starts, work->by_class);
    return HB_OK;
}

/* The device memory that a task can come to need. */
static int64_t bytes_of(const rounds *work, const hb_svm_task *task) {
    const int64_t members = hb_min(task->rows, work->most_members);
    return (members * (members + work->rank + 3) + work->rank + work->total) * (int64_t)sizeof(double);
}

/* Fills in the subproblems and the mailing, and returns the size of all squares. */
static int64_t pose_subproblems(const rounds *work, int64_t members, hb_svm_smo *job) {
    double *duals = work->mailing + work->count, *gradients = duals + members, *floors = gradients + members;
    int64_t first = 0, squares = 0;
    for (int i = 0; i < work->count; i++) {
        const hb_svm_working_set *set = work->sets[i];
        job->subproblems[i] =
            (hb_svm_subproblem){first, squares, set->members, set->steps_left, set->tolerance};
        work->mailing[i] = 0;
        for (int k = 0; k < set->members; k++, first++) {
            work->members[first] = hb_svm_row_at(set, set->places[k]);
            duals[first] = set->duals[k];
            gradients[first] = set->gradients[k];
            floors[first] = hb_svm_sign_at(set, set->places[k]) < 0 ? -set->c : 0;
        }
        squares += hb_round_up((int64_t)set->members * set->members, 32);
    }
    return squares;
}

static hb_status reserve(rounds *work, int64_t values) {
    if (values <= work->workspace_values) {
        return HB_OK;
    }
    hb_free(work->exec, work->workspace);
    work->workspace_values = values;
    return HB_DEVICE_NEW(work->exec, work->workspace, values);
}

/* Gives each set its duals, and the device each w. */
static hb_status solve_subproblems(rounds *work) {
    hb_exec *exec = work->exec;
    const int64_t rank = work->rank, size = sizeof(double);
    int64_t members = 0;
    for (int i = 0; i < work->count; i++) {
        members += work->sets[i]->members;
    }
    hb_svm_smo job = {.c = work->sets[0]->c};
    const int64_t squares = pose_subproblems(work, members, &job), mailed = work->count + 3 * members;
    hb_phase(exec, "select");
    hb_work(exec, HB_ARITHMETIC_FLOAT64, (double)squares * (double)rank,
            (double)((2 * members * rank + squares) * size));
    HB_TRY(reserve(work, squares + members * rank + mailed));
    job.squares = work->workspace;
    double *rows = job.squares + squares;
    job.steps = rows + members * rank;
    job.duals = job.steps + work->count;
    job.gradients = job.duals + members;
    job.floors = job.gradients + members;
    HB_TRY(hb_upload(exec, job.steps, work->mailing, mailed * size));
    HB_TRY(hb_rows_fetch_to_device(exec, (hb_operand){.rows = work->run->factor.rows, .columns = rank},
                                   work->members, members, rows));
    for (const hb_svm_subproblem *own = job.subproblems; own < job.subproblems + work->count; own++) {
        const hb_dense g = hb_dense_of(rows + own->first * rank, rank, own->members);
        const hb_dense square = hb_dense_of(job.squares + own->square, own->members, own->members);
        HB_TRY(hb_on_cuda(exec) ? hb_gemm(exec, 1, hb_transposed(g), g, 0, square)
                                : hb_syrk(exec, 1, hb_transposed(g), 0, square));
    }

    hb_phase(exec, "smo");
    const hb_pass pass = {.kernel = &solve_sets,
                          HB_ARGUMENTS(job),
                          .scratch_bytes = work->most_members * size,
                          .tile_rows = hb_on_cuda(exec) ? 0 : 1};
    HB_TRY(hb_run_small(exec, &pass, work->count));
    HB_TRY(hb_download(exec, work->mailing, job.steps, (work->count + members) * size));
    if (hb_exec_options_of(exec)->comm.ranks > 1) {
        hb_svm_agree(exec, work->mailing, (work->count + members) * size);
        HB_TRY(hb_upload(exec, job.steps, work->mailing, (work->count + members) * size));
    }
    hb_phase(exec, "margins");
    for (int i = 0; i < work->count; i++) {
        hb_svm_working_set *set = work->sets[i];
        const int64_t first = job.subproblems[i].first;
        set->steps_left -= (int)work->mailing[i];
        memcpy(set->duals, work->mailing + work->count + first, (size_t)(set->members * size));
        HB_TRY(hb_gemm(exec, 1, hb_dense_of(rows + first * rank, rank, set->members),
                       hb_dense_of(job.duals + first, set->members, 1), 0,
                       hb_dense_of(work->points + i * rank, rank, 1)));
    }
    return HB_OK;
}

static hb_status project(const rounds *work) {
    hb_exec *exec = work->exec;
    const hb_svm_projection job = {work->rank, work->count, work->points};
    const double entries = (double)work->total * (double)work->rank;
    hb_rows *values;
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 2 * entries * work->count, entries * sizeof(double));
    HB_TRY(hb_rows_create(exec, (hb_shape){work->total, work->count, sizeof(double), false}, &values));
    HB_TRY(hb_run(
        exec, &(hb_pass){.kernel = &project_rows,
                         HB_ARGUMENTS(job),
                         .operands = {[HB_PROJECT_FACTOR] = {work->run->factor.rows, HB_READ, 0, work->rank},
                                      [HB_PROJECT_VALUES] = {values, .access = HB_WRITE}}}));
    HB_TRY(hb_rows_download(exec, (hb_operand){.rows = values},
                            work->values + hb_rows_first(values) * work->count));
    hb_rows_free(exec, values);
    return hb_svm_complete(work->run, work->values, (size_t)work->count * sizeof(double), true);
}

static void review_sets(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const rounds *work = context;
    for (int64_t i = begin; i < end; i++) {
        hb_svm_review_set(work->sets[i], work->values + i, work->count);
    }
}

/* Puts a machine that has converged in the model. */
static hb_status collect(const rounds *work, int i) {
    const hb_svm_working_set *set = work->sets[i];
    const hb_problem *shard = work->run->shard;
    hb_svm_model *model = &work->run->model;
    const hb_svm_machine machine = hb_svm_machine_at(shard, set->index);
    for (int k = 0; k < set->members; k++) {
        const int64_t row = hb_svm_row_at(set, set->places[k]);
        model->duals[row * hb_svm_outputs(shard) + hb_svm_dual_column(shard, machine, work->labels[row])] =
            fmax(-set->c, fmin(set->duals[k], set->c));
    }
    HB_TRY(hb_download(work->exec, work->point, work->points + i * work->rank,
                       work->rank * (int64_t)sizeof(double)));
    hb_svm_agree(work->exec, work->point, work->rank * (int64_t)sizeof(double));
    cblas_dcopy((int)work->rank, work->point, 1, model->beta + set->index, (int)hb_svm_machines(shard));
    model->bias[set->index] = set->bias;
    hb_svm_model_count(shard, &set->outcome, work->answer, model);
    return HB_OK;
}

static hb_status run_round(rounds *work) {
    HB_TRY(solve_subproblems(work));
    HB_TRY(project(work));
    hb_parallel_for(work->count > 1 ? hb_exec_options_of(work->exec)->threads : 1, work->count, 1,
                    review_sets, work);
    HB_TRY(hb_prefetch(work->exec, work->points, work->count * work->rank * (int64_t)sizeof(double)));
    int kept = 0;
    for (int i = 0; i < work->count; i++) {
        HB_TRY(work->sets[i]->status == HB_SET_CONVERGED ? collect(work, i) : HB_OK);
        if (work->sets[i]->status == HB_SET_RUNNING) {
            work->sets[kept++] = work->sets[i];
        }
    }
    work->count = kept;
    return HB_OK;
}

static hb_status open_set(const rounds *work, const hb_svm_task *task, hb_svm_working_set *set) {
    const double *values = work->run->shard->params.values;
    const hb_svm_machine machine = hb_svm_machine_at(work->run->shard, task->machine);
    const int64_t *positive = work->starts + machine.positive, most = hb_min(task->rows, work->most_members);
    *set = (hb_svm_working_set){.index = task->machine,
                                .c = values[HB_SVM_C],
                                .most_members = (int)work->most_members,
                                .most_rounds = (int)fmin(MOST_ROUNDS, values[HB_SVM_ITERS]),
                                .by_class = work->by_class,
                                .rows = task->rows,
                                .negatives = task->rows - (positive[1] - positive[0]),
                                .first_negative =
                                    machine.negative == HB_SVM_REST ? 0 : work->starts[machine.negative],
                                .first_positive = positive[0],
                                .steps_left = (int)(STEPS_PER_COLUMN * work->rank)};
    HB_TRY(HB_HOST_NEW(work->exec, set->places, most));
    HB_TRY(HB_HOST_NEW(work->exec, set->margins, task->rows + 2 * most));
    set->duals = set->margins + task->rows;
    set->gradients = set->duals + most;
    hb_svm_start_set(set);
    return HB_OK;
}

/* Returns in `any` whether a machine converged. */
static hb_status train_batch(rounds *work, hb_svm_task *tasks, int count, bool *any) {
    hb_exec *exec = work->exec;
    const int64_t members = count * hb_min(tasks[0].rows, work->most_members);
    hb_svm_working_set *sets;
    HB_TRY(HB_HOST_NEW(exec, sets, count));
    HB_TRY(HB_DEVICE_NEW(exec, work->points, count * work->rank));
    HB_TRY(HB_HOST_NEW(exec, work->values, count * work->total));
    HB_TRY(HB_HOST_NEW(exec, work->mailing, count + 3 * members));
    HB_TRY(HB_HOST_NEW(exec, work->members, members));
    for (work->count = 0; work->count < count; work->count++) {
        HB_TRY(open_set(work, &tasks[work->count], work->sets[work->count] = &sets[work->count]));
    }
    while (work->count) {
        HB_TRY(run_round(work));
    }
    *any = false;
    for (int i = 0; i < count; i++) {
        *any |= tasks[i].outcome.converged = sets[i].outcome.converged;
        hb_free(exec, sets[i].places);
        hb_free(exec, sets[i].margins);
    }
    const void *memory[] = {work->points, work->values, work->mailing, work->members, sets};
    for (size_t i = 0; i < HB_COUNT(memory); i++) {
        hb_free(exec, memory[i]);
    }
    return HB_OK;
}

hb_status hb_svm_try_working_sets(hb_svm_training *run, hb_answer *answer, hb_svm_task *tasks, int64_t count,
                                  int64_t budget) {
    const int64_t rank = run->factor.rank;
    rounds work = {run,
                   answer,
                   run->exec,
                   rank,
                   run->shard->train.total,
                   .most_members = hb_min(HB_SVM_MOST_MEMBERS, MEMBERS_PER_COLUMN * rank)};
    /* A round reads all rows, which is too much for a machine whose own matrix has fewer entries. */
    while (count > 0 && tasks[count - 1].rows < work.total / tasks[count - 1].rows) {
        count--;
    }
    if (count == 0 || rank == 0 || bytes_of(&work, tasks) > hb_device_room(run->exec) / 2) {
        return HB_OK;
    }
    hb_phase(run->exec, "select");
    HB_TRY(sort_all_rows(&work));
    HB_TRY(HB_HOST_NEW(run->exec, work.point, rank));
    bool promising = true;
    for (int64_t first = 0; first < count && promising;) {
        const int64_t most = hb_max(1, hb_min(HB_SVM_MOST_BATCH, budget / bytes_of(&work, tasks + first)));
        const int size = (int)hb_divide_up(count - first, hb_divide_up(count - first, most));
        HB_TRY(train_batch(&work, tasks + first, size, &promising));
        first += size;
    }
    const void *memory[] = {work.workspace, work.labels, work.starts, work.by_class, work.point};
    for (size_t i = 0; i < HB_COUNT(memory); i++) {
        hb_free(run->exec, memory[i]);
    }
    return HB_OK;
}
