#include "harness/gate/result.h"

#include "harness/command.h"
#include "plots/words.h"

#include <math.h>

static const char *const verdict_names[HB_GATE_VERDICTS] = {
    "pending", "pass", "regression", "inconclusive", "new", "skipped", "wrong", "broken", "unmeasured"};

bool hb_gate_compared(hb_gate_verdict verdict) {
    return verdict == HB_GATE_PASS || verdict == HB_GATE_REGRESSION || verdict == HB_GATE_INCONCLUSIVE;
}

size_t hb_gate_count(const hb_gate *gate, hb_gate_verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < gate->count; i++) {
        count += gate->cases[i].verdict == verdict;
    }
    return count;
}

void hb_gate_tell_progress(const hb_gate *gate, const hb_gate_case *one) {
    fprintf(stderr, "[%zu/%zu] %s %s: %s\n", gate->count - hb_gate_count(gate, HB_GATE_PENDING), gate->count,
            hb_json_text(one->planned, "algorithm"), hb_json_text(one->planned, "variant"),
            verdict_names[one->verdict]);
}

/* Adds those of the case's settings in which a case of its algorithm and dataset differs from it. */
static void add_distinctions(json_t *name, const json_t *cases, const json_t *planned) {
    json_t *own = hb_case_setting_of(planned), *telling = json_object();
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *other = json_array_get(cases, i);
        if (!hb_json_is(other, "algorithm", hb_json_text(planned, "algorithm")) ||
            !hb_json_is(other, "dataset", hb_json_text(planned, "dataset"))) {
            continue;
        }
        json_t *setting = hb_case_setting_of(other), *value;
        const char *key;
        json_object_foreach(own, key, value) {
            if (!json_equal(value, json_object_get(setting, key))) {
                json_object_set(telling, key, value);
            }
        }
        json_decref(setting);
    }
    hb_words_add_value(name, ", ", telling);
    json_decref(telling);
    json_decref(own);
}

static json_t *name_of(const json_t *cases, const json_t *planned) {
    json_t *label = hb_case_label(cases, planned);
    json_t *name = json_sprintf("%s %s", hb_json_text(planned, "algorithm"), json_string_value(label));
    json_decref(label);
    bool other_data = false;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *other = json_array_get(cases, i);
        other_data |= hb_json_is(other, "algorithm", hb_json_text(planned, "algorithm")) &&
                      !hb_json_is(other, "dataset", hb_json_text(planned, "dataset"));
    }
    hb_words_add(name, ", ", "%s", other_data ? hb_json_text(planned, "dataset") : "");
    add_distinctions(name, cases, planned);
    return name;
}

/* A side's median of the whole time, or of a phase, which takes no time where it is missing. */
static double median_seconds(const json_t *samples, const char *phase, double *room) {
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const json_t *sample = json_array_get(samples, i);
        room[i] = json_number_value(phase ? json_object_get(json_object_get(sample, "phase_seconds"), phase)
                                          : json_object_get(sample, "seconds"));
    }
    return hb_summarise(room, (int64_t)json_array_size(samples)).median;
}

static json_t *times_of(const hb_gate_case *one, const char *phase, double *room) {
    const double before = median_seconds(one->samples[HB_BASELINE], phase, room);
    const double after = median_seconds(one->samples[HB_CANDIDATE], phase, room);
    return json_pack("{so so}", "baseline_seconds", hb_json_measured(before), "candidate_seconds",
                     hb_json_measured(after));
}

/* The phase to blame is the one that gained most seconds, not the one that grew by the largest factor.
 * Sides that share no phase give nothing to compare. */
static hb_status add_phases(const hb_gate_case *one, double *room, json_t *record) {
    json_t *phases = json_object(), *seconds;
    const char *name, *worst = NULL;
    const json_t *before = json_object_get(json_array_get(one->samples[HB_BASELINE], 0), "phase_seconds");
    double most = 0;
    bool shared = false;
    HB_TRY(hb_json_set(record, "phases", phases));
    json_object_foreach(json_object_get(json_array_get(one->samples[HB_CANDIDATE], 0), "phase_seconds"), name,
                        seconds) {
        json_t *times = times_of(one, name, room);
        HB_TRY(hb_json_set(phases, name, times));
        const double gain =
            hb_json_number(times, "candidate_seconds") - hb_json_number(times, "baseline_seconds");
        worst = gain > most ? name : worst;
        most = fmax(most, gain);
        shared |= json_object_get(before, name) != NULL;
    }
    return hb_json_set(record, "phase",
                       hb_json_string(one->verdict == HB_GATE_REGRESSION && shared ? worst : NULL));
}

static hb_status describe_case(const hb_gate *gate, const hb_gate_case *one, json_t *record) {
    static const char *const fields[] = {"algorithm", "variant", "dataset", "problem_id", "n_rows", "n_cols",
                                         "params",    "seed",    "threads", "ranks",      "device"};
    HB_SCOPED_ARENA(scratch);
    const json_int_t pairs = (json_int_t)json_array_size(one->samples[HB_BASELINE]);
    const hb_summary change = hb_gate_compared(one->verdict) ? one->test.change : hb_summarise(NULL, 0);
    double *room;
    HB_TRY(HB_NEW(&scratch, room, pairs + 1));
    HB_TRY(hb_json_set(record, "name", name_of(gate->planned, one->planned)));
    for (size_t i = 0; i < HB_COUNT(fields); i++) {
        json_t *value = json_object_get(one->planned, fields[i]);
        HB_TRY(hb_json_set(record, fields[i], value ? json_incref(value) : json_null()));
    }
    HB_TRY(hb_json_merge(record,
                         json_pack("{ss sO? sI so so so so ss? so}", "verdict", verdict_names[one->verdict],
                                   "reason", json_string_length(one->reason) ? one->reason : NULL, "pairs",
                                   pairs, "ratio", hb_json_measured(exp(change.median)), "ratio_low",
                                   hb_json_measured(isfinite(change.low) ? exp(change.low) : NAN),
                                   "ratio_high", hb_json_measured(exp(change.high)), "spread",
                                   hb_json_measured(one->spread_source ? expm1(one->test.spread) : NAN),
                                   "spread_source", one->spread_source, "smallest_slowdown",
                                   hb_json_measured(one->least_visible))));
    HB_TRY(hb_json_merge(record, times_of(one, NULL, room)));
    return add_phases(one, room, record);
}

hb_status hb_gate_result(const hb_gate *gate, json_t **result) {
    HB_TRY(hb_json_own(gate->arena,
                       json_pack("{sf sb s{} sO s[]}", "threshold", gate->threshold, "strict", gate->strict,
                                 "counts", "warnings", gate->warnings, "cases"),
                       result));
    json_t *counts = json_object_get(*result, "counts");
    json_int_t compared = 0;
    for (hb_gate_verdict verdict = 0; verdict < HB_GATE_VERDICTS; verdict++) {
        const json_int_t count = (json_int_t)hb_gate_count(gate, verdict);
        compared += hb_gate_compared(verdict) ? count : 0;
        HB_TRY(hb_json_set(counts, verdict_names[verdict], json_integer(count)));
    }
    HB_TRY(hb_json_set(counts, "compared", json_integer(compared)));
    for (size_t i = 0; i < gate->count; i++) {
        json_t *record = json_object();
        HB_TRY(hb_json_append(json_object_get(*result, "cases"), record));
        HB_TRY(describe_case(gate, &gate->cases[i], record));
    }
    return HB_OK;
}
