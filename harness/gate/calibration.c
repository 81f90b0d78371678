#include "harness/gate/calibration.h"

#include "harness/gate/metrics.h"
#include "results/model/record.h"

#include <inttypes.h>

enum { REPLAYS = 1000 };

/* Whether nothing but its times stands between the case and a pass. */
static bool is_timed(const hb_gate_case *one) {
    return hb_gate_pairs(one) && (hb_gate_compared(one->verdict) || one->verdict == HB_GATE_PENDING);
}

/* A gate that the deadline cut short had less chance of an alarm, and counts only if it raised one or is
 * the only one. `doubts` counts the gates that did not pass each case. */
static hb_status gate_repeatedly(hb_gate *gate, int64_t most_gates, int *doubts, hb_calibration *found) {
    for (bool again = true; again && found->gates < most_gates;) {
        HB_TRY(hb_gate_measure(gate));
        const bool alarm = hb_gate_count(gate, HB_GATE_REGRESSION) > 0, whole = hb_now() < gate->deadline;
        if (!whole && !alarm && found->gates) {
            break;
        }
        found->false_alarms += alarm;
        hb_tell("gate %" PRId64 ": %s", ++found->gates, alarm ? "a false alarm" : "no alarm");
        again = false;
        for (size_t i = 0; i < gate->cases.count; i++) {
            hb_gate_case *one = gate->cases.items[i];
            if (hb_gate_compared(one->verdict)) {
                doubts[i] += one->verdict != HB_GATE_PASS;
                one->verdict = HB_GATE_PENDING;
                one->seconds_spent = 0;
                HB_EACH (metric, one->metrics) {
                    hb_slowdown_begin(&metric->test, expm1(metric->test.threshold), 0);
                }
                again = whole;
            }
        }
    }
    return HB_OK;
}

/* Gives the chance that a gate raises no alarm on this case's time. */
static double replay(const hb_gate *gate, int64_t pairs, hb_gate_case *one) {
    HB_SCOPED_ARENA(scratch);
    hb_gate_metric *time = one->metrics.items[0];
    hb_reals log_ratios = {0};
    for (size_t i = 0; i < hb_gate_pairs(one); i++) {
        HB_ADD(&scratch, log_ratios, hb_gate_log_ratio(one, time, i));
    }
    time->test.change = hb_summarise(log_ratios.items, (int64_t)log_ratios.count);
    one->telling = time;
    const hb_gate_noise noise = {log_ratios.items, (int64_t)log_ratios.count, gate->thresholds.time, pairs};
    const bool enough = log_ratios.count >= HB_FEWEST_PAIRS;
    one->least_visible = enough ? hb_least_visible_slowdown(&noise) : NAN;
    return enough ? 1 - hb_alarm_rate(&noise, 0, REPLAYS) : NAN;
}

hb_status hb_gate_calibrate(hb_gate *gate, int64_t most_gates, hb_calibration *found) {
    const double started = hb_now();
    int *doubts = hb_allocate(gate->arena, gate->cases.count, sizeof *doubts);
    *found = (hb_calibration){0};
    gate->quiet = true;
    HB_TRY(gate_repeatedly(gate, most_gates, doubts, found));

    /* A replayed case gets the pairs that it would if no other case were settled early. */
    double pairs = 0, timed = 0, calm = 1, least_visible = 0;
    HB_EACH (one, gate->cases) {
        pairs += (double)hb_gate_pairs(one);
        timed += is_timed(one);
    }
    const double affordable = round(pairs / fmax(timed, 1) * gate->budget / (hb_now() - started));
    for (size_t i = 0; i < gate->cases.count; i++) {
        hb_gate_case *one = gate->cases.items[i];
        if (is_timed(one)) {
            calm *= replay(gate, (int64_t)fmin(affordable, 2 * HB_MOST_PAIRS), one);
            least_visible = one->least_visible <= least_visible || isnan(least_visible) ? least_visible
                                                                                        : one->least_visible;
            one->verdict = doubts[i] ? HB_GATE_INCONCLUSIVE : HB_GATE_PASS;
            one->reason = doubts[i] ? hb_format(gate->arena, "it did not pass in %d of %" PRId64 " gates",
                                                doubts[i], found->gates)
                                    : NULL;
        }
    }
    found->false_alarm_rate = timed ? 1 - calm : NAN;
    found->smallest_slowdown = timed ? least_visible : NAN;
    return HB_OK;
}

static void add_timings(hb_arena *arena, const hb_gate_case *one, hb_outcome *outcome) {
    for (size_t process = 0; process < HB_SIDES * hb_gate_pairs(one); process++) {
        const hb_sample_record *sample = one->samples[process % HB_SIDES].items[process / HB_SIDES];
        HB_ADD(arena, outcome->timings,
               HB_MAKE(arena, hb_sample_record, (int64_t)process, sample->seconds, sample->compute_seconds,
                       .phase_seconds = sample->phase_seconds));
    }
    HB_EACH (phase, hb_gate_phases(arena, one)) {
        hb_phase_record *record = HB_RECORD(arena, hb_phase_record);
        record->name = phase.name;
        HB_ADD(arena, outcome->phases, record);
    }
}

hb_cases hb_gate_calibration_cases(const hb_gate *gate) {
    hb_cases cases = {0};
    HB_EACH (one, gate->cases) {
        hb_case *record = hb_duplicate(gate->arena, one->planned, sizeof *record);
        HB_ADD(gate->arena, cases, record);
        if (is_timed(one)) {
            add_timings(gate->arena, one, &record->outcome);
        } else if (one->verdict != HB_GATE_SKIPPED && one->verdict != HB_GATE_WRONG) {
            hb_case_end(gate->arena, record,
                        one->verdict == HB_GATE_PENDING ? HB_CASE_SKIPPED : HB_CASE_FAILED, one->reason);
        }
    }
    return cases;
}

hb_values hb_calibration_values(hb_arena *arena, const hb_calibration *calibration) {
    return HB_VALUES(arena, hb_integer("gates", calibration->gates),
                     hb_integer("false_alarms", calibration->false_alarms),
                     hb_real("false_alarm_rate", calibration->false_alarm_rate),
                     hb_real("smallest_slowdown", calibration->smallest_slowdown));
}
