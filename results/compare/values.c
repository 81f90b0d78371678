/* Comparisons as JSON documents have them. */
#include "results/compare/compare.h"
#include "results/model/record.h"

static hb_value case_value(hb_arena *arena, const char *name, const hb_case *one) {
    static const char *const fields[] = {
        "case_id",         "problem_id",   "algorithm",     "dataset",
        "data_hash",       "n_rows",       "n_cols",        "seed",
        "params",          "variant",      "contender",     "threads",
        "ranks",           "device",       "device_memory", "status",
        "reason",          "error",        "samples",       "seconds",
        "seconds_low",     "seconds_high", "interval_kind", "seconds_at_least",
        "compute_seconds", "joules",       "energy_source", NULL};
    return hb_object(name, hb_record_pick(arena, &hb_case_type, one, fields));
}

static hb_value run_value(hb_arena *arena, const char *name, const hb_run_record *run) {
    static const char *const of_run[] = {"run_id", "started_at", "tag", "git_commit", "warnings", NULL};
    static const char *const of_host[] = {"hostname", "machine_id", "hardware_id", NULL};
    hb_values values = hb_record_pick(arena, &hb_run_record_type, run, of_run);
    hb_values_update(arena, &values, hb_record_pick(arena, &hb_host_type, hb_run_host(run), of_host));
    return hb_object(name, values);
}

static hb_values estimate_values(hb_arena *arena, hb_estimate ratio) {
    return HB_VALUES(arena, hb_real("ratio", ratio.value), hb_real("low", ratio.low > 0 ? ratio.low : NAN),
                     hb_real("high", ratio.high),
                     hb_text("interval_kind", ratio.kind ? hb_interval_names[ratio.kind] : NULL));
}

static hb_value ratio_value(hb_arena *arena, const char *name, hb_estimate ratio) {
    hb_values values = estimate_values(arena, ratio);
    HB_ADD(arena, values, hb_text("bound", isinf(ratio.high) ? "lower" : ratio.low == 0 ? "upper" : NULL));
    return ratio.kind ? hb_object(name, values) : hb_null(name);
}

static hb_value mean_value(hb_arena *arena, const char *name, hb_mean mean) {
    hb_values values = HB_VALUES(arena, hb_integer("cases", mean.cases));
    hb_values_update(arena, &values, estimate_values(arena, mean.ratio));
    return mean.cases ? hb_object(name, values) : hb_null(name);
}

static hb_value means_value(hb_arena *arena, const char *name, hb_means means) {
    hb_values values = {0};
    HB_EACH (mean, means) {
        HB_ADD(arena, values, mean_value(arena, mean.name, mean));
    }
    return hb_object(name, values);
}

static hb_value phases_value(hb_arena *arena, hb_phase_ratios ratios) {
    hb_values all = {0};
    HB_EACH (ratio, ratios) {
        HB_ADD(arena, all,
               hb_object(NULL, HB_VALUES(arena, hb_text("name", ratio.a->name),
                                         hb_real("a", ratio.a->seconds), hb_real("b", ratio.b->seconds),
                                         hb_text("bound_a", hb_bound_name(ratio.bound_a)),
                                         hb_text("bound_b", hb_bound_name(ratio.bound_b)),
                                         hb_real("measured", ratio.measured),
                                         hb_real("predicted", ratio.predicted))));
    }
    return hb_array_of("phases", all);
}

static hb_value pairs_value(hb_arena *arena, const char *name, const hb_comparison *comparison,
                            hb_pairs pairs) {
    hb_values all = {0};
    HB_EACH (pair, pairs) {
        const hb_values energy =
            HB_VALUES(arena, hb_real("ratio", pair.joules_b / pair.joules_a), hb_text("covers", pair.covers),
                      hb_real("a", pair.joules_a), hb_real("b", pair.joules_b));
        const hb_values values = HB_VALUES(
            arena, case_value(arena, "a", pair.a), case_value(arena, "b", pair.b),
            ratio_value(arena, "time", pair.time), ratio_value(arena, "compute", pair.compute),
            pair.covers ? hb_object("energy", energy) : hb_null("energy"),
            phases_value(arena, hb_explain_ratio(arena, comparison->a, pair.a, comparison->b, pair.b)));
        HB_ADD(arena, all, hb_object(NULL, values));
    }
    return hb_array_of(name, all);
}

static hb_value differences_value(hb_arena *arena, const char *name, hb_differences differences) {
    hb_values all = {0};
    HB_EACH (one, differences) {
        HB_ADD(arena, all,
               hb_object(NULL, HB_VALUES(arena, hb_text("name", one.name), hb_named("a", one.a),
                                         hb_named("b", one.b))));
    }
    return hb_array_of(name, all);
}

hb_values hb_comparison_values(hb_arena *arena, const hb_comparison *comparison) {
    hb_values unmatched = {0};
    HB_EACH (left, comparison->unmatched) {
        hb_values values = HB_VALUES(arena, hb_text("run", left.of_b ? "b" : "a"),
                                     hb_text("cause", left.cause), hb_text("why", left.why));
        hb_values_update(arena, &values, case_value(arena, NULL, left.one).members);
        HB_ADD(arena, unmatched, hb_object(NULL, values));
    }
    const hb_values differences = HB_VALUES(arena, differences_value(arena, "hardware", comparison->hardware),
                                            differences_value(arena, "software", comparison->software));
    return HB_VALUES(arena, run_value(arena, "a", comparison->a), run_value(arena, "b", comparison->b),
                     pairs_value(arena, "matched", comparison, comparison->matched),
                     mean_value(arena, "geometric_mean", comparison->geometric_mean),
                     means_value(arena, "variant_means", comparison->variant_means),
                     means_value(arena, "energy_means", comparison->energy_means),
                     pairs_value(arena, "fastest", comparison, comparison->fastest),
                     mean_value(arena, "fastest_mean", comparison->fastest_mean),
                     hb_array_of("unmatched", unmatched), hb_object("differences", differences));
}

hb_value hb_contenders_value(hb_arena *arena, hb_pairs pairs) {
    hb_values all = {0};
    HB_EACH (pair, pairs) {
        const hb_values values =
            HB_VALUES(arena, case_value(arena, "contender", pair.b), case_value(arena, "ours", pair.a),
                      hb_text("measure", pair.compute.kind ? "compute_seconds" : "seconds"),
                      ratio_value(arena, "time", hb_contender_ratio(pair)));
        HB_ADD(arena, all, hb_object(NULL, values));
    }
    return hb_array_of("contenders", all);
}
