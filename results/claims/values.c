/* Evaluations as JSON documents have them. */
#include "results/claims/grade.h"

static hb_value id_of(const char *name, const hb_case *one) {
    return one ? hb_integer(name, one->case_id) : hb_null(name);
}

static hb_values estimate_values(hb_arena *arena, hb_estimate estimate) {
    return HB_VALUES(arena, hb_real("value", estimate.value),
                     hb_real("low", estimate.low > 0 ? estimate.low : NAN), hb_real("high", estimate.high),
                     hb_text("interval_kind", estimate.kind ? hb_interval_names[estimate.kind] : NULL));
}

static hb_values pair_values(hb_arena *arena, const hb_case *subject, const hb_case *baseline,
                             hb_estimate estimate) {
    hb_values values = HB_VALUES(arena, id_of("case_id", subject), id_of("baseline_case_id", baseline));
    hb_values_update(arena, &values, estimate_values(arena, estimate));
    HB_ADD(arena, values, hb_boolean("one_sample", hb_rests_on_one_sample(estimate, subject, baseline)));
    return values;
}

static hb_value points_value(hb_arena *arena, const hb_evaluation *result) {
    hb_values all = {0};
    HB_EACH (point, result->points) {
        hb_values values = pair_values(arena, point.subject, point.baseline, point.estimate);
        if (result->claim->measure == HB_MEASURE_CAPACITY) {
            HB_ADD(arena, values, hb_boolean("solved", hb_case_is(point.subject, HB_CASE_OK)));
            HB_ADD(arena, values, id_of("uncapped_case_id", point.uncapped));
        }
        HB_ADD(arena, all, hb_object(NULL, values));
    }
    return hb_array_of("points", all);
}

static hb_value baselines_value(hb_arena *arena, const hb_evaluation *result) {
    hb_values all = {0};
    HB_EACH (other, result->alternatives) {
        hb_values values = pair_values(arena, other.subject, other.baseline, other.speedup);
        HB_ADD(arena, values, hb_text("baseline", other.baseline->variant));
        HB_ADD(arena, values, hb_boolean("judged", other.is_judged));
        HB_ADD(arena, values,
               other.without_transfers.kind
                   ? hb_object("without_transfers", estimate_values(arena, other.without_transfers))
                   : hb_null("without_transfers"));
        HB_ADD(arena, all, hb_object(NULL, values));
    }
    return hb_array_of("baselines", all);
}

static hb_value claimed_value(hb_arena *arena, hb_reals range) {
    return range.count == 2 ? hb_array_of("claimed", HB_VALUES(arena, hb_real(NULL, range.items[0]),
                                                               hb_real(NULL, range.items[1])))
                            : hb_null("claimed");
}

hb_value hb_evaluations_value(hb_arena *arena, hb_evaluations evaluations) {
    hb_values all = {0};
    HB_EACH (one, evaluations) {
        const hb_claim *claim = one->claim;
        const hb_values values = HB_VALUES(
            arena, hb_text("id", claim->id), hb_text("paper", one->paper->name), hb_text("says", claim->says),
            hb_text("measure", hb_measure_names[claim->measure]), hb_real("threshold", claim->threshold),
            claimed_value(arena, claim->claimed), hb_text("verdict", hb_claim_verdict_names[one->verdict]),
            hb_text("grade", hb_grade(arena, one)), hb_text("reason", one->reason),
            hb_boolean("indicative", one->indicative), hb_boolean("stand_in", one->substitute_hardware),
            hb_real("timeout_needed", one->timeout_needed), points_value(arena, one),
            baselines_value(arena, one), hb_text_array(arena, "differs", one->differs));
        HB_ADD(arena, all, hb_object(NULL, values));
    }
    return hb_array_of("claims", all);
}
