/* Trains machines by working sets, a batch at a time. A round solves each machine's set, and then judges the
 * solutions over all rows. */
#include "algos/svm/rounds.h"
#include "algos/svm/batch.h"
#include "variants/threads.h"

#include <cblas.h>

/* Beyond these, the interior-point method is likely to be faster. */
enum { MEMBERS_PER_COLUMN = 4, STEPS_PER_COLUMN = 32, MOST_ROUNDS = 16 };

enum { LEAST_EXACT_MEMBERS = 16, MOST_EXACT_STEPS = 1 << 18 }; /* of one round */

enum { LEAST_DESCENDING_COLS = 11 }; /* in fewer, the kernel matrix is too ill-conditioned */

static const hb_kernel solve_sets = {"SVM working sets", hb_svm_smo_on_host, HB_IF_CUDA(hb_svm_smo_on_cuda)};

typedef struct {
    hb_svm_round round;
    hb_answer *answer;
    bool exact;
    const hb_svm_source *source;
    int64_t rank, total, most_active;
    int64_t row_values; /* the float64 values that hold a member's row */

    double *workspace; /* on the device; it only grows */
    int64_t workspace_values;
    /* On the host. */
    double *mailing; /* the vectors of hb_svm_smo, one after another */
    double *point;
} training;

static hb_status sort_all_rows(hb_svm_round *round) {
    const hb_matrix *train = &round->run->shard->train;
    const int classes = round->run->shard->classes;
    HB_TRY(hb_svm_all_labels(round->run, &round->labels));
    HB_TRY(HB_HOST_NEW(round->exec, round->starts, classes + 1));
    HB_TRY(HB_HOST_NEW(round->exec, round->by_class, train->total));
    hb_svm_sort_by_class(round->labels, train->total, classes, round->starts, round->by_class);
    return HB_OK;
}

/* The device memory that a task can come to need. The exact kernel also widens the members' rows. */
static int64_t bytes_of(const training *work, const hb_svm_task *task) {
    const int64_t members = hb_min(task->rows, work->most_active);
    const int64_t others =
        work->exact ? members * (2 * work->row_values + HB_SVM_MOST_BATCH) : work->rank + work->total;
    return (members * (members + work->row_values + 3) + others) * (int64_t)sizeof(double);
}

/* Fills in the subproblems and the mailing, and returns the size of all squares. */
static int64_t pose_subproblems(training *work) {
    hb_svm_round *round = &work->round;
    round->members = 0;
    for (int i = 0; i < round->count; i++) {
        round->members += round->sets[i]->active;
    }
    double *duals = work->mailing + round->count, *gradients = duals + round->members,
           *floors = gradients + round->members;
    int64_t first = 0, squares = 0;
    for (int i = 0; i < round->count; i++) {
        const hb_svm_working_set *set = round->sets[i];
        round->job.subproblems[i] =
            (hb_svm_subproblem){first, squares, set->active, set->steps_left, set->tolerance};
        work->mailing[i] = 0;
        for (const int64_t *pick = set->picks; pick < set->picks + set->active; pick++, first++) {
            round->rows[first] = hb_svm_row_at(set, set->places[*pick]);
            duals[first] = set->duals[*pick];
            gradients[first] = hb_svm_gradient_of(set, *pick);
            floors[first] = hb_svm_floor_of(set, *pick);
        }
        squares += hb_round_up((int64_t)set->active * set->active, 32);
    }
    return squares;
}

static hb_status reserve(training *work, int64_t values) {
    if (values <= work->workspace_values) {
        return HB_OK;
    }
    hb_free(work->round.exec, work->workspace);
    work->workspace_values = values;
    return HB_DEVICE_NEW(work->round.exec, work->workspace, values);
}

static hb_status send_subproblems(training *work) {
    hb_svm_round *round = &work->round;
    hb_svm_smo *job = &round->job;
    const int64_t squares = pose_subproblems(work), members = round->members, size = sizeof(double);
    const int64_t mailed = round->count + 3 * members, rows = members * work->row_values;
    hb_phase(round->exec, "select");
    hb_work(round->exec, HB_ARITHMETIC_FLOAT64,
            (double)squares * (double)(work->exact ? round->run->shard->train.cols : work->rank),
            (double)((2 * rows + squares) * size));
    HB_TRY(reserve(work, squares + rows + mailed));
    job->c = round->sets[0]->c;
    job->descends = round->run->shard->train.cols >= LEAST_DESCENDING_COLS &&
                    round->run->shard->params.values[HB_SVM_KERNEL] == HB_SVM_RBF;
    job->squares = work->workspace;
    round->device_rows = job->squares + squares;
    job->steps = job->squares + squares + rows;
    job->duals = job->steps + round->count;
    job->gradients = job->duals + members;
    job->floors = job->gradients + members;
    HB_TRY(hb_upload(round->exec, job->steps, work->mailing, mailed * size));
    return work->source->compare(round);
}

/* Leaves the duals both in the sets and on the device. */
static hb_status solve_subproblems(const training *work) {
    const hb_svm_round *round = &work->round;
    hb_exec *exec = round->exec;
    const int64_t bytes = (round->count + round->members) * (int64_t)sizeof(double);
    hb_phase(exec, "smo");
    const hb_pass pass = {.kernel = &solve_sets,
                          HB_ARGUMENTS(round->job),
                          .scratch_bytes = hb_on_cuda(exec)
                                               ? hb_svm_descent_bytes(round->count, round->members)
                                               : work->most_active * (int64_t)sizeof(double),
                          .tile_rows = hb_on_cuda(exec) ? 0 : 1};
    HB_TRY(hb_run_small(exec, &pass, round->count));
    HB_TRY(hb_download(exec, work->mailing, round->job.steps, bytes));
    if (hb_exec_options_of(exec)->comm.ranks > 1) {
        hb_svm_agree(exec, work->mailing, bytes);
        HB_TRY(hb_upload(exec, round->job.steps, work->mailing, bytes));
    }
    const double *dual = work->mailing + round->count;
    for (int i = 0; i < round->count; i++) {
        hb_svm_working_set *set = round->sets[i];
        set->steps_left -= set->persists ? 0 : (int)work->mailing[i];
        for (const int64_t *pick = set->picks; pick < set->picks + set->active; pick++, dual++) {
            set->changes[*pick] = *dual - set->duals[*pick];
            set->duals[*pick] = *dual;
        }
    }
    return HB_OK;
}

static void review_sets(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_svm_round *round = context;
    for (int64_t i = begin; i < end; i++) {
        hb_svm_review_set(round->sets[i]);
    }
}

/* Puts a machine in the model. */
static hb_status collect(const training *work, int i) {
    const hb_svm_round *round = &work->round;
    const hb_svm_working_set *set = round->sets[i];
    const hb_problem *shard = round->run->shard;
    hb_svm_model *model = &round->run->model;
    const hb_svm_machine machine = hb_svm_machine_at(shard, set->index);
    for (int64_t k = 0; k < set->members; k++) {
        const int64_t row = hb_svm_row_at(set, set->places[k]);
        model->duals[row * hb_svm_outputs(shard) + hb_svm_dual_column(shard, machine, round->labels[row])] =
            fmax(-set->c, fmin(set->duals[k], set->c));
    }
    model->bias[set->index] = set->bias;
    hb_svm_model_count(shard, &set->outcome, work->answer, model);
    if (!work->exact) {
        const int64_t bytes = work->rank * (int64_t)sizeof(double);
        HB_TRY(hb_download(round->exec, work->point, round->points + i * work->rank, bytes));
        hb_svm_agree(round->exec, work->point, bytes);
        cblas_dcopy((int)work->rank, work->point, 1, model->beta + set->index, (int)hb_svm_machines(shard));
    }
    return HB_OK;
}

static hb_status run_round(training *work) {
    hb_svm_round *round = &work->round;
    HB_TRY(send_subproblems(work));
    HB_TRY(solve_subproblems(work));
    hb_phase(round->exec, "margins");
    HB_TRY(work->source->evaluate(round));
    hb_parallel_for(hb_exec_options_of(round->exec)->threads, round->count, 1, review_sets, round);
    int kept = 0;
    for (int i = 0; i < round->count; i++) {
        if (round->sets[i]->status == HB_SET_RUNNING) {
            round->sets[kept++] = round->sets[i];
        } else if (round->sets[i]->status == HB_SET_CONVERGED || work->exact) {
            HB_TRY(collect(work, i));
        }
    }
    round->count = kept;
    return HB_OK;
}

/* Where a cap on memory shrinks the exact kernel's sets, each round does that much less. */
static int most_rounds_of(const training *work) {
    const int64_t iters = (int64_t)work->round.run->shard->params.values[HB_SVM_ITERS];
    return (int)(work->exact ? iters * (HB_SVM_MOST_MEMBERS / work->most_active)
                             : hb_min(iters, MOST_ROUNDS));
}

static hb_status open_set(const training *work, const hb_svm_task *task, hb_svm_working_set *set) {
    const hb_svm_round *round = &work->round;
    const double *values = round->run->shard->params.values;
    const hb_svm_machine machine = hb_svm_machine_at(round->run->shard, task->machine);
    const int64_t *positive = round->starts + machine.positive,
                  active = hb_min(task->rows, work->most_active);
    const int64_t members = work->exact ? task->rows : active;
    *set = (hb_svm_working_set){
        .index = task->machine,
        .c = values[HB_SVM_C],
        .most_active = (int)work->most_active,
        .most_rounds = most_rounds_of(work),
        .persists = work->exact,
        .by_class = round->by_class,
        .rows = task->rows,
        .negatives = task->rows - (positive[1] - positive[0]),
        .first_negative = machine.negative == HB_SVM_REST ? 0 : round->starts[machine.negative],
        .first_positive = positive[0],
        .steps_left = work->exact ? MOST_EXACT_STEPS : (int)(STEPS_PER_COLUMN * work->rank)};
    HB_TRY(HB_HOST_NEW(round->exec, set->picks, 2 * active + members));
    HB_TRY(HB_HOST_NEW(round->exec, set->values, 2 * (task->rows + members)));
    set->joiners = set->picks + active;
    set->places = set->joiners + active;
    set->margins = set->values + task->rows;
    set->duals = set->margins + task->rows;
    set->changes = set->duals + members;
    hb_svm_start_set(set);
    return HB_OK;
}

/* Returns in `any` whether a machine converged. */
static hb_status train_batch(training *work, hb_svm_task *tasks, int count, bool *any) {
    hb_svm_round *round = &work->round;
    hb_exec *exec = round->exec;
    const int64_t members = count * hb_min(tasks[0].rows, work->most_active);
    hb_svm_working_set *sets;
    HB_TRY(HB_HOST_NEW(exec, sets, count));
    HB_TRY(HB_HOST_NEW(exec, work->mailing, count + 3 * members));
    HB_TRY(HB_HOST_NEW(exec, round->rows, members));
    if (!work->exact) {
        HB_TRY(HB_DEVICE_NEW(exec, round->points, count * work->rank));
        HB_TRY(HB_HOST_NEW(exec, round->projections, count * work->total));
    }
    for (round->count = 0; round->count < count; round->count++) {
        HB_TRY(open_set(work, &tasks[round->count], round->sets[round->count] = &sets[round->count]));
    }
    while (round->count) {
        HB_TRY(run_round(work));
    }
    *any = false;
    for (int i = 0; i < count; i++) {
        *any |= tasks[i].outcome.converged = sets[i].outcome.converged;
        hb_free(exec, sets[i].picks);
        hb_free(exec, sets[i].values);
    }
    const void *memory[] = {round->points, round->projections, work->mailing, round->rows, sets};
    for (size_t i = 0; i < HB_COUNT(memory); i++) {
        hb_free(exec, memory[i]);
    }
    return HB_OK;
}

/* With the factor, stops after a batch in which no machine converged. */
static hb_status train_batches(training *work, hb_svm_task *tasks, int64_t count, int64_t budget) {
    bool promising = true;
    for (int64_t first = 0; first < count && (promising || work->exact);) {
        const int64_t most = hb_max(1, hb_min(HB_SVM_MOST_BATCH, budget / bytes_of(work, tasks + first)));
        const int size = (int)hb_divide_up(count - first, hb_divide_up(count - first, most));
        HB_TRY(train_batch(work, tasks + first, size, &promising));
        first += size;
    }
    return HB_OK;
}

static void close_training(const training *work) {
    const hb_svm_round *round = &work->round;
    for (int32_t label = 0; round->classes && label < round->run->shard->classes; label++) {
        hb_rows_free(round->exec, round->classes[label]);
    }
    const void *memory[] = {work->workspace, work->point,     round->labels,
                            round->starts,   round->by_class, round->classes};
    for (size_t i = 0; i < HB_COUNT(memory); i++) {
        hb_free(round->exec, memory[i]);
    }
}

hb_status hb_svm_try_working_sets(hb_svm_training *run, hb_answer *answer, hb_svm_task *tasks, int64_t count,
                                  int64_t budget) {
    const int64_t rank = run->factor.rank;
    training work = {.round = {.run = run, .exec = run->exec},
                     .answer = answer,
                     .source = &hb_svm_factor_source,
                     .rank = rank,
                     .total = run->shard->train.total,
                     .most_active = hb_min(HB_SVM_MOST_MEMBERS, MEMBERS_PER_COLUMN * rank),
                     .row_values = rank};
    /* A round reads all rows, which is too much for a machine whose own matrix has fewer entries. */
    while (count > 0 && tasks[count - 1].rows < work.total / tasks[count - 1].rows) {
        count--;
    }
    if (count == 0 || rank == 0 || bytes_of(&work, tasks) > hb_device_room(run->exec) / 2) {
        return HB_OK;
    }
    hb_phase(run->exec, "select");
    HB_TRY(sort_all_rows(&work.round));
    HB_TRY(HB_HOST_NEW(run->exec, work.point, rank));
    HB_TRY(train_batches(&work, tasks, count, budget));
    close_training(&work);
    return HB_OK;
}

hb_status hb_svm_train_exactly(hb_svm_training *run, hb_answer *answer, hb_svm_task *tasks, int64_t count,
                               int64_t budget) {
    training work = {.round = {.run = run, .exec = run->exec},
                     .answer = answer,
                     .exact = true,
                     .source = &hb_svm_exact_source,
                     .most_active = HB_SVM_MOST_MEMBERS,
                     .row_values = hb_divide_up(run->shard->train.cols, 2)};
    HB_TRY(sort_all_rows(&work.round));
    HB_TRY(hb_svm_split_classes(&work.round));
    budget = hb_min(budget, hb_device_room(run->exec) / 2);
    while (count > 0 && work.most_active > LEAST_EXACT_MEMBERS && bytes_of(&work, tasks) > budget) {
        work.most_active /= 2;
    }
    HB_TRY(train_batches(&work, tasks, count, budget));
    HB_TRY(hb_svm_model_add_support(run->shard, work.round.labels, answer, &run->model));
    close_training(&work);
    return HB_OK;
}
