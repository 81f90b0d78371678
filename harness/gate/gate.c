/* The rounds of pairs, and what each pair means for its case. */
#include "harness/gate/gate.h"

#include "core/random.h"
#include "harness/command.h"
#include "harness/driver/agreement.h"
#include "harness/gate/result.h"
#include "harness/gate/sample.h"
#include "plots/words.h"

#include <string.h>

hb_status hb_gate_open(hb_gate *gate) {
    gate->count = json_array_size(gate->planned);
    HB_TRY(hb_json_own(gate->arena, json_array(), &gate->warnings));
    HB_TRY(HB_NEW(gate->arena, gate->cases, (int64_t)gate->count));
    for (size_t i = 0; i < gate->count; i++) {
        hb_gate_case *one = &gate->cases[i];
        one->planned = json_array_get(gate->planned, i);
        HB_TRY(hb_json_set(one->planned, "case_id", json_integer((json_int_t)i + 1)));
        HB_TRY(hb_json_own(gate->arena, json_array(), &one->samples[HB_BASELINE]));
        HB_TRY(hb_json_own(gate->arena, json_array(), &one->samples[HB_CANDIDATE]));
        HB_TRY(hb_json_own(gate->arena, json_object(), &one->outcome));
        HB_TRY(hb_json_own(gate->arena, json_string(""), &one->reason));
        hb_slowdown_begin(&one->test, gate->threshold, 0);
        one->least_visible = NAN;
    }
    return HB_OK;
}

double hb_gate_log_ratio(const hb_gate_case *one, size_t pair) {
    return log(hb_json_number(json_array_get(one->samples[HB_CANDIDATE], pair), "seconds") /
               hb_json_number(json_array_get(one->samples[HB_BASELINE], pair), "seconds"));
}

static void decide(hb_gate_case *one, hb_gate_verdict verdict, const char *reason) {
    one->verdict = verdict;
    json_string_set(one->reason, reason);
}

static void cite(hb_gate_case *one, const char *who, const json_t *outcome) {
    hb_words_add(one->reason, "; ", "%s: %s", who, hb_json_text(outcome, "status"));
    hb_words_add(one->reason, ": ", "%s", hb_json_text(outcome, "reason"));
}

/* At least one side has not completed the case. */
static void judge_failure(hb_gate_case *one, json_t *const outcomes[HB_SIDES]) {
    const json_t *baseline = outcomes[HB_BASELINE], *candidate = outcomes[HB_CANDIDATE];
    const bool first = json_array_size(one->samples[HB_BASELINE]) == 0;
    if (hb_case_counts(candidate)) {
        decide(one, first ? HB_GATE_NEW : HB_GATE_UNMEASURED, "");
    } else if (hb_json_is(candidate, "status", "wrong") || hb_json_is(candidate, "status", "unconverged")) {
        decide(one, HB_GATE_WRONG, "");
    } else if (hb_case_counts(baseline)) {
        decide(one, HB_GATE_BROKEN, "");
    } else if (first && hb_json_is(candidate, "status", "skipped")) {
        decide(one, HB_GATE_SKIPPED, hb_json_text(candidate, "reason"));
        return;
    } else {
        decide(one, HB_GATE_UNMEASURED, "");
    }
    if (!hb_case_counts(candidate)) {
        cite(one, "candidate", candidate);
    }
    if (!hb_case_counts(baseline)) {
        cite(one, "baseline", baseline);
    }
}

static const char *why_unclear(const hb_gate *gate, const hb_gate_case *one) {
    if (one->test.suspected) {
        return one->test.change.high < one->test.threshold
                   ? "fresh samples did not confirm a slowdown"
                   : "a slowdown was seen but not confirmed; a longer --budget may settle it";
    }
    if (one->stored && !one->spread_source) {
        return "the spread between runs is unknown; run `hetbench gate --calibrate`, or store six runs";
    }
    /* However many samples follow, the interval stays as wide as the spread. */
    const double median = one->test.change.median, spread = one->test.spread;
    if (one->stored && median + spread >= one->test.threshold &&
        (median <= spread || median <= one->test.threshold)) {
        return "the spread between runs reaches past the threshold; --baseline sees more";
    }
    return hb_now() >= gate->deadline ? "the time ran out; a longer --budget may settle it"
                                      : "the change is too close to the threshold";
}

static void conclude(const hb_gate *gate, hb_gate_case *one) {
    if (one->test.finding == HB_UNCLEAR) {
        decide(one, HB_GATE_INCONCLUSIVE, why_unclear(gate, one));
    } else {
        decide(one, one->test.finding == HB_SLOWDOWN ? HB_GATE_REGRESSION : HB_GATE_PASS, "");
    }
}

/* A baseline that reads other rows from the same words, or has other defaults, solves another problem. */
static hb_status check_problem(const json_t *planned, json_t *outcome) {
    const char *name,
        *differs = hb_json_is(outcome, "data_hash", hb_json_text(planned, "data_hash")) ? NULL : "data";
    json_t *value;
    json_object_foreach(json_object_get(outcome, "params"), name, value) {
        const json_t *own = json_object_get(json_object_get(planned, "params"), name);
        differs = !own || json_equal(own, value) ? differs : name;
    }
    return differs && hb_case_counts(outcome)
               ? hb_json_merge(outcome, json_pack("{ss so}", "status", "another problem", "reason",
                                                  json_sprintf("its %s differs", differs)))
               : HB_OK;
}

static hb_status sample_baseline(hb_arena *arena, hb_gate *gate, hb_gate_case *one, json_t **outcome) {
    if (!gate->programs[HB_BASELINE]) {
        return hb_json_own(arena,
                           one->stored ? json_copy((json_t *)one->stored)
                                       : json_pack("{ss}", "status", "not in the run"),
                           outcome);
    }
    HB_TRY(hb_gate_sample(arena, gate, one, HB_BASELINE, outcome));
    if (!one->terse && hb_json_is(*outcome, "status", "refused")) {
        one->terse = true;
        HB_TRY(hb_gate_sample(arena, gate, one, HB_BASELINE, outcome));
    }
    return check_problem(one->planned, *outcome);
}

static hb_status sample_candidate(hb_arena *arena, hb_gate *gate, hb_gate_case *one, json_t **outcome) {
    if (hb_json_is(one->planned, "status", "skipped")) {
        *outcome = one->planned;
        return HB_OK;
    }
    HB_TRY(hb_gate_sample(arena, gate, one, HB_CANDIDATE, outcome));
    if (!*outcome) {
        return HB_OK;
    }
    if (hb_case_counts(*outcome) &&
        !hb_json_is(*outcome, "data_hash", hb_json_text(one->planned, "data_hash"))) {
        return HB_FAIL(HB_BAD_INPUT, "the data in %s changed during the gate",
                       hb_json_text(one->planned, "dataset"));
    }
    HB_TRY(hb_require_agreement(gate->planned, one->planned, *outcome));
    HB_TRY(hb_json_merge(one->outcome, json_incref(*outcome)));
    return hb_json_merge(one->planned,
                         json_pack("{sO sO? sO?}", "status", json_object_get(*outcome, "status"), "reason",
                                   json_object_get(*outcome, "reason"), "signature",
                                   json_object_get(*outcome, "signature")));
}

static hb_status keep_sample(json_t *samples, const json_t *outcome) {
    json_t *sample =
        json_pack("{sO sO? s{}}", "seconds", json_object_get(outcome, "seconds"), "compute_seconds",
                  json_object_get(outcome, "compute_seconds"), "phase_seconds");
    HB_TRY(hb_json_append(samples, sample));
    const json_t *phases = json_object_get(outcome, "phases");
    for (size_t i = 0; i < json_array_size(phases); i++) {
        const json_t *phase = json_array_get(phases, i);
        HB_TRY(hb_json_set(json_object_get(sample, "phase_seconds"), hb_json_text(phase, "name"),
                           hb_json_measured(hb_json_number(phase, "seconds"))));
    }
    return HB_OK;
}

/* The order is random, so that nothing periodic on the machine can favour one side. */
static hb_status take_pair(hb_gate *gate, hb_gate_case *one) {
    HB_SCOPED_ARENA(arena);
    json_t *outcomes[HB_SIDES];
    const uint32_t coin = hb_random_draw((uint64_t)(1e9 * hb_now()), HB_RANDOM_SAMPLE, 0, 0).words[0];
    for (uint32_t turn = 0; turn < HB_SIDES; turn++) {
        const hb_side side = (coin ^ turn) & 1;
        HB_TRY(
            (side == HB_BASELINE ? sample_baseline : sample_candidate)(&arena, gate, one, &outcomes[side]));
        if (!outcomes[side]) {
            decide(one, HB_GATE_PENDING,
                   side == HB_BASELINE ? "the budget ended while the baseline ran"
                                       : "the budget ended while the candidate ran");
            return HB_OK;
        }
    }
    if (!hb_case_counts(outcomes[HB_BASELINE]) || !hb_case_counts(outcomes[HB_CANDIDATE])) {
        judge_failure(one, outcomes);
        return HB_OK;
    }
    HB_TRY(keep_sample(one->samples[HB_BASELINE], outcomes[HB_BASELINE]));
    HB_TRY(keep_sample(one->samples[HB_CANDIDATE], outcomes[HB_CANDIDATE]));
    hb_slowdown_add(&one->test, hb_gate_log_ratio(one, json_array_size(one->samples[HB_BASELINE]) - 1));
    if (one->test.finding != HB_UNDECIDED) {
        conclude(gate, one);
    }
    return HB_OK;
}

static void end_case(const hb_gate *gate, hb_gate_case *one) {
    if (one->test.count || one->test.suspected) {
        hb_slowdown_end(&one->test);
        conclude(gate, one);
    } else if (!json_string_length(one->reason)) {
        decide(one, HB_GATE_PENDING, "the budget ended before its turn");
    }
}

/* Taking turns spreads each case's pairs over the whole time, and leaves none without any. */
hb_status hb_gate_measure(hb_gate *gate) {
    for (bool open = true; open;) {
        open = false;
        for (hb_gate_case *one = gate->cases; one < gate->cases + gate->count; one++) {
            if (one->verdict == HB_GATE_PENDING && hb_now() < gate->deadline) {
                HB_TRY(take_pair(gate, one));
                open |= one->verdict == HB_GATE_PENDING;
                if (one->verdict != HB_GATE_PENDING && !gate->quiet) {
                    hb_gate_tell_progress(gate, one);
                }
            }
        }
    }
    for (hb_gate_case *one = gate->cases; one < gate->cases + gate->count; one++) {
        if (one->verdict == HB_GATE_PENDING) {
            end_case(gate, one);
        }
    }
    return HB_OK;
}
