/* What an answer is worth: its check, its figures, and its scores against the known classes. */
#include "algos/score.h"
#include "harness/machine/cores.h"
#include "harness/plan/staging.h"
#include "harness/worker/job.h"
#include "harness/worker/signature.h"

#include <inttypes.h>
#include <math.h>

static json_t *metric_value(const hb_metric *metric) {
    if (metric->kind == HB_METRIC_REAL || !isfinite(metric->value)) {
        return hb_json_measured(metric->value);
    }
    return metric->kind == HB_METRIC_INTEGER ? json_integer((json_int_t)metric->value)
                                             : json_boolean(metric->value != 0);
}

static hb_status score(const hb_job *job, const hb_problem *whole, json_t *summary) {
    const hb_matrix *rows = job->algorithm->role == HB_CLUSTERER ? &whole->train : hb_problem_queries(whole);
    const int32_t *labels = hb_answer_array(&job->answer, "labels", HB_INT32, rows->rows, 0);
    if (!labels || !rows->labels) {
        return HB_OK;
    }
    if (job->algorithm->role != HB_CLUSTERER) {
        return hb_json_set(summary, "accuracy",
                           hb_json_measured(hb_accuracy(labels, rows->labels, rows->rows)));
    }
    hb_cluster_scores scores;
    HB_TRY(hb_score_clusters(labels, rows->labels, rows->rows, &scores));
    return hb_json_merge(summary, json_pack("{sf sf}", "ari", scores.ari, "nmi", scores.nmi));
}

static hb_status record_verdict(hb_job *job, const hb_verdict *verdict) {
    return hb_json_merge(job->outcome, json_pack("{so sI so}", "error", hb_json_measured(verdict->error),
                                                 "checked_rows", (json_int_t)verdict->checked_rows,
                                                 "signature", hb_signature_to_json(&verdict->signature)));
}

/* An answer that is, to the bit, the one that this case's first process had checked needs no second check. */
static hb_status check(hb_job *job, const hb_problem *whole, hb_verdict *verdict) {
    json_t *verified = json_object_get(job->plan, "verified");
    HB_TRY(
        hb_json_set(job->outcome, "answer_hash", json_sprintf("%016" PRIx64, hb_answer_hash(&job->answer))));
    if (hb_json_is(verified, "answer_hash", hb_json_text(job->outcome, "answer_hash"))) {
        return hb_json_merge(job->outcome, json_incref(verified));
    }
    HB_TRY(hb_algorithm_check(job->algorithm, whole, &job->answer, hb_usable_cores(), verdict));
    return record_verdict(job, verdict);
}

/* Without a leniency the answer is our own, and must be exact. */
static hb_status judge(hb_job *job, const hb_dataset *whole, const hb_leniency *leniency) {
    const hb_answer *answer = &job->answer;
    hb_problem problem = job->shard;
    hb_problem_use(&problem, job->algorithm, job->planned, whole);
    hb_verdict verdict = {0};
    char inexact[HB_NOTE_BYTES] = "";
    if (leniency) {
        HB_TRY(hb_outside_judge(job->algorithm, &problem, answer, *leniency, &verdict, inexact));
        HB_TRY(record_verdict(job, &verdict));
    } else {
        HB_TRY(check(job, &problem, &verdict));
    }

    json_t *summary =
        json_pack("{so sb}", "seconds", hb_json_measured(job->median), "verified", !*verdict.wrong);
    HB_TRY(hb_json_set(job->outcome, "summary", summary));
    for (int i = 0; i < answer->metric_count; i++) {
        HB_TRY(hb_json_set(summary, answer->metrics[i].name, metric_value(&answer->metrics[i])));
    }
    HB_TRY(score(job, &problem, summary));
    if (*answer->warning) {
        HB_TRY(hb_job_warn(job, answer->warning));
    }
    const char *status = *answer->unconverged ? "unconverged"
                         : *verdict.wrong     ? "wrong"
                         : *inexact           ? "approximate"
                                              : "ok";
    const char *reason = *answer->unconverged ? answer->unconverged
                         : *verdict.wrong     ? verdict.wrong
                         : *inexact           ? inexact
                                              : NULL;
    return hb_json_merge(job->outcome,
                         json_pack("{ss so}", "status", status, "reason", hb_json_string(reason)));
}

hb_status hb_job_judge(hb_job *job, const hb_dataset *whole) {
    return judge(job, whole, NULL);
}

hb_status hb_job_judge_outside(hb_job *job, const hb_dataset *whole, hb_leniency leniency) {
    leniency.checked_hash = strtoull(hb_json_text(job->planned, "checked_hash"), NULL, 16);
    return judge(job, whole, &leniency);
}
