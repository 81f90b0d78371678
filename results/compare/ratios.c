#include "results/compare/ratios.h"

#include "results/case.h"
#include "results/claims/estimate.h"

#include <math.h>
#include <string.h>

json_t *hb_ratio_side(const json_t *record) {
    static const char *const fields[] = {
        "case_id",         "problem_id", "algorithm",     "dataset",      "data_hash",     "n_rows",
        "n_cols",          "seed",       "params",        "variant",      "contender",     "threads",
        "ranks",           "device",     "device_memory", "status",       "reason",        "error",
        "samples",         "seconds",    "seconds_low",   "seconds_high", "interval_kind", "seconds_at_least",
        "compute_seconds", "joules",     "energy_source"};
    json_t *side = json_object();
    for (size_t i = 0; i < HB_COUNT(fields); i++) {
        json_t *value = json_object_get(record, fields[i]);
        json_object_set(side, fields[i], value ? value : json_null());
    }
    return side;
}

static json_t *ratio_of(hb_estimate above, hb_estimate below) {
    const hb_estimate ratio = hb_estimate_ratio(above, below);
    if (!ratio.basis) {
        return json_null();
    }
    const char *bound = isinf(above.high) ? "lower" : isinf(below.high) ? "upper" : NULL;
    return json_pack("{so so so ss ss?}", "ratio", hb_json_measured(ratio.value), "low",
                     hb_json_measured(ratio.low > 0 ? ratio.low : NAN), "high", hb_json_measured(ratio.high),
                     "interval_kind", hb_basis_name(ratio.basis), "bound", bound);
}

json_t *hb_ratio_of_times(const json_t *above, const json_t *below) {
    return ratio_of(hb_estimate_time(above), hb_estimate_time(below));
}

/* A contender that names no upload has it in its compute time. */
static bool times_transfers(const json_t *record) {
    const json_t *phases = json_object_get(record, "phases");
    bool apart = !*hb_json_text(record, "contender");
    for (size_t i = 0; i < json_array_size(phases); i++) {
        apart = apart || hb_json_is(json_array_get(phases, i), "name", "upload");
    }
    return apart && hb_case_is_on_device(record);
}

json_t *hb_ratio_of_compute(const json_t *above, const json_t *below) {
    return times_transfers(above) && times_transfers(below)
               ? ratio_of(hb_estimate_compute(above), hb_estimate_compute(below))
               : json_null();
}

/* The joules of the part that did the case's work, and the kind of meter that read them. */
static double working_joules(const json_t *record, const char *covers, const char **source) {
    const json_t *readings = json_object_get(record, "energy");
    double joules = 0;
    *source = "";
    for (size_t i = 0; i < json_array_size(readings); i++) {
        const json_t *reading = json_array_get(readings, i);
        if (hb_json_is(reading, "covers", covers)) {
            if (**source && !hb_json_is(reading, "source", *source)) {
                return 0;
            }
            *source = hb_json_text(reading, "source");
            joules += hb_json_number(reading, "joules");
        }
    }
    return joules;
}

/* Takes `covers` over. */
static json_t *energy_ratio(double b, double a, json_t *covers) {
    json_t *ratio = a > 0 && b > 0 ? json_pack("{so sO sf sf}", "ratio", hb_json_measured(b / a), "covers",
                                               covers, "a", a, "b", b)
                                   : json_null();
    json_decref(covers);
    return ratio;
}

json_t *hb_ratio_of_energy(const json_t *b, const json_t *a) {
    if (!hb_case_counts(a) || !hb_case_counts(b)) {
        return json_null();
    }
    if (hb_cases_agree(a, b, "energy_source")) {
        return energy_ratio(hb_json_number(b, "joules"), hb_json_number(a, "joules"),
                            json_string(hb_json_text(a, "energy_source")));
    }
    const char *covers = hb_case_is_on_device(a) ? "gpu" : "cpu", *source_a, *source_b;
    const double of_a = working_joules(a, covers, &source_a), of_b = working_joules(b, covers, &source_b);
    return hb_case_is_on_device(a) == hb_case_is_on_device(b) && strcmp(source_a, source_b) == 0
               ? energy_ratio(of_b, of_a, json_sprintf("%s:%s", covers, source_a))
               : json_null();
}

static hb_basis basis_of(const json_t *ratio) {
    hb_basis basis = HB_BASIS_EXACT;
    while (basis > HB_BASIS_NONE && !hb_json_is(ratio, "interval_kind", hb_basis_name(basis))) {
        basis--;
    }
    return basis;
}

/* A run's cases share their machine's state, so their errors need not cancel. The means of the ends allow for
 * all of them erring one way. */
json_t *hb_ratio_mean(const json_t *pairs, const char *name) {
    double value = 0, low = 0, high = 0;
    hb_basis basis = HB_BASIS_EXACT;
    int count = 0;
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *ratio = json_object_get(json_array_get(pairs, i), name);
        if (hb_json_number(ratio, "ratio") > 0 && !*hb_json_text(ratio, "bound")) {
            count++;
            value += log(hb_json_number(ratio, "ratio"));
            low += log(hb_json_number(ratio, "low"));
            high += log(hb_json_number(ratio, "high"));
            basis = (hb_basis)hb_min(basis, basis_of(ratio));
        }
    }
    return count == 0
               ? json_null()
               : json_pack("{si so so so ss?}", "cases", count, "ratio", hb_json_measured(exp(value / count)),
                           "low", hb_json_measured(exp(low / count)), "high",
                           hb_json_measured(exp(high / count)), "interval_kind", hb_basis_name(basis));
}
