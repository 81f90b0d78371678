/* What follows from a problem's parameters, and the trained model's place in an answer. */
#include "algos/svm/svm.h"
#include "core/sort.h"

#include <inttypes.h>
#include <math.h>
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

hb_svm_machine hb_svm_machine_at(const hb_problem *problem, int64_t index) {
    if (!hb_svm_by_pairs(problem)) {
        return (hb_svm_machine){HB_SVM_REST, problem->classes == 2 ? 1 : (int32_t)index};
    }
    int32_t negative = 0;
    for (; index >= problem->classes - 1 - negative; negative++) {
        index -= problem->classes - 1 - negative;
    }
    return (hb_svm_machine){negative, negative + 1 + (int32_t)index};
}

int64_t hb_svm_sample_rows(int64_t total, int64_t indices[HB_SVM_SAMPLE_ROWS]) {
    const int64_t count = hb_min(total, HB_SVM_SAMPLE_ROWS);
    for (int64_t i = 0; i < count; i++) {
        indices[i] = total * i / count;
    }
    return count;
}

void hb_svm_find_centre(const hb_matrix *rows, const int64_t *indices, int64_t count, double *centre,
                        double *per_scale) {
    for (int64_t c = 0; c < rows->cols; c++) {
        double values[HB_SVM_SAMPLE_ROWS], distance = 0;
        for (int64_t i = 0; i < count; i++) {
            values[i] = hb_svm_entry(rows, indices ? indices[i] : i, c);
        }
        hb_sort_falling(values, count);
        centre[c] = values[count / 2];
        for (int64_t i = 0; i < count; i++) {
            distance += fabs(values[i] - centre[c]);
        }
        per_scale[c] = distance > 0 ? (double)count / distance : 0;
    }
}

hb_status hb_svm_model_open(const hb_problem *problem, hb_answer *answer, hb_svm_model *model) {
    *model = (hb_svm_model){0};
    HB_TRY(hb_answer_add_array(answer, "bias", HB_FLOAT64, hb_svm_machines(problem), 0, &model->bias));
    return hb_answer_add_array(answer, "duals", HB_FLOAT64, problem->train.total,
                               hb_svm_array_cols(problem, hb_svm_outputs(problem)), &model->duals);
}

hb_status hb_svm_model_add_terms(const hb_problem *problem, int64_t terms, hb_answer *answer,
                                 hb_svm_model *model) {
    model->pivot_count = hb_svm_by_features(problem) ? 0 : terms;
    model->terms = terms;
    HB_TRY(hb_answer_add_array(answer, "pivots", HB_INT64, model->pivot_count, 0, &model->pivots));
    return hb_answer_add_array(answer, "beta", HB_FLOAT64, terms,
                               hb_svm_array_cols(problem, hb_svm_machines(problem)), &model->beta);
}

hb_status hb_svm_model_add_support(const hb_problem *problem, const int32_t *labels, hb_answer *answer,
                                   hb_svm_model *model) {
    const int64_t outputs = hb_svm_outputs(problem), machines = hb_svm_machines(problem);
    const int64_t values = problem->train.total * outputs;
    const double *duals = model->duals;
    int64_t terms = 0;
    for (int64_t at = 0, next = 0; at < values; at++) {
        if (duals[at] != 0 && at >= next) {
            terms++;
            next = (at / outputs + 1) * outputs;
        }
    }
    HB_TRY(hb_svm_model_add_terms(problem, terms, answer, model));
    for (int64_t at = 0, j = -1; at < values; at++) {
        if (duals[at] != 0) {
            const int64_t row = at / outputs;
            j += j < 0 || model->pivots[j] != row;
            model->pivots[j] = row;
            model->beta[j * machines + hb_svm_machine_of(problem, labels[row], at % outputs)] = duals[at];
        }
    }
    return HB_OK;
}

void hb_svm_model_count(const hb_problem *problem, const hb_svm_outcome *outcome, hb_answer *answer,
                        hb_svm_model *model) {
    model->objective += outcome->objective;
    model->iterations += outcome->iterations;
    model->mixed_iterations += outcome->mixed_iterations;
    if (!outcome->converged && !answer->unconverged[0]) {
        const bool spent = (double)outcome->iterations >= problem->params.values[HB_SVM_ITERS];
        snprintf(answer->unconverged, sizeof answer->unconverged,
                 "the %s solver did not converge: after %" PRId64
                 " iterations the relative duality gap is %.2g, and %s",
                 hb_svm_by_support(problem) ? "SMO" : "interior-point", outcome->iterations, outcome->gap,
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
    hb_answer_add_metric(answer, "mixed_iterations", HB_METRIC_INTEGER, (double)model->mixed_iterations);
}
