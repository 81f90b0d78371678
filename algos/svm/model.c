/* What follows from a problem's parameters, and the trained model's place in an answer. */
#include "algos/svm/svm.h"

#include <inttypes.h>
#include <stdio.h>

hb_svm_kernel hb_svm_kernel_of(const hb_problem *problem) {
    const double *values = problem->params.values;
    return (hb_svm_kernel){(hb_svm_kind)values[HB_SVM_KERNEL], (int)values[HB_SVM_DEGREE],
                           values[HB_SVM_GAMMA], values[HB_SVM_COEF0]};
}

int64_t hb_svm_most_pivots(const hb_problem *problem) {
    const int64_t most = hb_min((int64_t)problem->params.values[HB_SVM_RANK], problem->train.total);
    return hb_svm_kernel_of(problem).kind == HB_SVM_LINEAR ? hb_min(most, problem->train.cols) : most;
}

hb_status hb_svm_model_open(const hb_problem *problem, int64_t pivot_count, hb_answer *answer,
                            hb_svm_model *model) {
    *model = (hb_svm_model){.pivot_count = pivot_count};
    HB_TRY(hb_answer_add_array(answer, "pivots", HB_INT64, pivot_count, 0, &model->pivots));
    HB_TRY(hb_answer_add_array(answer, "beta", HB_FLOAT64, pivot_count, hb_svm_array_cols(problem),
                               &model->beta));
    return hb_answer_add_array(answer, "bias", HB_FLOAT64, hb_svm_machines(problem), 0, &model->bias);
}

void hb_svm_model_count(const hb_problem *problem, const hb_svm_outcome *outcome, hb_answer *answer,
                        hb_svm_model *model) {
    model->objective += outcome->objective;
    model->iterations += outcome->iterations;
    if (!outcome->converged && !answer->unconverged[0]) {
        const bool spent = (double)outcome->iterations == problem->params.values[HB_SVM_ITERS];
        snprintf(answer->unconverged, sizeof answer->unconverged,
                 "the interior-point solver did not converge: after %" PRId64
                 " iterations the relative duality gap is %.2g, and %s",
                 outcome->iterations, outcome->gap,
                 spent ? "iters allows no more"
                       : "float64 cannot solve for another step; lower C, or scale the features down");
    }
}

void hb_svm_model_close(const hb_svm_model *model, hb_answer *answer) {
    hb_answer_add_metric(answer, "objective", HB_METRIC_REAL, model->objective);
    hb_answer_add_metric(answer, "iterations", HB_METRIC_INTEGER, (double)model->iterations);
    hb_answer_add_metric(answer, "converged", HB_METRIC_BOOLEAN, !answer->unconverged[0]);
    hb_answer_add_metric(answer, "residual_trace", HB_METRIC_REAL, model->residual_trace);
    hb_answer_add_metric(answer, "pivot_count", HB_METRIC_INTEGER, (double)model->pivot_count);
}
