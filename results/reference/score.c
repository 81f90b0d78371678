#include "results/reference/score.h"

#include "results/model/identity.h"
#include "results/statistics/summary.h"

const char *const hb_score_variants[] = {"single", "openmp", "cuda", "mpi-cuda", "streaming", NULL};

static hb_cases cases_of(hb_arena *arena, const hb_run_record *run, const char *variant) {
    hb_cases cases = {0};
    HB_EACH (one, run->cases) {
        if (hb_same(one->variant, variant)) {
            HB_ADD(arena, cases, one);
        }
    }
    return cases;
}

/* Why a variant's cases support no score, or NULL. */
static const char *flaw_of(hb_arena *arena, hb_cases cases) {
    HB_EACH (one, cases) {
        const char *flaw =
            !hb_case_is(one, HB_CASE_OK) ? hb_join(arena, hb_status_name(one), ": ", one->outcome.reason)
            : one->outcome.disturbed     ? "disturbed by other programs"
            : one->outcome.interval_kind != HB_INTERVAL_BETWEEN_PROCESSES ? "timed in too few processes"
                                                                          : NULL;
        if (flaw) {
            return hb_format(arena, "%s is %s", one->workload, flaw);
        }
    }
    return cases.count == HB_SCORE_ALGORITHMS
               ? NULL
               : hb_format(arena, "it has %zu cases, and needs %d", cases.count, HB_SCORE_ALGORITHMS);
}

static bool can_be_base(hb_arena *arena, const hb_run_record *run, const char *variant, hb_reference base) {
    return base.run && base.run->plan.score_version == run->plan.score_version &&
           !flaw_of(arena, cases_of(arena, base.run, variant));
}

/* The reference is the unit, so only the run's own interval counts. Returns why a part is lacking, or NULL.
 */
static const char *add_parts(hb_arena *arena, hb_cases cases, hb_score *score) {
    if (!score->base.run) {
        return hb_format(arena, "the reference has no whole result for %s from this version of the suite",
                         score->variant);
    }
    const hb_cases theirs = cases_of(arena, score->base.run, score->variant);
    hb_case **partners = hb_pair_cases(arena, cases, theirs);
    for (size_t i = 0; i < cases.count; i++) {
        const hb_case *one = cases.items[i], *reference = partners[i];
        if (!reference || hb_answers_differ(one, reference)) {
            return hb_format(arena, "%s has another %s than in %s", one->workload,
                             reference ? "answer" : "problem", score->base.name);
        }
        const hb_estimate unit = hb_estimate_exact(100 * reference->outcome.seconds);
        HB_ADD(arena, score->parts, {one, reference, hb_estimate_ratio(unit, hb_estimate_time(one))});
    }
    return NULL;
}

/* A machine's cases can all err the same way, so the interval does not narrow with their number. */
static hb_estimate mean_of_parts(const hb_score *score) {
    hb_estimate mean = {1, 1, 1, HB_INTERVAL_BETWEEN_PROCESSES};
    const double share = 1.0 / (double)score->parts.count;
    HB_EACH (part, score->parts) {
        mean.value *= pow(part.score.value, share);
        mean.low *= pow(part.score.low, share);
        mean.high *= pow(part.score.high, share);
    }
    return mean;
}

/* The joules are those of the first process, and so must the time be. */
static double watts_of(const hb_case *one) {
    HB_SCOPED_ARENA(scratch);
    hb_reals times = {0};
    HB_EACH (sample, one->outcome.timings) {
        if (sample->process <= 0) {
            HB_ADD(&scratch, times, sample->seconds);
        }
    }
    return one->derived.joules / hb_summarise(times.items, (int64_t)times.count).median;
}

static void find_watts(hb_cases cases, hb_score *score) {
    const char *source = NULL;
    score->watts = 1;
    HB_EACH (one, cases) {
        source = hb_or(source, one->derived.energy_source);
        const double watts = hb_same(one->derived.energy_source, source) ? watts_of(one) : NAN;
        score->watts *= pow(watts, 1.0 / (double)cases.count);
    }
    score->energy_source = score->watts > 0 ? source : NULL;
}

hb_score hb_score_variant(hb_arena *arena, const hb_run_record *run, const char *variant, hb_reference base) {
    const hb_cases cases = cases_of(arena, run, variant);
    hb_score score = {variant, .score = HB_NO_ESTIMATE, .reason = flaw_of(arena, cases), .watts = NAN};
    score.skipped = cases.count && hb_cases_count(cases, HB_CASE_SKIPPED) == cases.count;
    if (score.skipped) {
        score.reason = hb_join(arena, "skipped", ": ", cases.items[0]->outcome.reason);
    }
    score.base = can_be_base(arena, run, variant, base) ? base : (hb_reference){0};
    score.reason = score.reason ? score.reason : add_parts(arena, cases, &score);
    if (score.reason) {
        score.parts.count = 0;
    } else {
        score.score = mean_of_parts(&score);
        find_watts(cases, &score);
    }
    return score;
}

hb_scores hb_score_run(hb_arena *arena, const hb_run_record *run, hb_reference base) {
    hb_scores scores = {0};
    for (const char *const *variant = hb_score_variants; *variant; variant++) {
        if (cases_of(arena, run, *variant).count) {
            HB_ADD(arena, scores, hb_score_variant(arena, run, *variant, base));
        }
    }
    return scores;
}

static hb_values estimate_values(hb_arena *arena, hb_estimate score) {
    return HB_VALUES(arena, hb_real("score", score.value), hb_real("low", score.low),
                     hb_real("high", score.high));
}

hb_values hb_score_values(hb_arena *arena, hb_score score, double price) {
    hb_values values = estimate_values(arena, score.score), parts = {0};
    HB_EACH (part, score.parts) {
        HB_ADD(arena, parts, hb_object(part.one->workload, estimate_values(arena, part.score)));
    }
    hb_values_update(arena, &values,
                     HB_VALUES(arena, hb_real("per_watt", score.score.value / score.watts),
                               hb_real("per_price", score.score.value / price), hb_real("watts", score.watts),
                               hb_text("energy_source", score.energy_source),
                               hb_text("reference", score.base.name), hb_object("algorithms", parts)));
    return values;
}
