#include "results/compare/unmatched.h"

#include "results/model/identity.h"

#include <inttypes.h>

static const char *variant_key(hb_arena *arena, const hb_case *one) {
    return hb_join(arena, one->problem_id, "/", one->variant);
}

static const char *data_key(hb_arena *arena, const hb_case *one, const char *data) {
    return hb_format(arena, "%s/%" PRId64 "/%" PRId64 "/%s", one->workload, one->n_rows, one->n_cols,
                     hb_or(data, ""));
}

hb_case_index hb_index_cases(hb_arena *arena, hb_cases cases) {
    hb_case_index index = {.cases = cases, .by_problem = hb_cases_by_problem(arena, cases)};
    HB_EACH (one, cases) {
        hb_group_add(arena, &index.by_implementation, hb_implementation_key(arena, one), one);
        hb_group_add(arena, &index.by_variant, variant_key(arena, one), one);
        hb_group_add(arena, &index.by_data, data_key(arena, one, one->data_hash), one);
        hb_group_add(arena, &index.by_data_name, data_key(arena, one, one->dataset), one);
    }
    return index;
}

typedef struct {
    const char *cause, *why;
} explanation;

static explanation by_status(hb_arena *arena, const hb_case *one, const char *run) {
    if (hb_case_counts(one) && one->outcome.disturbed) {
        return (explanation){"disturbed", hb_format(arena, "disturbed by other programs in %s", run)};
    }
    return (explanation){"status", hb_join(arena, hb_format(arena, "%s in %s", hb_status_name(one), run),
                                           ": ", one->outcome.reason)};
}

/* A problem that only looks the same is what surprises a user, so the difference is named. */
static explanation by_problem(hb_arena *arena, const hb_case *one, const hb_case_index *others,
                              const char *run) {
    HB_EACH (other, hb_group(hb_map_get(&others->by_data, data_key(arena, one, one->data_hash)))) {
        const char *setting = hb_problem_difference(one, other);
        if (setting) {
            return (explanation){"params", hb_format(arena, "%s has another %s", run, setting)};
        }
    }
    HB_EACH (other, hb_group(hb_map_get(&others->by_data_name, data_key(arena, one, one->dataset)))) {
        if (!hb_same(one->data_hash, other->data_hash)) {
            return one->seed == other->seed
                       ? (explanation){"data", hb_format(arena, "%s has other data under this name", run)}
                       : (explanation){"params", hb_format(arena, "%s has another seed", run)};
        }
    }
    return (explanation){"problem", hb_format(arena, "%s lacks this problem", run)};
}

static explanation by_absence(hb_arena *arena, const hb_case *one, const hb_case_index *others,
                              const char *run) {
    if (!one->problem_id || !hb_map_get(&others->by_problem, one->problem_id)) {
        return by_problem(arena, one, others, run);
    }
    const hb_case *skipped = NULL;
    HB_EACH (other, hb_group(hb_map_get(&others->by_implementation, hb_implementation_key(arena, one)))) {
        if (!hb_case_is(other, HB_CASE_SKIPPED)) {
            return (explanation){"placement",
                                 hb_format(arena, "%s has no case left with these threads and ranks", run)};
        }
        skipped = other;
    }
    const bool has_variant = hb_map_get(&others->by_variant, variant_key(arena, one));
    return skipped ? by_status(arena, skipped, run)
                   : (explanation){"variant", hb_format(arena, "%s lacks this %s", run,
                                                        has_variant ? "design or memory cap" : "variant")};
}

/* Whether it could have been one side of a ratio. */
static bool is_usable(const hb_case *one) {
    return (hb_case_counts(one) && !one->outcome.disturbed) || hb_case_is_bounded(one);
}

hb_unmatched hb_explain_unmatched(hb_arena *arena, const hb_case *one, bool of_b, const hb_case *partner,
                                  const hb_case_index *others) {
    const char *own_run = of_b ? "B" : "A", *other_run = of_b ? "A" : "B";
    const bool finished = hb_case_counts(one) || hb_case_counts(partner);
    const explanation found =
        !is_usable(one)       ? by_status(arena, one, own_run)
        : !partner            ? by_absence(arena, one, others, other_run)
        : !is_usable(partner) ? by_status(arena, partner, other_run)
        : hb_answers_differ(one, partner)
            ? (explanation){"answer", "A's answer differs from B's"}
            : (explanation){"status", finished ? "a time is missing" : "timeout in both"};
    return (hb_unmatched){one, of_b, found.cause, found.why};
}
