#include "harness/driver/processes.h"

#include "harness/driver/agreement.h"
#include "results/case.h"

#include <math.h>

static hb_status unite(json_t *whole, const json_t *outcome, const char *name) {
    json_t *known = json_object_get(whole, name), *list = json_object_get(outcome, name);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!hb_json_holds(known, json_array_get(list, i))) {
            HB_TRY(hb_json_append(known, json_incref(json_array_get(list, i))));
        }
    }
    return HB_OK;
}

/* The first process's outcome takes the timings, energy, warnings and hosts of the others. */
static hb_status absorb(json_t *whole, const json_t *outcome, int64_t process) {
    const json_t *timings = json_object_get(outcome, "timings");
    for (size_t i = 0; i < json_array_size(timings); i++) {
        HB_TRY(hb_json_set(json_array_get(timings, i), "process", json_integer(process)));
    }
    if (json_array_size(json_object_get(outcome, "energy"))) {
        HB_TRY(hb_json_set(json_array_get(timings, 0), "energy",
                           json_deep_copy(json_object_get(outcome, "energy"))));
    }
    for (size_t i = 0; process && i < json_array_size(timings); i++) {
        HB_TRY(hb_json_append(json_object_get(whole, "timings"), json_incref(json_array_get(timings, i))));
    }
    HB_TRY(unite(whole, outcome, "warnings"));
    return unite(whole, outcome, "hosts");
}

/* A contender's answers may differ from process to process. */
static hb_status keep_worst_error(json_t *whole, const json_t *outcome) {
    const bool worse = hb_json_is(whole, "status", "ok") ||
                       hb_json_number(outcome, "error") > hb_json_number(whole, "error");
    if (!worse || !hb_json_is(outcome, "status", "approximate")) {
        return HB_OK;
    }
    return hb_json_merge(whole, json_pack("{ss ss sO}", "status", "approximate", "reason",
                                          hb_json_text(outcome, "reason"), "error",
                                          json_object_get(outcome, "error")));
}

/* A late time-out is no lower bound on runs that were seen to finish sooner. */
static hb_status limit_bound(const json_t *earlier, json_t *outcome) {
    const json_t *timings = json_object_get(earlier, "timings");
    for (size_t i = 0; i < json_array_size(timings); i++) {
        const double seconds = hb_json_number(json_array_get(timings, i), "seconds");
        if (seconds < hb_json_number(outcome, "seconds_at_least")) {
            HB_TRY(hb_json_set(outcome, "seconds_at_least", json_real(seconds)));
        }
    }
    return HB_OK;
}

hb_status hb_attempt_processes(hb_arena *arena, hb_driver *driver, const json_t *cases, json_t *planned,
                               hb_attempt *attempt) {
    const int64_t count = hb_max(hb_json_integer(json_object_get(planned, "plan"), "processes"), 1);
    const double deadline = hb_now() + attempt->budget;
    json_t *whole = NULL;
    attempt->hurry &= count == 1;
    attempt->checked_hash = hb_checked_hash(cases, planned);
    for (int64_t process = 0; process < count; process++) {
        attempt->budget = deadline - hb_now();
        HB_TRY(hb_attempt_case(arena, driver, planned, attempt));
        if (!attempt->outcome) {
            return HB_OK;
        }
        HB_TRY(hb_require_agreement(cases, planned, attempt->outcome));
        if (count == 1 || !hb_case_counts(attempt->outcome)) {
            return limit_bound(whole, attempt->outcome);
        }
        whole = whole ? whole : attempt->outcome;
        HB_TRY(absorb(whole, attempt->outcome, process));
        HB_TRY(keep_worst_error(whole, attempt->outcome));
    }
    attempt->outcome = whole;
    return HB_OK;
}
