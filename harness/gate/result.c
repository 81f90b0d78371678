#include "harness/gate/result.h"

#include "harness/gate/metrics.h"
#include "plots/names.h"
#include "results/model/record.h"

const char *const hb_result_verdict_names[] = {"pass",       "inconclusive", "fail",
                                               "unmeasured", "suspected",    "pending"};

size_t hb_gate_count_compared(const hb_gate *gate) {
    size_t count = 0;
    HB_EACH (one, gate->cases) {
        count += hb_gate_compared(one->verdict);
    }
    return count;
}

void hb_gate_judge(hb_arena *arena, hb_gate_result *result) {
    const hb_gate *gate = result->gate;
    const hb_surroundings *among = hb_survey(arena, gate->planned);
    HB_EACH (one, gate->planned) {
        HB_ADD(arena, result->names, hb_case_name(arena, among, one));
    }
    result->reason = hb_or(result->reason, hb_gate_count_compared(gate) ? NULL : "nothing was compared");
    const bool unclear = hb_gate_count(gate, HB_GATE_INCONCLUSIVE),
               suspected = hb_gate_count(gate, HB_GATE_SUSPECTED);
    const bool failed = hb_gate_count(gate, HB_GATE_REGRESSION) || hb_gate_count(gate, HB_GATE_WRONG) ||
                        hb_gate_count(gate, HB_GATE_BROKEN) || (result->strict && (unclear || suspected));
    result->verdict = failed                                                      ? HB_RESULT_FAIL
                      : result->reason || hb_gate_count(gate, HB_GATE_UNMEASURED) ? HB_RESULT_UNMEASURED
                      : suspected                                                 ? HB_RESULT_SUSPECTED
                      : hb_gate_count(gate, HB_GATE_PENDING)                      ? HB_RESULT_PENDING
                      : unclear                                                   ? HB_RESULT_INCONCLUSIVE
                                                                                  : HB_RESULT_PASS;
}

static hb_summary ratio_of(const hb_gate_case *one, const hb_gate_metric *metric) {
    const hb_summary worse = hb_gate_compared(one->verdict) ? metric->test.change : hb_summarise(NULL, 0);
    const bool bounded = isfinite(worse.low) && isfinite(worse.high),
               inverse = hb_higher_is_better(metric->unit);
    return (hb_summary){.median = exp(inverse ? -worse.median : worse.median),
                        .low = bounded ? exp(inverse ? -worse.high : worse.low) : NAN,
                        .high = bounded ? exp(inverse ? -worse.low : worse.high) : NAN};
}

hb_summary hb_gate_ratio(const hb_gate_case *one) {
    return ratio_of(one, one->telling);
}

static hb_values change_values(hb_arena *arena, hb_change change) {
    return HB_VALUES(arena, hb_text("name", change.name), hb_text("unit", change.unit),
                     hb_real("baseline", change.of[HB_BASELINE]),
                     hb_real("candidate", change.of[HB_CANDIDATE]));
}

static hb_values seconds_values(hb_arena *arena, hb_change change) {
    return HB_VALUES(arena, hb_real("baseline_seconds", change.of[HB_BASELINE]),
                     hb_real("candidate_seconds", change.of[HB_CANDIDATE]));
}

static hb_values ratio_values(hb_arena *arena, hb_summary ratio) {
    return HB_VALUES(arena, hb_real("ratio", ratio.median), hb_real("ratio_low", ratio.low),
                     hb_real("ratio_high", ratio.high));
}

static hb_value case_value(hb_arena *arena, const char *name, const hb_gate_case *one) {
    static const char *const fields[] = {"algorithm", "variant", "dataset", "problem_id", "n_rows", "n_cols",
                                         "params",    "seed",    "threads", "ranks",      "device", NULL};
    const hb_gate_metric *time = one->metrics.items[0];
    hb_values phases = {0}, metrics = {0}, moved = {0}, values = HB_VALUES(arena, hb_text("name", name));
    HB_EACH (phase, hb_gate_phases(arena, one)) {
        HB_ADD(arena, phases, hb_object(phase.name, seconds_values(arena, phase)));
    }
    HB_EACH (metric, one->metrics) {
        hb_values own = change_values(arena, hb_gate_change(one, metric->name, metric->unit));
        hb_values_update(arena, &own, ratio_values(arena, ratio_of(one, metric)));
        HB_ADD(arena, metrics, hb_object(NULL, own));
    }
    HB_EACH (cause, hb_gate_causes(arena, one)) {
        HB_ADD(arena, moved, hb_object(NULL, change_values(arena, cause)));
    }
    const bool about_metric = hb_gate_compared(one->verdict) && one->verdict != HB_GATE_PASS;
    hb_values_update(arena, &values, hb_record_pick(arena, &hb_case_type, one->planned, fields));
    hb_values_update(arena, &values,
                     HB_VALUES(arena, hb_text("verdict", hb_gate_verdict_names[one->verdict]),
                               hb_text("reason", one->reason),
                               hb_text("metric", about_metric ? one->telling->name : NULL),
                               hb_integer("pairs", (int64_t)hb_gate_pairs(one))));
    hb_values_update(arena, &values, ratio_values(arena, ratio_of(one, time)));
    hb_values_update(arena, &values, seconds_values(arena, hb_gate_change(one, HB_SECONDS, "s")));
    hb_values_update(arena, &values,
                     HB_VALUES(arena, hb_real("spread", time->spread_source ? expm1(time->test.spread) : NAN),
                               hb_text("spread_source", time->spread_source),
                               hb_real("smallest_slowdown", one->least_visible), hb_object("phases", phases),
                               hb_text("phase", hb_gate_slowest_phase(arena, one).name),
                               hb_array_of("metrics", metrics), hb_array_of("moved", moved)));
    return hb_object(NULL, values);
}

static hb_values side_values(hb_arena *arena, const hb_gate_party *side) {
    return HB_VALUES(arena, hb_text("program", side->program), hb_text("commit", side->commit),
                     hb_record_value(arena, "build", &hb_build_type, side->build));
}

hb_values hb_gate_values(hb_arena *arena, const hb_gate_result *result) {
    const hb_gate *gate = result->gate;
    const hb_values contenders = gate->sides[HB_BASELINE].contenders;
    hb_values counts = {0}, cases = {0}, baseline = side_values(arena, &gate->sides[HB_BASELINE]);
    for (hb_gate_verdict verdict = 0; verdict < HB_GATE_VERDICTS; verdict++) {
        HB_ADD(arena, counts,
               hb_integer(hb_gate_verdict_names[verdict], (int64_t)hb_gate_count(gate, verdict)));
    }
    HB_ADD(arena, counts, hb_integer("compared", (int64_t)hb_gate_count_compared(gate)));
    for (size_t i = 0; i < gate->cases.count; i++) {
        HB_ADD(arena, cases, case_value(arena, result->names.items[i], gate->cases.items[i]));
    }
    HB_ADD(arena, baseline, hb_text("run_id", result->run_id));
    HB_ADD(arena, baseline, contenders.count ? hb_object("contenders", contenders) : hb_null("contenders"));
    hb_values values = HB_VALUES(
        arena, hb_text("verdict", hb_result_verdict_names[result->verdict]),
        hb_text("reason", result->reason), hb_text("tag", result->tag),
        hb_real("threshold", gate->thresholds.time), hb_real("memory_threshold", gate->thresholds.memory),
        hb_real("energy_threshold", gate->thresholds.energy ? gate->thresholds.energy : NAN),
        hb_boolean("strict", result->strict), hb_real("seconds", result->seconds),
        hb_object("counts", counts), hb_text_array(arena, "warnings", gate->warnings),
        hb_object("baseline", baseline),
        hb_object("candidate", side_values(arena, &gate->sides[HB_CANDIDATE])), hb_array_of("cases", cases));
    if (result->calibration) {
        hb_values calibration = hb_calibration_values(arena, result->calibration);
        HB_ADD(arena, calibration, hb_text("run_id", result->calibration->run_id));
        HB_ADD(arena, values, hb_object("calibration", calibration));
    }
    return values;
}
