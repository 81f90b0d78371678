/* Kernel values for working sets, as products of the factor's rows. */
#include "algos/svm/rounds.h"
#include "variants/dense.h"
#include "variants/threads.h"

static const hb_kernel project_rows = {"SVM project", hb_svm_project_on_host,
                                       HB_IF_CUDA(hb_svm_project_on_cuda)};

/* A column for each member. */
static hb_dense members_of(const hb_svm_round *round, const hb_svm_subproblem *own) {
    const int64_t rank = round->run->factor.rank;
    return hb_dense_of((double *)round->device_rows + own->first * rank, rank, own->members);
}

static hb_status compare(const hb_svm_round *round) {
    hb_exec *exec = round->exec;
    const hb_svm_factor *factor = &round->run->factor;
    HB_TRY(hb_rows_fetch_to_device(exec, (hb_operand){.rows = factor->rows, .columns = factor->rank},
                                   round->rows, round->members, round->device_rows));
    for (const hb_svm_subproblem *own = round->job.subproblems; own < round->job.subproblems + round->count;
         own++) {
        const hb_dense g = members_of(round, own);
        const hb_dense square = hb_dense_of(round->job.squares + own->square, own->members, own->members);
        HB_TRY(hb_on_cuda(exec) ? hb_gemm(exec, 1, hb_transposed(g), g, 0, square)
                                : hb_syrk(exec, 1, hb_transposed(g), 0, square));
    }
    return HB_OK;
}

static hb_status project(const hb_svm_round *round) {
    hb_exec *exec = round->exec;
    const int64_t rank = round->run->factor.rank, total = round->run->shard->train.total;
    const hb_svm_projection job = {rank, round->count, round->points};
    const double entries = (double)total * (double)rank;
    hb_rows *values;
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 2 * entries * round->count, entries * sizeof(double));
    HB_TRY(hb_rows_create(exec, (hb_shape){total, round->count, sizeof(double), false}, &values));
    HB_TRY(hb_run(exec,
                  &(hb_pass){.kernel = &project_rows,
                             HB_ARGUMENTS(job),
                             .operands = {[HB_PROJECT_FACTOR] = {round->run->factor.rows, HB_READ, 0, rank},
                                          [HB_PROJECT_VALUES] = {values, .access = HB_WRITE}}}));
    HB_TRY(hb_rows_download(exec, (hb_operand){.rows = values},
                            round->projections + hb_rows_first(values) * round->count));
    hb_rows_free(exec, values);
    return hb_svm_complete(round->run, round->projections, (size_t)round->count * sizeof(double), true);
}

static void deliver(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_svm_round *round = context;
    for (int64_t i = begin; i < end; i++) {
        const hb_svm_working_set *set = round->sets[i];
        for (int64_t place = 0; place < set->rows; place++) {
            set->values[place] = round->projections[hb_svm_row_at(set, place) * round->count + i];
        }
    }
}

static hb_status evaluate(const hb_svm_round *round) {
    hb_exec *exec = round->exec;
    const int64_t rank = round->run->factor.rank;
    for (int i = 0; i < round->count; i++) {
        const hb_svm_subproblem *own = &round->job.subproblems[i];
        HB_TRY(hb_gemm(exec, 1, members_of(round, own),
                       hb_dense_of(round->job.duals + own->first, own->members, 1), 0,
                       hb_dense_of(round->points + i * rank, rank, 1)));
    }
    HB_TRY(project(round));
    hb_parallel_for(hb_exec_options_of(exec)->threads, round->count, 1, deliver, (void *)round);
    return hb_prefetch(exec, round->points, round->count * rank * (int64_t)sizeof(double));
}

const hb_svm_source hb_svm_factor_source = {compare, evaluate};
