#include "results/compare/compare.h"

#include "results/compare/unmatched.h"
#include "results/model/identity.h"

/* An external program that names no upload has it in its compute time. */
static bool times_transfers(const hb_case *one) {
    return one->device && (!one->command || hb_case_phase(one, "upload"));
}

/* The joules of the part that did the case's work, and the kind of meter that read them. */
static double working_joules(const hb_case *one, const char *covers, const char **source) {
    double joules = 0;
    *source = NULL;
    HB_EACH (reading, one->outcome.energy) {
        if (hb_same(reading->covers, covers)) {
            joules += !*source || hb_same(*source, reading->source) ? reading->joules : NAN;
            *source = reading->source;
        }
    }
    return joules;
}

static void compare_energy(hb_arena *arena, hb_pair *pair) {
    const hb_case *a = pair->a, *b = pair->b;
    const char *covers = a->device ? "gpu" : "cpu", *source_a, *source_b;
    if (hb_same(a->derived.energy_source, b->derived.energy_source)) {
        pair->joules_a = a->derived.joules;
        pair->joules_b = b->derived.joules;
        covers = a->derived.energy_source;
    } else {
        pair->joules_a = working_joules(a, covers, &source_a);
        pair->joules_b = working_joules(b, covers, &source_b);
        covers = !a->device == !b->device && hb_same(source_a, source_b)
                     ? hb_join(arena, covers, ":", source_a)
                     : NULL;
    }
    pair->covers =
        hb_case_counts(a) && hb_case_counts(b) && pair->joules_a > 0 && pair->joules_b > 0 ? covers : NULL;
}

/* Returns whether the two have a ratio. */
static bool add_pair(hb_arena *arena, hb_pairs *pairs, const hb_case *a, const hb_case *b) {
    hb_pair pair = {a, b, hb_time_ratio(b, a), .compute = HB_NO_ESTIMATE};
    if (!a || !b || !pair.time.kind || hb_answers_differ(a, b)) {
        return false;
    }
    if (times_transfers(a) && times_transfers(b)) {
        pair.compute = hb_estimate_ratio(hb_estimate_compute_beside(b, a), hb_estimate_compute_beside(a, b));
    }
    compare_energy(arena, &pair);
    HB_ADD(arena, *pairs, pair);
    return true;
}

/* A contender's answer may be only nearly right, so it is not among them. */
static const hb_case *fastest_of(hb_cases cases) {
    const hb_case *best = NULL;
    HB_EACH (one, cases) {
        if (hb_case_is(one, HB_CASE_OK) && !hb_case_is_contender(one) && !one->outcome.disturbed &&
            (!best || one->outcome.seconds < best->outcome.seconds)) {
            best = one;
        }
    }
    return best;
}

static void add_unmatched(hb_arena *arena, hb_comparison *result, const hb_case_index *others,
                          const hb_case *one, bool of_b, const hb_case *partner) {
    HB_ADD(arena, result->unmatched, hb_explain_unmatched(arena, one, of_b, partner, &others[!of_b]));
}

static void compare_problem(hb_arena *arena, const hb_case_index *sides, hb_cases of_a, hb_cases of_b,
                            hb_comparison *result) {
    hb_case **partners = hb_pair_cases(arena, of_a, of_b);
    hb_map paired = {0};
    for (size_t i = 0; i < of_a.count; i++) {
        if (!add_pair(arena, &result->matched, of_a.items[i], partners[i])) {
            add_unmatched(arena, result, sides, of_a.items[i], false, partners[i]);
            if (partners[i]) {
                add_unmatched(arena, result, sides, partners[i], true, of_a.items[i]);
            }
        }
        hb_map_at(arena, &paired, hb_format(arena, "%p", (void *)partners[i]))->value = partners[i];
    }
    HB_EACH (one, of_b) {
        if (!hb_map_get(&paired, hb_format(arena, "%p", (void *)one))) {
            add_unmatched(arena, result, sides, one, true, NULL);
        }
    }
    add_pair(arena, &result->fastest, fastest_of(of_a), fastest_of(of_b));
}

/* While it is summed, a mean holds logarithms. A run's cases share their machine's state, so their errors
 * need not cancel; the means of the ends allow for all of them erring one way. */
static void add_to_mean(hb_mean *mean, hb_estimate ratio) {
    if (isinf(ratio.high) || ratio.low == 0) {
        return;
    }
    hb_estimate *sum = &mean->ratio;
    *sum =
        (hb_estimate){sum->value + log(ratio.value), sum->low + log(ratio.low), sum->high + log(ratio.high),
                      mean->cases++ && sum->kind < ratio.kind ? sum->kind : ratio.kind};
}

static hb_mean finish_mean(const char *name, hb_mean sum) {
    const double count = (double)sum.cases;
    return (hb_mean){name,
                     sum.cases,
                     {exp(sum.ratio.value / count), exp(sum.ratio.low / count), exp(sum.ratio.high / count),
                      sum.ratio.kind}};
}

static hb_mean mean_of(hb_pairs pairs) {
    hb_mean sum = {0};
    HB_EACH (pair, pairs) {
        add_to_mean(&sum, pair.time);
    }
    return finish_mean(NULL, sum);
}

static hb_means means_by(hb_arena *arena, hb_pairs pairs, bool of_energy) {
    hb_map sums = {0};
    hb_means means = {0};
    HB_EACH (pair, pairs) {
        if (!of_energy || pair.covers) {
            add_to_mean(
                hb_map_ensure(arena, &sums, of_energy ? pair.covers : pair.a->variant, sizeof(hb_mean)),
                of_energy ? (hb_estimate){pair.joules_b / pair.joules_a, NAN, NAN, HB_INTERVAL_NONE}
                          : pair.time);
        }
    }
    HB_EACH (entry, sums) {
        if (((hb_mean *)entry->value)->cases) {
            HB_ADD(arena, means, finish_mean(entry->key, *(hb_mean *)entry->value));
        }
    }
    return means;
}

hb_comparison hb_compare_runs(hb_arena *arena, const hb_run_record *a, const hb_run_record *b) {
    hb_comparison result = {.a = a, .b = b};
    const hb_case_index sides[] = {hb_index_cases(arena, hb_run_standing_cases(arena, a)),
                                   hb_index_cases(arena, hb_run_standing_cases(arena, b))};
    HB_EACH (problem, sides[0].by_problem) {
        const hb_cases of_b = hb_group(hb_map_get(&sides[1].by_problem, problem->key));
        if (of_b.count) {
            compare_problem(arena, sides, hb_group(problem->value), of_b, &result);
        }
    }
    for (int side = 0; side < 2; side++) {
        HB_EACH (one, sides[side].cases) {
            if (!hb_map_get(&sides[!side].by_problem, hb_or(one->problem_id, ""))) {
                add_unmatched(arena, &result, sides, one, side, NULL);
            }
        }
    }
    result.geometric_mean = mean_of(result.matched);
    result.fastest_mean = mean_of(result.fastest);
    result.variant_means = means_by(arena, result.matched, false);
    result.energy_means = means_by(arena, result.matched, true);
    return result;
}

/* On a GPU, the tuned `cuda` on that GPU; on the host, a variant with as many threads. */
static bool has_equal_means(const hb_case *ours, const hb_case *contender) {
    if (!contender->device) {
        return (hb_same(ours->variant, "single") || hb_same(ours->variant, "openmp")) &&
               ours->threads == contender->threads;
    }
    return hb_same(ours->variant, "cuda") && hb_max(ours->plan.gpu, 0) == hb_max(contender->plan.gpu, 0) &&
           hb_same(hb_or(hb_case_design(ours), "tuned"), "tuned");
}

hb_pairs hb_compare_contenders(hb_arena *arena, const hb_run_record *run) {
    hb_pairs pairs = {0};
    HB_EACH (problem, hb_cases_by_problem(arena, hb_run_standing_cases(arena, run))) {
        HB_EACH (contender, hb_group(problem->value)) {
            /* The first that has a ratio, not the fastest, which would pick our luckiest case. */
            HB_EACH (ours, hb_group(hb_case_is_contender(contender) ? problem->value : NULL)) {
                if (has_equal_means(ours, contender) && add_pair(arena, &pairs, ours, contender)) {
                    break;
                }
            }
        }
    }
    return pairs;
}
