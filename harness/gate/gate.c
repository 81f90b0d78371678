/* The rounds of pairs, and what each pair means for its case. */
#include "harness/gate/gate.h"

#include "core/random.h"
#include "harness/gate/metrics.h"
#include "harness/gate/sample.h"
#include "harness/gate/sides.h"
#include "results/model/identity.h"

const char *const hb_gate_verdict_names[HB_GATE_VERDICTS] = {
    "pending", "pass",    "regression", "inconclusive", "suspected",
    "new",     "skipped", "wrong",      "broken",       "unmeasured"};

/* Once a case has taken this long, a doubling needs no more pairs than it takes to see it. */
static const double costly_seconds = 10;

hb_status hb_gate_add(hb_gate *gate, const hb_case *planned) {
    hb_gate_case *one = HB_MAKE(gate->arena, hb_gate_case,
                                hb_duplicate(gate->arena, planned, sizeof *planned), .least_visible = NAN);
    HB_ADD(gate->arena, gate->cases, one);
    HB_ADD(gate->arena, gate->planned, one->planned);
    one->planned->case_id = (int64_t)gate->cases.count;
    gate->references.arena = gate->arena;
    one->telling = hb_gate_metric_of(gate, one, HB_SECONDS, "s");
    return hb_gate_set_sides(gate, one);
}

size_t hb_gate_count(const hb_gate *gate, hb_gate_verdict verdict) {
    size_t count = 0;
    HB_EACH (one, gate->cases) {
        count += one->verdict == verdict;
    }
    return count;
}

static void decide(const hb_gate *gate, hb_gate_case *one, hb_gate_verdict verdict, const char *reason) {
    one->verdict = verdict;
    one->reason = hb_copy_text(gate->arena, reason);
}

static const char *cite(hb_arena *arena, const char *who, const hb_gate_sample *sample) {
    return sample->counts
               ? NULL
               : hb_join(arena, hb_format(arena, "%s: %s", who, sample->status), ": ", sample->reason);
}

/* At least one side has not completed the case. */
static void judge_failure(hb_arena *arena, const hb_gate *gate, hb_gate_case *one,
                          const hb_gate_sample samples[HB_SIDES]) {
    const hb_gate_sample *baseline = &samples[HB_BASELINE], *candidate = &samples[HB_CANDIDATE];
    const bool first = !hb_gate_pairs(one), absent = first && (baseline->declined || one->added);
    const char *reason =
        hb_join(arena, cite(arena, "candidate", candidate), "; ", cite(arena, "baseline", baseline));
    if (candidate->counts) {
        decide(gate, one, absent ? HB_GATE_NEW : HB_GATE_UNMEASURED, reason);
    } else if (hb_case_is(candidate->finished, HB_CASE_WRONG) ||
               hb_case_is(candidate->finished, HB_CASE_UNCONVERGED)) {
        decide(gate, one, HB_GATE_WRONG, reason);
    } else if (baseline->counts) {
        decide(gate, one, HB_GATE_BROKEN, reason);
    } else if (first && hb_case_is(candidate->finished, HB_CASE_SKIPPED)) {
        decide(gate, one, HB_GATE_SKIPPED, candidate->reason);
    } else {
        decide(gate, one, HB_GATE_UNMEASURED, reason);
    }
}

static const char *why_unsettled(const hb_gate *gate, const hb_gate_case *one, const hb_gate_metric *metric) {
    const hb_slowdown_test *test = &metric->test;
    if (one->stored && isinf(test->spread)) {
        return "the spread between runs is unknown; run `hetbench gate --calibrate`, or store six runs";
    }
    if (test->finding == HB_SUSPECTED) {
        return "a regression was seen but not confirmed; a longer --budget would settle it";
    }
    if (test->suspected) {
        return "fresh samples did not confirm a slowdown";
    }
    /* However many samples follow, the interval stays as wide as the spread. */
    const double median = test->change.median;
    if (one->stored && median + test->spread >= test->threshold &&
        (median <= test->spread || median <= test->threshold)) {
        return "the spread between runs reaches past the threshold; --baseline sees more";
    }
    return hb_now() >= gate->deadline ? "the time ran out; a longer --budget may settle it"
                                      : "the change is too close to the threshold";
}

/* One regression settles a case. Otherwise it waits for all its metrics, and gets the worst of their
 * findings. */
static void conclude(const hb_gate *gate, hb_gate_case *one) {
    static const struct {
        hb_finding finding;
        hb_gate_verdict verdict;
    } from_worst[] = {{HB_SLOWDOWN, HB_GATE_REGRESSION},
                      {HB_UNDECIDED, HB_GATE_PENDING},
                      {HB_SUSPECTED, HB_GATE_SUSPECTED},
                      {HB_UNCLEAR, HB_GATE_INCONCLUSIVE},
                      {HB_NO_SLOWDOWN, HB_GATE_PASS}};
    for (size_t i = 0; i < HB_COUNT(from_worst); i++) {
        HB_EACH (metric, one->metrics) {
            if (metric->test.finding == from_worst[i].finding) {
                const hb_gate_verdict verdict = from_worst[i].verdict;
                one->telling = metric;
                decide(gate, one, verdict,
                       verdict == HB_GATE_SUSPECTED || verdict == HB_GATE_INCONCLUSIVE
                           ? why_unsettled(gate, one, metric)
                           : NULL);
                return;
            }
        }
    }
}

/* Where the candidate's answer contradicts the baseline's, in words; else NULL. */
static const char *answers_differ(hb_arena *arena, const hb_gate_case *one,
                                  const hb_gate_sample samples[HB_SIDES]) {
    const hb_gate_sample *baseline = &samples[HB_BASELINE], *candidate = &samples[HB_CANDIDATE];
    if (one->planned->plan.program && !one->stored) {
        return hb_answer_difference(arena, &candidate->answer, &baseline->answer,
                                    hb_program_tolerance(one->planned));
    }
    return hb_answers_differ(baseline->finished, candidate->finished) ? "" : NULL;
}

static void judge_pair(hb_arena *arena, hb_gate *gate, hb_gate_case *one,
                       const hb_gate_sample samples[HB_SIDES]) {
    if (!samples[HB_BASELINE].counts || !samples[HB_CANDIDATE].counts) {
        judge_failure(arena, gate, one, samples);
        return;
    }
    const char *difference = gate->accept_answers ? NULL : answers_differ(arena, one, samples);
    if (difference) {
        decide(gate, one, HB_GATE_WRONG,
               hb_format(arena, "%s; if that is meant, give --accept-answers",
                         hb_join(arena, "the answer differs from the baseline's", ": ", difference)));
    } else if (one->obstacle) {
        decide(gate, one, HB_GATE_UNMEASURED, one->obstacle);
    } else if (one->stored && samples[HB_CANDIDATE].finished->outcome.disturbed) {
        /* In a pair both sides bear the load. A stored time did not. */
        one->reason = "other programs disturbed every sample";
    } else if (hb_gate_keep_pair(gate, one, samples[HB_BASELINE].finished, samples[HB_CANDIDATE].finished) !=
               HB_OK) {
        decide(gate, one, HB_GATE_UNMEASURED, hb_error());
    } else {
        if (one->seconds_spent > costly_seconds) {
            hb_slowdown_look_for_doubling(&one->metrics.items[0]->test);
        }
        conclude(gate, one);
    }
}

/* The order is random, so that nothing periodic on the machine can favour one side. */
static hb_status take_pair(hb_gate *gate, hb_gate_case *one) {
    HB_SCOPED_ARENA(scratch);
    hb_gate_sample samples[HB_SIDES];
    const double start = hb_now();
    const uint32_t coin = hb_random_draw((uint64_t)(1e9 * start), HB_RANDOM_SAMPLE, 0, 0).words[0];
    for (uint32_t turn = 0; turn < HB_SIDES; turn++) {
        const hb_gate_side side = (coin ^ turn) & 1;
        HB_TRY(hb_gate_take_sample(&scratch, gate, one, side, &samples[side]));
        if (!samples[side].status) {
            one->reason =
                hb_or(one->reason, side == HB_BASELINE ? "the budget ended while the baseline ran"
                                                       : "the budget ended while the candidate ran");
            return HB_OK;
        }
    }
    one->seconds_spent += hb_now() - start;
    judge_pair(&scratch, gate, one, samples);
    return HB_OK;
}

static void end_case(const hb_gate *gate, hb_gate_case *one) {
    const hb_slowdown_test *time = &one->metrics.items[0]->test;
    if (!time->count && !time->suspected) {
        one->reason = hb_or(one->reason, "the budget ended before its turn");
        return;
    }
    HB_EACH (metric, one->metrics) {
        hb_slowdown_end(&metric->test);
    }
    conclude(gate, one);
}

/* Taking turns spreads each case's pairs over the whole time, and leaves none without any. */
hb_status hb_gate_measure(hb_gate *gate) {
    while (hb_gate_count(gate, HB_GATE_PENDING) && hb_now() < gate->deadline) {
        HB_EACH (one, gate->cases) {
            if (one->verdict != HB_GATE_PENDING || hb_now() >= gate->deadline) {
                continue;
            }
            HB_TRY(take_pair(gate, one));
            if (one->verdict != HB_GATE_PENDING && !gate->quiet) {
                fprintf(stderr, "[%zu/%zu] %s %s: %s\n",
                        gate->cases.count - hb_gate_count(gate, HB_GATE_PENDING), gate->cases.count,
                        one->planned->workload, one->planned->variant, hb_gate_verdict_names[one->verdict]);
            }
        }
    }
    HB_EACH (one, gate->cases) {
        if (one->verdict == HB_GATE_PENDING) {
            end_case(gate, one);
        }
    }
    return HB_OK;
}
