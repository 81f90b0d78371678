/* Finds a claim's pairs of cases, and sees whether they can be judged at all. */
#include "results/claims/evaluate.h"

#include "results/claims/baselines.h"
#include "results/claims/grade.h"
#include "results/claims/measures.h"
#include "results/claims/selection.h"

#include <inttypes.h>

const char *const hb_claim_verdict_names[] = {"not testable here", "not reproduced", "inconclusive",
                                              "reproduced"};

/* Each case of the subject with its baseline, by rising size. For a capacity claim, the cases without a cap
 * are only there to compare answers with. */
static hb_claim_points find_pairs(hb_arena *arena, hb_cases selected, const hb_claim *claim) {
    hb_cases sides = {0};
    hb_claim_points pairs = {0};
    HB_EACH (one, selected) {
        if (claim->measure != HB_MEASURE_CAPACITY || one->device_memory > 0) {
            HB_ADD(arena, sides, one);
        }
    }
    HB_EACH (subject, sides) {
        if (!hb_case_matches(subject, claim->subject)) {
            continue;
        }
        const hb_claim_point pair = {
            subject, hb_find_baseline(sides, subject, claim->subject, claim->baseline), HB_NO_ESTIMATE, NULL};
        if (pair.baseline || !claim->baseline.count) {
            size_t place = pairs.count;
            HB_ADD(arena, pairs, pair);
            for (; place > 0 && hb_case_size(pairs.items[place - 1].subject) > hb_case_size(subject);
                 place--) {
                pairs.items[place] = pairs.items[place - 1];
            }
            pairs.items[place] = pair;
        }
    }
    return pairs;
}

hb_status hb_claim_check(hb_cases cases, const hb_paper *paper, const hb_claim *claim) {
    HB_SCOPED_ARENA(scratch);
    const hb_claim_points pairs =
        find_pairs(&scratch, hb_select_cases(&scratch, cases, paper, claim->experiment), claim);
    if (!pairs.count) {
        return HB_FAIL(HB_BAD_INPUT, "its experiments have no case of the subject%s%s",
                       claim->baseline.count ? " with a baseline on the same problem" : "",
                       claim->measure == HB_MEASURE_CAPACITY ? ", both under device-memory" : "");
    }
    if (claim->at == HB_AT_GROWING &&
        hb_case_size(pairs.items[0].subject) == hb_case_size(pairs.items[pairs.count - 1].subject)) {
        return HB_FAIL(HB_BAD_INPUT, "at = growing needs two sizes");
    }
    const hb_case *slowest = pairs.items[pairs.count - 1].baseline;
    const double needed = claim->threshold * claim->subject_seconds;
    if (claim->measure == HB_MEASURE_SPEEDUP && slowest && needed > slowest->plan.timeout) {
        return HB_FAIL(HB_BAD_INPUT,
                       "it cannot pass: a baseline %g times as slow as the subject's %g s takes %g s, and "
                       "its timeout is %g s",
                       claim->threshold, claim->subject_seconds, needed, slowest->plan.timeout);
    }
    return HB_OK;
}

static const hb_case *find_status(hb_claim_points pairs, hb_case_status status) {
    HB_EACH (pair, pairs) {
        if (hb_case_is(pair.subject, status) || hb_case_is(pair.baseline, status)) {
            return hb_case_is(pair.subject, status) ? pair.subject : pair.baseline;
        }
    }
    return NULL;
}

/* A case that did not finish names no host, and is granted all of the run's. */
static int64_t hosts_used(hb_arena *arena, const hb_run_record *run, const hb_case *one) {
    hb_texts names = {0};
    HB_EACH (rank, one->outcome.per_rank) {
        hb_texts_include(arena, &names, rank->hostname);
    }
    return (int64_t)(names.count ? names.count : run->hosts.count);
}

/* A case on the CPU whose threads outnumber its cores waits for them, so its time is not that of as many
 * cores. */
static int64_t cores_for_time(const hb_claim *claim, const hb_case *one) {
    const bool timed = claim->measure != HB_MEASURE_MEMORY && claim->measure != HB_MEASURE_CAPACITY;
    return timed && one && !one->device ? hb_max(one->threads, 1) * hb_max(one->ranks, 1) : 0;
}

/* What the pair lacked of the hardware that the claim is about, or NULL. */
static const char *unmet_need(hb_arena *arena, const hb_run_record *run, const hb_claim *claim,
                              hb_claim_point pair) {
    const hb_case *subject = pair.subject;
    if (hb_case_is(subject, HB_CASE_SKIPPED) || hb_case_is(subject, HB_CASE_PENDING)) {
        return NULL;
    }
    if (claim->needs.fpga && !(subject->plan.opencl && hb_same(subject->plan.opencl->kind, "accelerator"))) {
        return "needs an FPGA";
    }
    const int64_t hosts = hosts_used(arena, run, subject), each = hb_run_host(run)->cpu.usable_cores;
    if (hosts < claim->needs.hosts) {
        return hb_format(arena, "needs %" PRId64 " hosts, and ran on %" PRId64, claim->needs.hosts, hosts);
    }
    const int64_t needed[] = {hb_max(claim->needs.cores, cores_for_time(claim, subject)),
                              cores_for_time(claim, pair.baseline)};
    for (size_t side = 0; each > 0 && side < HB_COUNT(needed) && (!side || pair.baseline); side++) {
        const int64_t cores = each * (side ? hosts_used(arena, run, pair.baseline) : hosts);
        if (cores < needed[side]) {
            return hb_format(arena, "needs %" PRId64 " cores, and had %" PRId64, needed[side], cores);
        }
    }
    return NULL;
}

/* Keeps the pairs that had the hardware. If none had, all stay, and this returns what was missing. */
static const char *apply_needs(hb_arena *arena, const hb_run_record *run, const hb_claim *claim,
                               hb_claim_points *pairs) {
    const char *unmet = NULL;
    hb_claim_points kept = {0};
    HB_EACH (pair, *pairs) {
        unmet = unmet_need(arena, run, claim, pair);
        if (!unmet) {
            HB_ADD(arena, kept, pair);
        }
    }
    *pairs = kept.count ? kept : *pairs;
    return kept.count ? NULL : unmet;
}

/* A baseline that timed out bounds the speedup from below, and only a longer time-out can raise that bound.
 */
static double timeout_needed(const hb_evaluation *result) {
    const double threshold = result->claim->threshold;
    double needed = NAN;
    HB_EACH (point, result->points) {
        if (result->verdict == HB_INCONCLUSIVE && hb_case_is_bounded(point.baseline) &&
            point.estimate.low < threshold) {
            const double bound = point.baseline->outcome.seconds_at_least,
                         before_run = fmax(point.baseline->plan.timeout - bound, 0);
            needed = fmax(needed, before_run + bound * threshold / point.estimate.low);
        }
    }
    return needed;
}

hb_evaluation *hb_evaluate_claim(hb_arena *arena, const hb_run_record *run, const hb_paper *paper,
                                 const hb_claim *claim) {
    hb_evaluation *result = HB_MAKE(arena, hb_evaluation, paper, claim, HB_REPRODUCED,
                                    .indicative = hb_same(paper->scale, "quick"));
    const hb_cases selected = hb_select_cases(arena, run->cases, paper, claim->experiment);
    hb_claim_points pairs = find_pairs(arena, selected, claim);
    HB_EACH (text, claim->differs) {
        HB_ADD(arena, result->differs, text);
    }
    HB_EACH (text, paper->differs) {
        HB_ADD(arena, result->differs, text);
    }
    HB_EACH (pair, pairs) {
        const char *set = hb_case_generated_for(pair.subject);
        if (set) {
            hb_texts_include(arena, &result->differs,
                             hb_format(arena, "A generated stand-in takes the place of %s.", set));
        }
    }
    const char *unmet = apply_needs(arena, run, claim, &pairs);
    const hb_case *skipped = find_status(pairs, HB_CASE_SKIPPED);
    if (unmet) {
        hb_lower_verdict(result, HB_NOT_TESTABLE, unmet);
    }
    if (skipped) {
        hb_lower_verdict(
            result, HB_NOT_TESTABLE,
            hb_format(arena, "%s cannot run: %s", skipped->variant, hb_or(skipped->outcome.reason, "")));
    } else if (!pairs.count || find_status(pairs, HB_CASE_PENDING)) {
        hb_lower_verdict(result, HB_INCONCLUSIVE, "its cases are yet to be measured");
    } else if (claim->measure == HB_MEASURE_CAPACITY) {
        hb_judge_capacity(arena, selected, pairs, result);
    } else {
        hb_judge_threshold(arena, pairs, !unmet && claim->measure != HB_MEASURE_MEMORY, result);
    }
    result->substitute_hardware = unmet && result->points.count;
    result->substitutes = hb_find_substitutes(arena, run, result, pairs);
    result->alternatives = hb_find_alternatives(arena, run, result);
    result->timeout_needed = timeout_needed(result);
    return result;
}

hb_evaluations hb_evaluate_claims(hb_arena *arena, const hb_run_record *run) {
    hb_evaluations evaluations = {0};
    HB_EACH (paper, run->plan.papers) {
        HB_EACH (claim, paper->claims) {
            HB_ADD(arena, evaluations, hb_evaluate_claim(arena, run, paper, claim));
        }
    }
    return evaluations;
}

bool hb_rests_on_one_sample(hb_estimate estimate, const hb_case *subject, const hb_case *baseline) {
    return estimate.kind == HB_INTERVAL_RANGE &&
           (estimate.low == estimate.high || (subject && subject->outcome.samples == 1) ||
            (baseline && baseline->outcome.samples == 1));
}
