/* Verifies an SVM answer: its arrays, its predictions here, and its training in check_training.c. */
#include "algos/checking.h"
#include "algos/svm/inspection.h"
#include "variants/threads.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const double tolerance = 1e-10; /* of a decision value, against the sizes of its terms */

typedef struct {
    int64_t wrong, example;
    double *wide, *values;
} finding;

typedef struct {
    const hb_svm_inspection *seen;
    const int64_t *indices; /* the terms of the decision function */
    const double *weights;
    int64_t count;
    hb_sample sample;
    finding *findings; /* for each thread */
} replay;

static bool decided_rightly(const replay *again, int64_t row, const double *values) {
    const hb_svm_inspection *seen = again->seen;
    for (int64_t m = 0; m < seen->machines; m++) {
        double sum = seen->bias[m], size = 1 + fabs(sum);
        for (int64_t j = 0; j < again->count; j++) {
            const double term = values[j] * again->weights[j * seen->machines + m];
            sum += term;
            size += fabs(term);
        }
        if (!(fabs(sum - seen->decisions[row * seen->machines + m]) <= tolerance * size)) {
            return false;
        }
    }
    return true;
}

static void replay_rows(void *context, int64_t begin, int64_t end, int thread) {
    const replay *again = context;
    const hb_matrix *queries = hb_problem_queries(again->seen->whole);
    finding *own = &again->findings[thread];
    for (int64_t i = begin; i < end; i++) {
        const int64_t row = hb_sample_row(&again->sample, i);
        hb_svm_inspect_row(again->seen, queries, row, again->indices, again->count, own->wide, own->values);
        if (!decided_rightly(again, row, own->values)) {
            own->wrong++;
            own->example = row;
        }
    }
}

static hb_status check_decisions(const hb_svm_inspection *seen, hb_verdict *verdict) {
    const hb_matrix *train = &seen->whole->train;
    replay again = seen->whole->params.values[HB_SVM_PREDICT] == HB_SVM_BY_PIVOTS
                       ? (replay){seen, seen->pivots, seen->beta, .count = seen->pivot_count}
                       : (replay){seen, NULL, seen->duals, .count = train->rows};
    const double operations =
        (double)(again.count + 1) *
        (double)(3 * hb_divide_up(hb_stored_values(train), train->rows) + 10 * seen->machines + 50);
    again.sample =
        hb_sample_rows(hb_problem_queries(seen->whole)->rows, operations, seen->threads, seen->whole->seed);
    HB_TRY(HB_NEW(seen->scratch, again.findings, seen->threads));
    for (int thread = 0; thread < seen->threads; thread++) {
        HB_TRY(HB_NEW(seen->scratch, again.findings[thread].wide, train->cols));
        HB_TRY(HB_NEW(seen->scratch, again.findings[thread].values, again.count));
    }
    hb_parallel_for(seen->threads, again.sample.count, 64, replay_rows, &again);
    int64_t wrong = 0, example = 0;
    for (int thread = 0; thread < seen->threads; thread++) {
        wrong += again.findings[thread].wrong;
        example = hb_max(example, again.findings[thread].example);
    }
    verdict->checked_rows = again.sample.count;
    if (wrong) {
        hb_verdict_reject(verdict,
                          "%" PRId64 " of %" PRId64 " checked rows, such as row %" PRId64
                          ", have a decision value that is not the model's",
                          wrong, again.sample.count, example);
    }
    return HB_OK;
}

static void check_labels(const hb_svm_inspection *seen, hb_verdict *verdict) {
    for (int64_t row = 0; row < hb_problem_queries(seen->whole)->rows; row++) {
        const double *f = seen->decisions + row * seen->machines;
        const int32_t label = seen->labels[row];
        bool follows = seen->machines == 1 ? label == (f[0] > 0) : label >= 0 && label < seen->machines;
        for (int64_t m = 0; follows && m < seen->machines; m++) {
            follows = seen->machines == 1 ? isfinite(f[0]) : m < label ? f[m] < f[label] : f[m] <= f[label];
        }
        if (!follows) {
            hb_verdict_reject(verdict, "row %" PRId64 "'s label does not follow from its decision values",
                              row);
            return;
        }
    }
}

static void find_arrays(const hb_answer *answer, hb_svm_inspection *seen, hb_verdict *verdict) {
    const hb_problem *whole = seen->whole;
    const int64_t cols = hb_svm_array_cols(whole), queries = hb_problem_queries(whole)->rows;
    const hb_array *pivots = hb_answer_find(answer, "pivots");
    seen->pivot_count = pivots ? pivots->rows : 0;
    seen->pivots = hb_answer_array(answer, "pivots", HB_INT64, seen->pivot_count, 0);
    seen->beta = hb_answer_array(answer, "beta", HB_FLOAT64, seen->pivot_count, cols);
    seen->bias = hb_answer_array(answer, "bias", HB_FLOAT64, seen->machines, 0);
    seen->duals = hb_answer_array(answer, "duals", HB_FLOAT64, whole->train.rows, cols);
    seen->decisions = hb_answer_array(answer, "decision", HB_FLOAT64, queries, cols);
    seen->labels = hb_answer_array(answer, "labels", HB_INT32, queries, 0);
    if (!seen->pivots || !seen->beta || !seen->bias || !seen->duals || !seen->decisions || !seen->labels) {
        hb_verdict_reject(verdict, "labels, decision, duals, pivots, beta or bias is missing, or has another "
                                   "type or shape");
        return;
    }
    if (seen->pivot_count > hb_svm_most_pivots(whole)) {
        hb_verdict_reject(verdict, "%" PRId64 " pivots are more than the rank allows", seen->pivot_count);
    }
    for (int64_t j = 0; j < seen->pivot_count; j++) {
        if (seen->pivots[j] < 0 || seen->pivots[j] >= whole->train.rows) {
            hb_verdict_reject(verdict, "pivot %" PRId64 " is no training row", j);
        }
    }
}

hb_status hb_svm_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict) {
    HB_SCOPED_ARENA(scratch);
    hb_svm_inspection seen = {whole, hb_svm_kernel_of(whole), threads, hb_svm_machines(whole),
                              .scratch = &scratch};
    find_arrays(answer, &seen, verdict);
    if (verdict->wrong[0]) {
        return HB_OK;
    }
    if (hb_matrix_is_sparse(&whole->train)) {
        HB_TRY(HB_NEW(&scratch, seen.norms, whole->train.rows));
        for (int64_t row = 0; row < whole->train.rows; row++) {
            seen.norms[row] = hb_sparse_norm(hb_matrix_row(&whole->train, row));
        }
    }
    HB_TRY(hb_svm_inspect_training(&seen, answer, verdict));
    check_labels(&seen, verdict);
    HB_TRY(check_decisions(&seen, verdict));
    const int64_t queries = hb_problem_queries(whole)->rows;
    if (whole->train.rows > HB_SVM_RESIDUAL_ROWS || verdict->checked_rows < queries) {
        snprintf(verdict->covered, sizeof verdict->covered,
                 "the duality gap over all training rows, the choice of pivots against %" PRId64
                 " of them, and the decision values of %" PRId64 " of %" PRId64 " rows",
                 hb_min(whole->train.rows, HB_SVM_RESIDUAL_ROWS), verdict->checked_rows, queries);
    }
    return HB_OK;
}
