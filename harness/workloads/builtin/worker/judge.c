/* What an answer is worth: its check, its metrics, and its scores against the known classes. */
#include "algos/score.h"
#include "harness/machine/cores.h"
#include "harness/workloads/builtin/worker/job.h"

#include <inttypes.h>

#define COVERED "covered"

static hb_value metric_value(const hb_metric *metric) {
    return metric->kind == HB_METRIC_REAL || !isfinite(metric->value) ? hb_real(metric->name, metric->value)
           : metric->kind == HB_METRIC_INTEGER ? hb_integer(metric->name, (int64_t)metric->value)
                                               : hb_boolean(metric->name, metric->value != 0);
}

static hb_status score(const hb_job *job, const hb_problem *whole, hb_values *summary) {
    const bool clusters = job->known.algorithm->role == HB_CLUSTERER;
    const hb_matrix *rows = clusters ? &whole->train : hb_problem_queries(whole);
    const int32_t *labels = hb_answer_array(&job->answer, "labels", HB_INT32, rows->rows, 0);
    if (!labels || !rows->labels) {
        return HB_OK;
    }
    if (!clusters) {
        HB_ADD(job->arena, *summary, hb_real("accuracy", hb_accuracy(labels, rows->labels, rows->rows)));
        HB_ADD(job->arena, *summary, hb_text("accuracy_on", whole->test.total ? "test" : "training"));
        return HB_OK;
    }
    hb_cluster_scores scores;
    HB_TRY(hb_score_clusters(labels, rows->labels, rows->rows, &scores));
    hb_values_update(job->arena, summary,
                     HB_VALUES(job->arena, hb_real("ari", scores.ari), hb_real("nmi", scores.nmi)));
    return HB_OK;
}

/* An answer that is, to the bit, one that has been checked needs no second check. A first run that gave
 * another answer than the last is checked too, since state that one run leaves could help the next. */
static hb_status check(hb_job *job, const hb_problem *whole, hb_verdict *verdict) {
    const uint64_t hash = hb_answer_hash(&job->answer);
    const hb_outcome *checked = job->order.checked ? &job->order.checked->outcome : NULL;
    job->one->outcome.answer_hash = hb_format(job->arena, "%016" PRIx64, hash);
    if (hb_answer_hash(&job->first_answer) != hash) {
        HB_TRY(
            hb_algorithm_check(job->known.algorithm, whole, &job->first_answer, hb_usable_cores(), verdict));
    }
    if (*verdict->wrong) {
        return HB_OK;
    }
    if (!checked || !checked->signature || !hb_same(checked->answer_hash, job->one->outcome.answer_hash)) {
        return hb_algorithm_check(job->known.algorithm, whole, &job->answer, hb_usable_cores(), verdict);
    }
    *verdict = (hb_verdict){
        .error = checked->error, .checked_rows = checked->checked_rows, .signature = *checked->signature};
    snprintf(verdict->covered, sizeof verdict->covered, "%s",
             hb_or(hb_value_text(hb_values_get(checked->summary, COVERED)), ""));
    return HB_OK;
}

hb_status hb_job_judge(hb_job *job, const hb_dataset *whole, const hb_tolerance *tolerance) {
    hb_arena *arena = job->arena;
    const hb_answer *answer = &job->answer;
    const hb_problem problem = hb_problem_with(&job->known, job->one, whole);
    hb_verdict verdict = {0};
    char inexact[HB_NOTE_BYTES] = "";
    HB_TRY(tolerance
               ? hb_external_judge(job->known.algorithm, &problem, answer, *tolerance, &verdict, inexact)
               : check(job, &problem, &verdict));

    hb_outcome *outcome = &job->one->outcome;
    outcome->error = verdict.error;
    outcome->checked_rows = verdict.checked_rows;
    outcome->signature = hb_duplicate(arena, &verdict.signature, sizeof verdict.signature);
    outcome->summary =
        HB_VALUES(arena, hb_real("seconds", outcome->seconds), hb_boolean("verified", !*verdict.wrong));
    if (*verdict.covered) {
        HB_ADD(arena, outcome->summary, hb_text(COVERED, hb_copy_text(arena, verdict.covered)));
    }
    for (int i = 0; i < answer->metric_count; i++) {
        hb_values_set(arena, &outcome->summary, metric_value(&answer->metrics[i]));
    }
    HB_TRY(score(job, &problem, &outcome->summary));
    if (*answer->warning) {
        hb_job_warn(job, answer->warning);
    }
    outcome->status = *answer->unconverged ? HB_CASE_UNCONVERGED
                      : *verdict.wrong     ? HB_CASE_WRONG
                      : *inexact           ? HB_CASE_APPROXIMATE
                                           : HB_CASE_OK;
    const char *reason = *answer->unconverged ? answer->unconverged
                         : *verdict.wrong     ? verdict.wrong
                                              : inexact;
    outcome->reason = *reason ? hb_copy_text(arena, reason) : NULL;
    return HB_OK;
}
