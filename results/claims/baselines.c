#include "results/claims/baselines.h"

#include "results/claims/selection.h"
#include "results/model/identity.h"

/* Plain loops, one tuned core, and all cores. Of a user's programs, each of the others is a baseline. */
static hb_texts baseline_variants(hb_arena *arena, hb_cases cases, const hb_case *subject) {
    static const char *builtin[] = {"textbook", HB_BUILTIN_BASELINE, "openmp"};
    hb_texts variants = {0};
    if (!subject->baseline) {
        return (hb_texts){builtin, .count = HB_COUNT(builtin)};
    }
    HB_EACH (one, cases) {
        if (hb_same(one->problem_id, subject->problem_id)) {
            hb_texts_include(arena, &variants, one->variant);
        }
    }
    return variants;
}

/* A case on the host has no transfers to leave out, and a streamed one cannot tell them apart. */
static hb_estimate speedup_without_transfers(const hb_case *subject, const hb_case *baseline) {
    const hb_estimate ours = subject->device ? hb_estimate_compute_beside(subject, baseline) : HB_NO_ESTIMATE;
    return hb_estimate_ratio(baseline->device ? hb_estimate_compute_beside(baseline, subject)
                                              : hb_estimate_time_beside(baseline, subject),
                             ours);
}

static void add_alternative(hb_arena *arena, const hb_case *subject, const hb_case *baseline, bool own,
                            hb_alternatives *found) {
    subject = hb_case_best_measured(subject);
    baseline = hb_case_best_measured(baseline);
    const hb_estimate speedup = hb_time_ratio(baseline, subject);
    if (baseline && speedup.kind && hb_case_counts(subject) && !subject->outcome.unchecked &&
        !baseline->outcome.unchecked) {
        HB_ADD(arena, *found,
               {subject, baseline, own, .speedup = speedup, speedup_without_transfers(subject, baseline)});
    }
}

/* `cases` are the whole paper's, and `claimed` those of the claim's experiments. The claim's own baseline is
 * sought there first, since another experiment may have a faster case of it. */
static hb_alternatives alternatives_of(hb_arena *arena, hb_cases cases, hb_cases claimed,
                                       const hb_claim *claim, const hb_case *subject) {
    const hb_case *own = hb_find_baseline(claimed, subject, claim->subject, claim->baseline);
    own = own ? own : hb_find_baseline(cases, subject, claim->subject, claim->baseline);
    hb_alternatives found = {0};
    bool has_own = false;
    HB_EACH (variant, baseline_variants(arena, cases, subject)) {
        const hb_case *baseline =
            hb_find_baseline(cases, subject, claim->subject, HB_VALUES(arena, hb_text("variant", variant)));
        has_own |= baseline == own;
        add_alternative(arena, subject, hb_same(variant, subject->variant) ? NULL : baseline, baseline == own,
                        &found);
    }
    add_alternative(arena, subject, has_own ? NULL : own, true, &found);
    return found;
}

/* The one that has more baselines, or else the larger problem. */
static hb_alternatives fuller(hb_alternatives a, hb_alternatives b) {
    if (a.count != b.count || !a.count) {
        return b.count > a.count ? b : a;
    }
    return hb_case_size(b.items[0].subject) > hb_case_size(a.items[0].subject) ? b : a;
}

hb_alternatives hb_find_alternatives(hb_arena *arena, const hb_run_record *run, const hb_evaluation *result) {
    const hb_claim *claim = result->claim;
    hb_alternatives judged = {0}, fullest = {0};
    if (claim->measure != HB_MEASURE_SPEEDUP) {
        return judged;
    }
    const hb_cases cases = hb_select_cases(arena, run->cases, result->paper, (hb_texts){0});
    const hb_cases claimed = hb_select_cases(arena, cases, result->paper, claim->experiment);
    hb_texts workloads = {0};
    size_t most_judged = 0; /* baselines on one problem */
    HB_EACH (point, result->points) {
        if (!point.subject) {
            continue;
        }
        const hb_case *first = hb_run_case(run, point.subject->plan.repeats);
        const hb_alternatives own =
            alternatives_of(arena, cases, claimed, claim, first ? first : point.subject);
        HB_EACH (alternative, own) {
            alternative.is_judged = true;
            HB_ADD(arena, judged, alternative);
        }
        most_judged = own.count > most_judged ? own.count : most_judged;
        hb_texts_include(arena, &workloads, point.subject->workload);
    }
    HB_EACH (one, cases) {
        if (hb_case_matches(one, claim->subject) && hb_texts_have(workloads, one->workload)) {
            fullest = fuller(fullest, alternatives_of(arena, cases, claimed, claim, one));
        }
    }
    hb_alternatives all = fullest.count > most_judged ? fullest : (hb_alternatives){0};
    HB_EACH (alternative, judged) {
        HB_ADD(arena, all, alternative);
    }
    return fullest.count > 1 ? all : (hb_alternatives){0};
}
