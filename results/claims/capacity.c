/* Claims that a variant solves, under a memory cap, a problem that its baseline cannot hold. */
#include "results/claims/hearing.h"

#include <math.h>

/* The driver marks as wrong whichever of two differing answers came second. */
static const json_t *uncapped_twin(const hb_hearing *hearing, const json_t *subject) {
    for (size_t i = 0; i < json_array_size(hearing->selected); i++) {
        const json_t *other = json_array_get(hearing->selected, i);
        if (hb_json_is(other, "problem_id", hb_json_text(subject, "problem_id")) &&
            isnan(hb_json_number(other, "device_memory"))) {
            return other;
        }
    }
    return NULL;
}

static void hear_pair(hb_hearing *hearing, hb_pair pair) {
    const json_t *twin = uncapped_twin(hearing, pair.subject);
    const bool solved = hb_json_is(pair.subject, "status", "ok");
    const bool refuted = hb_case_over_cap(pair.subject) || hb_json_is(pair.subject, "status", "wrong");
    json_t *point = hb_hearing_add_point(hearing, pair, hb_estimate_exact(NAN));
    json_object_set_new(point, "solved", json_boolean(solved));
    json_object_set(point, "uncapped_case_id", twin ? json_object_get(twin, "case_id") : json_null());
    if (!solved) {
        hb_hearing_rule(hearing, refuted ? HB_NOT_REPRODUCED : HB_INCONCLUSIVE, hb_case_fate(pair.subject));
    } else if (hb_json_is(pair.baseline, "status", "ok")) {
        hb_hearing_rule(hearing, HB_INCONCLUSIVE, json_string("the baseline fits under the cap too"));
    } else if (!hb_case_over_cap(pair.baseline)) {
        hb_hearing_rule(hearing, HB_INCONCLUSIVE, hb_case_fate(pair.baseline));
    } else if (twin && !hb_json_is(twin, "status", "ok")) {
        hb_hearing_rule(hearing, HB_INCONCLUSIVE, hb_case_fate(twin));
    }
}

void hb_hear_capacity(hb_hearing *hearing) {
    for (size_t i = hearing->count - hb_hearing_ties(hearing, hearing->count - 1); i < hearing->count; i++) {
        hear_pair(hearing, hearing->pairs[i]);
    }
}
