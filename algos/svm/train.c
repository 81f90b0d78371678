/* An SVM run: factor the kernel, solve for each machine, predict. */
#include "algos/svm/solve.h"

#include <inttypes.h>
#include <stdio.h>

static hb_status factorise(hb_svm_training *run, hb_answer *answer) {
    const hb_problem *shard = run->shard;
    hb_svm_factor *factor = &run->factor;
    HB_TRY((hb_svm_by_features(shard) ? hb_svm_centre_rows : hb_svm_factorise)(run->exec, shard, run->points,
                                                                               factor));
    HB_TRY(hb_svm_model_add_terms(shard, factor->rank, answer, &run->model));
    for (int64_t j = 0; j < run->model.pivot_count; j++) {
        run->model.pivots[j] = factor->pivots[j];
    }
    run->model.residual_trace = factor->residual_trace;
    const double share = shard->params.values[HB_SVM_RESIDUAL];
    if (share > 0 && factor->residual_trace > share * factor->kernel_trace) {
        snprintf(answer->warning, sizeof answer->warning,
                 "the factor's %" PRId64
                 " columns leave out %.0f%% of the kernel's trace; a higher rank may be more accurate",
                 factor->rank, 100 * factor->residual_trace / factor->kernel_trace);
    }
    return HB_OK;
}

/* Only its time is wanted: the parameters already hold its result. So each rank can sample its own rows. */
static hb_status guess_again(hb_exec *exec, const hb_problem *shard) {
    hb_svm_basis basis;
    hb_phase(exec, "guess");
    HB_TRY(shard->train.rows ? hb_svm_guess_basis(shard, &basis) : HB_OK);
    hb_phase(exec, HB_UPLOAD);
    return HB_OK;
}

hb_status hb_svm_run(hb_exec *exec, const hb_problem *shard, hb_answer *answer) {
    hb_svm_training run = {.exec = exec, .shard = shard};
    const hb_matrix *train = &shard->train;
    HB_TRY(shard->guessed ? guess_again(exec, shard) : HB_OK);
    HB_TRY(hb_rows_input(exec, train, &run.points));
    HB_TRY(
        hb_rows_adopt(exec, (hb_shape){train->total, 1, sizeof(int32_t), false}, train->labels, &run.labels));
    hb_rows *queries = run.points, *decisions, *labels;
    if (shard->test.total) {
        HB_TRY(hb_rows_input(exec, &shard->test, &queries));
    }

    const bool exact = hb_svm_by_support(shard);
    hb_phase(exec, exact ? "select" : "factor");
    HB_TRY(hb_svm_model_open(shard, answer, &run.model));
    HB_TRY(exact ? HB_OK : factorise(&run, answer));
    HB_TRY(hb_svm_solve(&run, answer));
    hb_phase(exec, "predict");
    HB_TRY(exact ? HB_OK : hb_svm_express(&run));
    hb_svm_model_close(&run.model, answer);

    const int64_t outputs = hb_svm_outputs(shard);
    const bool by_all_rows = hb_svm_by_all_rows(shard);
    hb_phase(exec, by_all_rows ? "predict" : HB_DOWNLOAD);
    HB_TRY(hb_svm_complete(&run, run.model.duals, (size_t)outputs * sizeof(double), by_all_rows));
    hb_phase(exec, "predict");
    HB_TRY(hb_svm_predict(&run, queries, &decisions, &labels));

    hb_phase(exec, HB_DOWNLOAD);
    HB_TRY(hb_answer_gather(exec, answer, "labels", HB_INT32, 0, (hb_operand){.rows = labels}));
    return hb_answer_gather(exec, answer, "decision", HB_FLOAT64, hb_svm_array_cols(shard, outputs),
                            (hb_operand){.rows = decisions});
}
