/* Verifies an SVM answer: its arrays, its predictions here, and its training in check_training.c. */
#include "algos/checking.h"
#include "algos/svm/inspection.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const double tolerance = 1e-10; /* of a decision value, against the sizes of its terms */

typedef struct {
    int64_t wrong, example;
    double *wide, *values;
    double *sums, *sizes; /* each machine's value, and the sizes of its terms */
} finding;

typedef struct {
    const hb_svm_inspection *seen;
    bool by_all_rows;
    int64_t count; /* the terms of a machine's function */
    hb_sample sample;
    finding *findings; /* for each thread */
} replay;

HB_VECTORISED static void add_terms(double value, const double *restrict weights, int64_t count,
                                    double *restrict sums, double *restrict sizes) {
    for (int64_t m = 0; m < count; m++) {
        sums[m] += value * weights[m];
        sizes[m] += fabs(value * weights[m]);
    }
}

static void evaluate(const replay *again, int64_t row, const finding *own) {
    const hb_svm_inspection *seen = again->seen;
    const hb_matrix *queries = hb_problem_queries(seen->whole);
    for (int64_t j = 0; hb_svm_by_features(seen->whole) && j < again->count; j++) {
        own->values[j] = hb_svm_entry(queries, row, j);
    }
    if (!hb_svm_by_features(seen->whole)) {
        hb_svm_inspect_row(seen, queries, row, again->by_all_rows ? NULL : seen->pivots, again->count,
                           own->wide, own->values);
    }
    for (int64_t m = 0; m < seen->machines; m++) {
        own->sums[m] = seen->bias[m];
        own->sizes[m] = 1 + fabs(seen->bias[m]);
    }
    for (int64_t j = 0; !again->by_all_rows && j < again->count; j++) {
        add_terms(own->values[j], seen->beta + j * seen->machines, seen->machines, own->sums, own->sizes);
    }
    for (int64_t at = 0; again->by_all_rows && at < again->count * seen->outputs; at++) {
        const int64_t j = at / seen->outputs,
                      m = hb_svm_machine_of(seen->whole, seen->whole->train.labels[j], at % seen->outputs);
        if (m >= 0) {
            own->sums[m] += own->values[j] * seen->duals[at];
            own->sizes[m] += fabs(own->values[j] * seen->duals[at]);
        }
    }
}

/* A pair whose value is 0 within rounding may vote either way. */
static bool counted_rightly(const hb_svm_inspection *seen, const finding *own, int64_t label,
                            double decision) {
    double least = 0, most = 0, confidence = 0, size = 0;
    for (int64_t other = 0; other < seen->outputs; other++) {
        const int64_t m = hb_svm_machine_of(seen->whole, label, other);
        if (m >= 0) {
            const double value = label > other ? own->sums[m] : -own->sums[m];
            least += value > tolerance * own->sizes[m];
            most += value >= -tolerance * own->sizes[m];
            confidence += value;
            size += own->sizes[m];
        }
    }
    const double votes = decision - confidence / (3 * (fabs(confidence) + 1));
    return fabs(votes - fmin(fmax(round(votes), least), most)) <= tolerance * size;
}

static bool decided_rightly(const hb_svm_inspection *seen, int64_t row, const finding *own) {
    bool right = true;
    for (int64_t c = 0; c < seen->outputs; c++) {
        const double decision = seen->decisions[row * seen->outputs + c];
        right &= hb_svm_by_pairs(seen->whole) ? counted_rightly(seen, own, c, decision)
                                              : fabs(own->sums[c] - decision) <= tolerance * own->sizes[c];
    }
    return right;
}

static void replay_rows(void *context, int64_t begin, int64_t end, int thread) {
    const replay *again = context;
    finding *own = &again->findings[thread];
    for (int64_t i = begin; i < end; i++) {
        const int64_t row = hb_sample_row(&again->sample, i);
        evaluate(again, row, own);
        if (!decided_rightly(again->seen, row, own)) {
            own->wrong++;
            own->example = row;
        }
    }
}

static hb_status check_decisions(const hb_svm_inspection *seen, hb_verdict *verdict) {
    const hb_matrix *train = &seen->whole->train;
    const bool by_all_rows = hb_svm_by_all_rows(seen->whole);
    replay again = {seen, by_all_rows, .count = by_all_rows ? train->rows : seen->terms};
    const double operations =
        (double)(again.count + 1) * (double)(3 * hb_divide_up(hb_stored_values(train), train->rows) +
                                             (by_all_rows ? 10 * seen->outputs : 4 * seen->machines) + 50);
    again.sample =
        hb_sample_rows(hb_problem_queries(seen->whole)->rows, operations, seen->threads, seen->whole->seed);
    HB_TRY(HB_NEW(seen->scratch, again.findings, seen->threads));
    for (finding *own = again.findings; own < again.findings + seen->threads; own++) {
        HB_TRY(HB_NEW(seen->scratch, own->wide, train->cols));
        HB_TRY(HB_NEW(seen->scratch, own->values, again.count));
        HB_TRY(HB_NEW(seen->scratch, own->sums, seen->machines));
        HB_TRY(HB_NEW(seen->scratch, own->sizes, seen->machines));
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
        const double *f = seen->decisions + row * seen->outputs;
        const int32_t label = seen->labels[row];
        bool follows = seen->outputs == 1 ? label == (f[0] > 0) : label >= 0 && label < seen->outputs;
        for (int64_t m = 0; follows && m < seen->outputs; m++) {
            follows = seen->outputs == 1 ? isfinite(f[0]) : m < label ? f[m] < f[label] : f[m] <= f[label];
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
    const int64_t cols = hb_svm_array_cols(whole, seen->outputs), queries = hb_problem_queries(whole)->rows;
    const hb_array *pivots = hb_answer_find(answer, "pivots");
    seen->pivot_count = pivots && !hb_svm_by_features(whole) ? pivots->rows : 0;
    seen->terms = hb_svm_by_features(whole) ? whole->train.cols : seen->pivot_count;
    seen->pivots = hb_answer_array(answer, "pivots", HB_INT64, seen->pivot_count, 0);
    seen->beta =
        hb_answer_array(answer, "beta", HB_FLOAT64, seen->terms, hb_svm_array_cols(whole, seen->machines));
    seen->bias = hb_answer_array(answer, "bias", HB_FLOAT64, seen->machines, 0);
    seen->duals = hb_answer_array(answer, "duals", HB_FLOAT64, whole->train.rows, cols);
    seen->decisions = hb_answer_array(answer, "decision", HB_FLOAT64, queries, cols);
    seen->labels = hb_answer_array(answer, "labels", HB_INT32, queries, 0);
    if (!seen->pivots || !seen->beta || !seen->bias || !seen->duals || !seen->decisions || !seen->labels) {
        hb_verdict_reject(verdict, "labels, decision, duals, pivots, beta or bias is missing, or has another "
                                   "type or shape");
        return;
    }
    if (hb_svm_by_pivots(whole) && seen->pivot_count > hb_svm_most_pivots(whole)) {
        hb_verdict_reject(verdict, "%" PRId64 " pivots are more than the rank allows", seen->pivot_count);
    }
    for (int64_t j = 0; j < seen->pivot_count; j++) {
        if (seen->pivots[j] < 0 || seen->pivots[j] >= whole->train.rows) {
            hb_verdict_reject(verdict, "pivot %" PRId64 " is no training row", j);
        }
    }
}

static bool lists_the_duals(const hb_svm_inspection *seen) {
    int64_t unlisted = 0;
    for (int64_t at = 0; at < seen->whole->train.rows * seen->outputs; at++) {
        unlisted += seen->duals[at] != 0;
    }
    for (int64_t j = 0; j < seen->pivot_count; j++) {
        const int64_t row = seen->pivots[j], before = unlisted;
        const hb_problem *whole = seen->whole;
        for (int64_t m = 0; m < seen->machines; m++) {
            const double weight = seen->beta[j * seen->machines + m];
            if (weight != 0) {
                const int64_t column =
                    hb_svm_dual_column(whole, hb_svm_machine_at(whole, m), whole->train.labels[row]);
                if (column < 0 || weight != seen->duals[row * seen->outputs + column]) {
                    return false;
                }
                unlisted--;
            }
        }
        if (unlisted == before || (j > 0 && row <= seen->pivots[j - 1])) {
            return false;
        }
    }
    return unlisted == 0;
}

hb_status hb_svm_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict) {
    HB_SCOPED_ARENA(scratch);
    hb_svm_inspection seen = {whole,
                              hb_svm_kernel_of(whole),
                              threads,
                              hb_svm_machines(whole),
                              hb_svm_outputs(whole),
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
    if (hb_svm_by_support(whole) && !lists_the_duals(&seen)) {
        hb_verdict_reject(verdict, "pivots and beta are not the support vectors and their duals");
        return HB_OK;
    }
    HB_TRY(hb_svm_inspect_training(&seen, answer, verdict));
    check_labels(&seen, verdict);
    HB_TRY(check_decisions(&seen, verdict));
    const int64_t queries = hb_problem_queries(whole)->rows;
    char pivots[HB_NOTE_BYTES / 2] = "";
    if (whole->train.rows > HB_SVM_RESIDUAL_ROWS && hb_svm_by_pivots(whole)) {
        snprintf(pivots, sizeof pivots, ", the choice of pivots against %d of them", HB_SVM_RESIDUAL_ROWS);
    }
    if (*pivots || verdict->checked_rows < queries) {
        snprintf(verdict->covered, sizeof verdict->covered,
                 "the duality gap over all training rows%s, and the decision values of %" PRId64
                 " of %" PRId64 " rows",
                 pivots, verdict->checked_rows, queries);
    }
    return HB_OK;
}
