#include "harness/gate/calibration.h"

#include "harness/command.h"
#include "harness/gate/result.h"
#include "plots/words.h"

#include <math.h>

enum { REPLAYS = 1000 };

static bool holds_a_pair(const hb_gate_case *one) {
    return json_array_size(one->samples[HB_BASELINE]) > 0;
}

/* Whether nothing but its times stands between the case and a pass. */
static bool is_timed(const hb_gate_case *one) {
    return holds_a_pair(one) && (hb_gate_compared(one->verdict) || one->verdict == HB_GATE_PENDING);
}

/* A gate that the deadline cut short had less chance of an alarm, and counts only if it raised one or is
 * the only one. `doubts` counts the gates that did not pass each case. */
static hb_status gate_repeatedly(hb_gate *gate, int64_t most_gates, int *doubts, int *gates, int *alarms) {
    for (bool again = true; again && *gates < most_gates;) {
        HB_TRY(hb_gate_measure(gate));
        const bool alarm = hb_gate_count(gate, HB_GATE_REGRESSION) > 0, whole = hb_now() < gate->deadline;
        if (!whole && !alarm && *gates) {
            break;
        }
        *alarms += alarm;
        hb_tell("gate %d: %s", ++*gates, alarm ? "a false alarm" : "no alarm");
        again = false;
        for (size_t i = 0; i < gate->count; i++) {
            hb_gate_case *one = &gate->cases[i];
            if (hb_gate_compared(one->verdict)) {
                doubts[i] += one->verdict != HB_GATE_PASS;
                one->verdict = HB_GATE_PENDING;
                hb_slowdown_begin(&one->test, gate->threshold, 0);
                again = whole;
            }
        }
    }
    return HB_OK;
}

/* Multiplies `calm` by the chance that a gate raises no alarm on this case. */
static hb_status replay(const hb_gate *gate, int64_t pairs, hb_gate_case *one, double *calm) {
    HB_SCOPED_ARENA(scratch);
    const size_t count = json_array_size(one->samples[HB_BASELINE]);
    double *log_ratios;
    HB_TRY(HB_NEW(&scratch, log_ratios, (int64_t)count));
    for (size_t i = 0; i < count; i++) {
        log_ratios[i] = hb_gate_log_ratio(one, i);
    }
    one->test.change = hb_summarise(log_ratios, (int64_t)count);
    const hb_gate_noise noise = {log_ratios, (int64_t)count, gate->threshold, pairs};
    const bool enough = count >= HB_FEWEST_PAIRS;
    *calm *= enough ? 1 - hb_alarm_rate(&noise, 0, REPLAYS) : NAN;
    one->least_visible = enough ? hb_least_visible_slowdown(&noise) : NAN;
    return HB_OK;
}

hb_status hb_gate_calibrate(hb_gate *gate, int64_t most_gates, json_t **figures) {
    int gates = 0, alarms = 0, *doubts;
    const double started = hb_now();
    gate->quiet = true;
    HB_TRY(HB_NEW(gate->arena, doubts, (int64_t)gate->count));
    HB_TRY(gate_repeatedly(gate, most_gates, doubts, &gates, &alarms));

    /* A replayed case gets the pairs that it would if no other case were settled early. */
    double pairs = 0, timed = 0, calm = 1, least_visible = 0;
    for (const hb_gate_case *one = gate->cases; one < gate->cases + gate->count; one++) {
        pairs += (double)json_array_size(one->samples[HB_BASELINE]);
        timed += is_timed(one);
    }
    const double affordable = round(pairs / fmax(timed, 1) * gate->budget / (hb_now() - started));
    for (size_t i = 0; i < gate->count; i++) {
        hb_gate_case *one = &gate->cases[i];
        if (is_timed(one)) {
            HB_TRY(replay(gate, (int64_t)fmin(affordable, 2 * HB_MOST_PAIRS), one, &calm));
            least_visible = one->least_visible <= least_visible || isnan(least_visible) ? least_visible
                                                                                        : one->least_visible;
            one->verdict = doubts[i] ? HB_GATE_INCONCLUSIVE : HB_GATE_PASS;
            json_string_set(one->reason, "");
            if (doubts[i]) {
                hb_words_add(one->reason, "", "it did not pass in %d of %d gates", doubts[i], gates);
            }
        }
    }
    return hb_json_own(gate->arena,
                       json_pack("{si si so so}", "gates", gates, "false_alarms", alarms, "false_alarm_rate",
                                 hb_json_measured(timed ? 1 - calm : NAN), "smallest_slowdown",
                                 hb_json_measured(timed ? least_visible : NAN)),
                       figures);
}

static hb_status add_timings(const hb_gate_case *one, json_t *record) {
    json_t *timings = json_array();
    HB_TRY(hb_json_set(record, "timings", timings));
    for (size_t process = 0; process < HB_SIDES * json_array_size(one->samples[HB_BASELINE]); process++) {
        json_t *timing = json_copy(json_array_get(one->samples[process % HB_SIDES], process / HB_SIDES));
        HB_TRY(hb_json_append(timings, timing));
        HB_TRY(hb_json_set(timing, "process", json_integer((json_int_t)process)));
    }
    json_t *phases = json_deep_copy(json_object_get(one->outcome, "phases"));
    for (size_t i = 0; i < json_array_size(phases); i++) {
        json_object_del(json_array_get(phases, i), "seconds"); /* the store takes the median of all */
    }
    return phases ? hb_json_set(record, "phases", phases) : HB_OK;
}

hb_status hb_gate_calibration_cases(const hb_gate *gate, json_t **cases) {
    static const char *const kept[] = {"error", "checked_rows", "warnings", "device"};
    HB_TRY(hb_json_own(gate->arena, json_array(), cases));
    for (const hb_gate_case *one = gate->cases; one < gate->cases + gate->count; one++) {
        json_t *record = json_copy(one->planned);
        HB_TRY(hb_json_append(*cases, record));
        for (size_t i = 0; i < HB_COUNT(kept); i++) {
            json_t *value = json_object_get(one->outcome, kept[i]);
            HB_TRY(value ? hb_json_set(record, kept[i], json_incref(value)) : HB_OK);
        }
        if (is_timed(one)) {
            HB_TRY(add_timings(one, record));
        } else if (one->verdict != HB_GATE_SKIPPED && one->verdict != HB_GATE_WRONG) {
            const char *status = one->verdict == HB_GATE_PENDING ? "skipped" : "failed";
            HB_TRY(hb_json_merge(record, json_pack("{ss sO}", "status", status, "reason", one->reason)));
        }
    }
    return HB_OK;
}
