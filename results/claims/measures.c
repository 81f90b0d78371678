#include "results/claims/measures.h"

static const char *describe_status(hb_arena *arena, const hb_case *one) {
    return hb_join(arena, hb_format(arena, "%s (%s)", one->variant, hb_status_name(one)), ": ",
                   one->outcome.reason);
}

/* The pairs that have the size of the first, or of the last. */
static hb_claim_points end_of(hb_claim_points pairs, hb_at end) {
    const double size = hb_case_size(pairs.items[end == HB_AT_LARGEST ? pairs.count - 1 : 0].subject);
    size_t ties = 0;
    HB_EACH (pair, pairs) {
        ties += hb_case_size(pair.subject) == size;
    }
    return (hb_claim_points){pairs.items + (end == HB_AT_LARGEST ? pairs.count - ties : 0), .count = ties};
}

void hb_judge_capacity(hb_arena *arena, hb_cases selected, hb_claim_points pairs, hb_evaluation *result) {
    HB_EACH (pair, end_of(pairs, HB_AT_LARGEST)) {
        HB_EACH (other, selected) {
            if (!pair.uncapped && hb_same(other->problem_id, pair.subject->problem_id) &&
                other->device_memory <= 0) {
                pair.uncapped = other;
            }
        }
        HB_ADD(arena, result->points, pair);
        if (!hb_case_is(pair.subject, HB_CASE_OK)) {
            const bool refuted = hb_case_is_over_cap(pair.subject) || hb_case_is(pair.subject, HB_CASE_WRONG);
            hb_lower_verdict(result, refuted ? HB_NOT_REPRODUCED : HB_INCONCLUSIVE,
                             describe_status(arena, pair.subject));
        } else if (hb_case_is(pair.baseline, HB_CASE_OK)) {
            hb_lower_verdict(result, HB_INCONCLUSIVE, "the baseline fits under the cap too");
        } else if (!hb_case_is_over_cap(pair.baseline)) {
            hb_lower_verdict(result, HB_INCONCLUSIVE,
                             pair.baseline ? describe_status(arena, pair.baseline) : NULL);
        } else if (pair.uncapped && !hb_case_is(pair.uncapped, HB_CASE_OK)) {
            /* The driver marks as wrong whichever of two differing answers came second. */
            hb_lower_verdict(result, HB_INCONCLUSIVE, describe_status(arena, pair.uncapped));
        }
    }
}

/* A metric's own value, or with a baseline how many times better it is. */
static hb_estimate metric_of(const hb_claim *claim, hb_claim_point pair) {
    const hb_estimate own = hb_estimate_metric(pair.subject, claim->metric);
    if (!own.kind || !claim->baseline.count) {
        return own;
    }
    const hb_estimate other = hb_estimate_metric(pair.baseline, claim->metric);
    const hb_metric_record *metric = hb_case_metric(pair.subject, claim->metric);
    return metric && hb_higher_is_better(metric->unit) ? hb_estimate_ratio(own, other)
                                                       : hb_estimate_ratio(other, own);
}

static bool is_unchecked(const hb_case *one) {
    return one && one->outcome.unchecked;
}

static hb_estimate estimate_of(const hb_claim *claim, hb_claim_point pair) {
    if (is_unchecked(pair.subject) || is_unchecked(pair.baseline)) {
        return HB_NO_ESTIMATE;
    }
    switch (claim->measure) {
    case HB_MEASURE_SHARE:
        return hb_estimate_phase_share(pair.subject, claim->phase);
    case HB_MEASURE_MEMORY:
        return hb_estimate_ratio(hb_estimate_memory(pair.baseline), hb_estimate_memory(pair.subject));
    case HB_MEASURE_ENERGY:
        return hb_estimate_ratio(hb_estimate_energy(pair.baseline), hb_estimate_energy(pair.subject));
    case HB_MEASURE_METRIC:
        return metric_of(claim, pair);
    default:
        return hb_time_ratio(pair.baseline, pair.subject);
    }
}

/* Why a side supports no claim, or NULL. */
static const char *fault_of(hb_arena *arena, const hb_case *one) {
    return !one                   ? NULL
           : !hb_case_counts(one) ? describe_status(arena, one)
           : one->outcome.unchecked
               ? hb_format(arena, "%s is not verified, as its experiment has no check", one->variant)
           : one->outcome.disturbed ? hb_format(arena, "%s was disturbed by other programs", one->variant)
                                    : NULL;
}

static void explain_absence(hb_arena *arena, hb_claim_point pair, hb_evaluation *result) {
    const hb_claim *claim = result->claim;
    const char *fault = hb_or(fault_of(arena, pair.subject), fault_of(arena, pair.baseline));
    if (!fault && claim->measure == HB_MEASURE_ENERGY) {
        hb_lower_verdict(result, HB_NOT_TESTABLE, "needs a meter on each side's device");
    } else if (!fault && claim->measure == HB_MEASURE_SHARE) {
        hb_lower_verdict(result, HB_INCONCLUSIVE,
                         hb_format(arena, "no phase %s was timed", hb_or(claim->phase, "")));
    } else {
        hb_lower_verdict(result, HB_INCONCLUSIVE, hb_or(fault, "one side has no measurement"));
    }
}

/* The threshold on a metric's own value is the most that it may be, unless the metric is better when higher.
 */
static bool is_upper_limit(const hb_claim *claim, const hb_case *subject) {
    const hb_metric_record *metric =
        claim->measure == HB_MEASURE_METRIC ? hb_case_metric(subject, claim->metric) : NULL;
    return metric && !claim->baseline.count && !hb_higher_is_better(metric->unit);
}

static void compare(hb_estimate estimate, double threshold, hb_evaluation *result) {
    if (estimate.kind <= HB_INTERVAL_RANGE) {
        hb_lower_verdict(result, HB_INCONCLUSIVE, "the samples give no interval");
    } else if (estimate.high < threshold) {
        hb_lower_verdict(result, HB_NOT_REPRODUCED, NULL);
    } else if (!(estimate.low >= threshold)) {
        hb_lower_verdict(result, HB_INCONCLUSIVE, "the interval holds the threshold");
    }
}

/* Puts a side's repeat in its place, and returns whether that has ended. A side that timed out is a bound
 * already, and is not run again. */
static bool use_repeat(hb_arena *arena, hb_case **side, hb_evaluation *result) {
    if (!*side || !hb_case_counts(*side)) {
        return true;
    }
    if (!(*side)->repeat) {
        HB_ADD(arena, result->to_repeat, *side);
    }
    *side = (*side)->repeat;
    return *side && !hb_case_is(*side, HB_CASE_PENDING);
}

/* Another tenant's load can slow all six processes of a repeat alike, which their interval does not show.
 * Load only adds time, so a side can be as fast as its first round was. If a speedup's verdict would not
 * survive that, this returns why, and otherwise NULL. */
static const char *drift_of(hb_arena *arena, const hb_claim *claim, hb_claim_point first,
                            hb_claim_point repeat) {
    if (claim->measure != HB_MEASURE_SPEEDUP) {
        return NULL;
    }
    const double threshold = claim->threshold;
    const bool flattered =
        repeat.estimate.low >= threshold && hb_time_ratio(first.baseline, repeat.subject).value < threshold;
    const bool wronged =
        repeat.estimate.high < threshold && hb_time_ratio(repeat.baseline, first.subject).value >= threshold;
    if (!flattered && !wronged) {
        return NULL;
    }
    const hb_case *slowed = flattered ? first.baseline : first.subject;
    return hb_format(arena, "%s took %.0f%% longer than in the first round", slowed->variant,
                     100 * (hb_time_ratio(slowed->repeat, slowed).value - 1));
}

static hb_estimate judge_pair(hb_arena *arena, hb_claim_point pair, bool afresh, hb_evaluation *result) {
    const hb_claim_point first = pair;
    pair.estimate = estimate_of(result->claim, pair);
    if (afresh && pair.estimate.kind) {
        const bool subject_ended = use_repeat(arena, &pair.subject, result);
        if (!use_repeat(arena, &pair.baseline, result) || !subject_ended) {
            hb_lower_verdict(result, HB_INCONCLUSIVE, "it is yet to be measured in fresh processes");
            return HB_NO_ESTIMATE;
        }
        pair.estimate = estimate_of(result->claim, pair);
    }
    if (!pair.estimate.kind) {
        explain_absence(arena, pair, result);
        return pair.estimate;
    }
    HB_ADD(arena, result->points, pair);
    const double threshold = result->claim->threshold;
    const char *drift = drift_of(arena, result->claim, first, pair);
    if (drift) {
        hb_lower_verdict(result, HB_INCONCLUSIVE, drift);
    } else if (is_upper_limit(result->claim, pair.subject)) {
        compare(hb_estimate_ratio(hb_estimate_exact(threshold), pair.estimate), 1, result);
    } else {
        compare(pair.estimate, threshold, result);
    }
    return pair.estimate;
}

/* The sweep only picks the point: its best value is the one that noise flattered most. */
static void judge_best(hb_arena *arena, hb_claim_points pairs, bool afresh, hb_evaluation *result) {
    hb_claim_point best = pairs.items[pairs.count - 1];
    bool unbounded = false;
    double most = 0;
    HB_EACH (pair, pairs) {
        const hb_estimate estimate = estimate_of(result->claim, pair);
        unbounded |= !isfinite(estimate.high);
        const double merit =
            is_upper_limit(result->claim, pair.subject) ? 1 / estimate.value : estimate.value;
        best = merit > most ? pair : best;
        most = fmax(most, merit);
    }
    judge_pair(arena, best, afresh, result);
    HB_EACH (pair, pairs) {
        pair.estimate = estimate_of(result->claim, pair);
        if (pair.subject != best.subject && pair.estimate.kind) {
            HB_ADD(arena, result->passed_over, pair);
        }
    }
    if (result->verdict == HB_NOT_REPRODUCED && unbounded) {
        result->verdict = HB_INCONCLUSIVE;
        result->reason = "a size that did not finish may be the best";
    }
}

/* Problems of one size are in the order of their plan, so the nth of the smallest goes with the nth of the
 * largest. */
static void judge_growth(hb_arena *arena, hb_claim_points pairs, bool afresh, hb_evaluation *result) {
    const hb_claim_points smallest = end_of(pairs, HB_AT_SMALLEST), largest = end_of(pairs, HB_AT_LARGEST);
    hb_estimate small = HB_NO_ESTIMATE, large = HB_NO_ESTIMATE;
    for (size_t i = 0; i < smallest.count || i < largest.count; i++) {
        small = i < smallest.count ? judge_pair(arena, smallest.items[i], afresh, result) : small;
        large = i < largest.count ? judge_pair(arena, largest.items[i], afresh, result) : large;
        const hb_estimate growth = hb_estimate_ratio(large, small);
        if (growth.kind) {
            HB_ADD(arena, result->points, {.estimate = growth});
        }
        compare(growth, 1, result);
    }
}

void hb_judge_threshold(hb_arena *arena, hb_claim_points pairs, bool afresh, hb_evaluation *result) {
    const hb_at at = result->claim->at;
    if (at == HB_AT_BEST) {
        judge_best(arena, pairs, afresh, result);
    } else if (at == HB_AT_GROWING) {
        judge_growth(arena, pairs, afresh, result);
    } else {
        HB_EACH (pair, at == HB_AT_LARGEST ? end_of(pairs, at) : pairs) {
            judge_pair(arena, pair, afresh, result);
        }
    }
}
