/* Measures another program's SVM. One that uses the whole kernel solves a problem that ours only
 * approximates, so decision values are compared only where our kernel is exact. */
#include "algos/outside.h"
#include "algos/svm/svm.h"

#include <math.h>

static const double vote_tolerance = 0.01;

/* A vote jumps where a pair's value passes 0, so a right answer can differ much in a few values. */
static void assess_votes(hb_assessment *assessment, const double *decisions, int64_t count) {
    const double *expected = hb_answer_find(assessment->reference, "decision")->data;
    int64_t different = 0;
    for (int64_t i = 0; i < count; i++) {
        different += !(fabs(decisions[i] - expected[i]) <= vote_tolerance);
    }
    hb_assess_share(assessment, different, count, "decision values differ from hetbench's");
}

static void assess_decisions(hb_assessment *assessment) {
    const hb_problem *whole = assessment->whole;
    const int64_t rows = hb_problem_queries(whole)->rows, outputs = hb_svm_outputs(whole);
    const int32_t *labels = hb_answer_array(assessment->answer, "labels", HB_INT32, rows, 0);
    const double *decisions =
        hb_answer_array(assessment->answer, "decision", HB_FLOAT64, rows, outputs == 1 ? 0 : outputs);
    if (!decisions) {
        hb_verdict_reject(assessment->verdict, "decision.npy has the wrong shape");
        return;
    }
    int64_t contrary = 0;
    for (int64_t row = 0; row < rows; row++) {
        const double *f = decisions + row * outputs;
        bool follows = outputs > 1 || (labels[row] ? f[0] >= 0 : f[0] <= 0);
        for (int64_t m = 0; outputs > 1 && m < outputs; m++) {
            follows &= f[m] <= f[labels[row]];
        }
        contrary += !follows;
    }
    hb_assess_share(assessment, contrary, rows, "labels do not follow from their decision values");
    const double *values = whole->params.values;
    const bool may_end_early = values[HB_SVM_RESIDUAL] > 0 && whole->train.rows > HB_SVM_FIRST_RANK;
    if (!hb_svm_by_support(whole) && (values[HB_SVM_RANK] < (double)whole->train.rows || may_end_early)) {
        return;
    }
    if (hb_svm_by_pairs(whole)) {
        assess_votes(assessment, decisions, rows * outputs);
    } else {
        hb_assess_array(assessment, assessment->reference, "decision");
    }
}

static hb_status assess(hb_assessment *assessment) {
    HB_TRY(hb_assess_labels(assessment, HB_CLASSIFIER, assessment->whole->classes));
    if (!*assessment->verdict->wrong && hb_answer_find(assessment->answer, "decision")) {
        assess_decisions(assessment);
    }
    return HB_OK;
}

const hb_outside hb_svm_outside = {
    .arrays = (const hb_array_spec[]){{"labels", HB_INT32, .vector = true},
                                      {"decision", HB_FLOAT64, .vector = true},
                                      {"duals", HB_FLOAT64, .own = true},
                                      {"pivots", HB_INT64, .own = true},
                                      {"beta", HB_FLOAT64, .own = true},
                                      {"bias", HB_FLOAT64, .own = true},
                                      {0}},
    .metrics =
        (const char *const[]){"objective", "iterations", "converged", "residual_trace", "pivot_count", NULL},
    .assess = assess,
};
