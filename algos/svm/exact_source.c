/* Kernel values for working sets, straight from the rows. A round adds to a machine's values what the changes
 * in its duals give. It takes a class at a time, so that no row meets a machine that it has no part in. */
#include "algos/svm/rounds.h"

static hb_status compare(const hb_svm_round *round) {
    const hb_problem *shard = round->run->shard;
    HB_TRY(hb_rows_fetch_to_device(round->exec, (hb_operand){.rows = round->run->points}, round->rows,
                                   round->members, round->device_rows));
    for (const hb_svm_subproblem *own = round->job.subproblems; own < round->job.subproblems + round->count;
         own++) {
        const float *points = (float *)round->device_rows + own->first * shard->train.cols;
        HB_TRY(hb_svm_compare_mutually(round->exec, hb_svm_references_of(shard, points, own->members),
                                       round->job.squares + own->square));
    }
    return HB_OK;
}

/* How many of a class's rows come before this row. */
static int64_t count_before(const hb_svm_round *round, int32_t label, int64_t row) {
    int64_t low = round->starts[label];
    for (int64_t high = round->starts[label + 1]; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (round->by_class[middle] < row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low - round->starts[label];
}

hb_status hb_svm_split_classes(hb_svm_round *round) {
    const hb_problem *shard = round->run->shard;
    const hb_matrix *train = &shard->train;
    int64_t *own;
    HB_TRY(hb_host_alloc(round->exec, shard->classes, sizeof(void *), &round->classes));
    HB_TRY(HB_HOST_NEW(round->exec, own, train->rows));
    for (int32_t label = 0; label < shard->classes; label++) {
        const int64_t before = count_before(round, label, train->first),
                      count = count_before(round, label, train->first + train->rows) - before;
        for (int64_t i = 0; i < count; i++) {
            own[i] = round->by_class[round->starts[label] + before + i] - train->first;
        }
        HB_TRY(hb_rows_select(round->exec, (hb_operand){.rows = round->run->points}, own, count,
                              &round->classes[label]));
    }
    hb_free(round->exec, own);
    return HB_OK;
}

/* What changes the values of one class's rows. */
typedef struct {
    int32_t label;
    int count; /* of the sets that take them */
    const hb_svm_working_set *sets[HB_SVM_MOST_BATCH];
    int64_t terms, *rows; /* the rows whose duals changed */
    double *weights;      /* a bias of 0 for each set, and then the changes: terms × sets */
    int64_t *slots;       /* where there are several sets: each row's term, or -1 */
} update;

static void list_terms(const hb_svm_round *round, update *job) {
    job->count = 0;
    job->terms = 0;
    for (int i = 0; i < round->count; i++) {
        const hb_svm_machine machine = hb_svm_machine_at(round->run->shard, round->sets[i]->index);
        job->sets[job->count] = round->sets[i];
        job->count += hb_svm_dual_column(round->run->shard, machine, job->label) >= 0;
    }
    const size_t bytes = (size_t)job->count * sizeof *job->weights;
    memset(job->weights, 0, bytes);
    for (int i = 0; i < job->count; i++) {
        const hb_svm_working_set *set = job->sets[i];
        for (const int64_t *pick = set->picks; pick < set->picks + set->active; pick++) {
            const int64_t row = hb_svm_row_at(set, set->places[*pick]);
            int64_t own = -1, *slot = job->slots ? job->slots + row : &own;
            if (set->changes[*pick] != 0 && *slot < 0) {
                job->rows[ *slot = job->terms++] = row;
                memset(job->weights + job->terms * job->count, 0, bytes);
            }
            if (*slot >= 0) {
                job->weights[(1 + *slot) * job->count + i] = set->changes[*pick];
            }
        }
    }
    for (int64_t j = 0; job->slots && j < job->terms; j++) {
        job->slots[job->rows[j]] = -1;
    }
}

/* Gives this rank's part of the class's rows × sets. */
static hb_status sum_terms(const hb_svm_round *round, const update *job, double *sums) {
    hb_exec *exec = round->exec;
    const hb_problem *shard = round->run->shard;
    hb_rows *points = round->classes[job->label], *values;
    double *weights;
    HB_TRY(HB_DEVICE_NEW(exec, weights, (1 + job->terms) * job->count));
    HB_TRY(hb_rows_create_local(exec, (hb_shape){hb_rows_count(points), job->count, sizeof *sums, false},
                                &values));
    HB_TRY(hb_upload(exec, weights, job->weights, (1 + job->terms) * job->count * (int64_t)sizeof *weights));
    HB_TRY(hb_rows_fetch_to_device(exec, (hb_operand){.rows = round->run->points}, job->rows, job->terms,
                                   round->device_rows));
    hb_svm_decide_arguments arguments = {hb_svm_references_of(shard, round->device_rows, job->terms),
                                         job->count, weights + job->count, .bias = weights};
    hb_pass pass = hb_svm_deciding_pass(exec, &arguments);
    pass.operands[HB_DECIDE_POINTS] = (hb_operand){points, .access = HB_READ};
    pass.operands[HB_DECIDE_VALUES] = (hb_operand){values, .access = HB_WRITE};
    const double rows = (double)(round->starts[job->label + 1] - round->starts[job->label]),
                 cols = (double)shard->train.cols;
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 2 * rows * (double)job->terms * (cols + job->count),
            sizeof(float) * cols * (rows + (double)job->terms));
    HB_TRY(hb_run(exec, &pass));
    HB_TRY(hb_rows_download(exec, (hb_operand){.rows = values}, sums));
    hb_rows_free(exec, values);
    hb_free(exec, weights);
    return HB_OK;
}

/* The place of a class's first row. */
static int64_t place_of(const hb_svm_working_set *set, int64_t start) {
    if (start == set->first_positive) {
        return set->negatives;
    }
    return start - set->first_negative - (start > set->first_positive ? set->rows - set->negatives : 0);
}

static hb_status update_class(const hb_svm_round *round, update *job) {
    hb_exec *exec = round->exec;
    const int64_t start = round->starts[job->label], rows = round->starts[job->label + 1] - start;
    list_terms(round, job);
    if (rows == 0 || job->terms == 0) {
        return HB_OK;
    }
    double *sums;
    HB_TRY(HB_HOST_NEW(exec, sums, rows * job->count));
    const bool shared = hb_exec_options_of(exec)->comm.ranks > 1;
    memset(sums, 0, shared ? (size_t)(rows * job->count) * sizeof *sums : 0);
    HB_TRY(sum_terms(round, job,
                     sums + count_before(round, job->label, round->run->shard->train.first) * job->count));
    HB_TRY(shared ? hb_merge_ranks(exec, &hb_sum, sums, rows * job->count) : HB_OK);
    for (int i = 0, count = job->count; i < count; i++) {
        double *values = job->sets[i]->values + place_of(job->sets[i], start);
        for (int64_t r = 0; r < rows; r++) {
            values[r] += sums[r * count + i];
        }
    }
    hb_free(exec, sums);
    return HB_OK;
}

static hb_status evaluate(const hb_svm_round *round) {
    hb_exec *exec = round->exec;
    const hb_problem *shard = round->run->shard;
    update job = {0};
    HB_TRY(HB_HOST_NEW(exec, job.rows, round->members));
    HB_TRY(HB_HOST_NEW(exec, job.weights, (1 + round->members) * round->count));
    if (round->count > 1) {
        HB_TRY(HB_HOST_NEW(exec, job.slots, shard->train.total));
        memset(job.slots, -1, (size_t)shard->train.total * sizeof *job.slots);
    }
    for (; job.label < shard->classes; job.label++) {
        HB_TRY(update_class(round, &job));
    }
    hb_free(exec, job.rows);
    hb_free(exec, job.weights);
    hb_free(exec, job.slots);
    return HB_OK;
}

const hb_svm_source hb_svm_exact_source = {compare, evaluate};
