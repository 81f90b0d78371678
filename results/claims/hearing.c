#include "results/claims/hearing.h"

#include <math.h>

void hb_hearing_rule(hb_hearing *hearing, hb_ruling ruling, json_t *reason) {
    if (ruling < hearing->ruling) {
        hearing->ruling = ruling;
        json_object_set(hearing->result, "reason", reason ? reason : json_null());
    }
    json_decref(reason);
}

size_t hb_hearing_ties(const hb_hearing *hearing, size_t pair) {
    size_t ties = 0;
    for (size_t i = 0; i < hearing->count; i++) {
        ties += i == pair ||
                hb_case_size(hearing->pairs[i].subject) == hb_case_size(hearing->pairs[pair].subject);
    }
    return ties;
}

json_t *hb_hearing_add_point(hb_hearing *hearing, hb_pair pair, hb_estimate estimate) {
    json_t *point = json_pack(
        "{sO? sO? so so so ss?}", "case_id", json_object_get(pair.subject, "case_id"), "baseline_case_id",
        json_object_get(pair.baseline, "case_id"), "value", hb_json_measured(estimate.value), "low",
        hb_json_measured(estimate.low > 0 ? estimate.low : NAN), "high", hb_json_measured(estimate.high),
        "interval_kind", hb_basis_name(estimate.basis));
    return json_array_append_new(json_object_get(hearing->result, "points"), point) == 0 ? point : NULL;
}

json_t *hb_case_fate(const json_t *record) {
    const char *reason = hb_json_text(record, "reason");
    return json_sprintf("%s (%s)%s%s", hb_json_text(record, "variant"), hb_json_text(record, "status"),
                        *reason ? ": " : "", reason);
}
