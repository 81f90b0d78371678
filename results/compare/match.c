#include "results/compare/match.h"

#include "results/case.h"

#include <string.h>

static bool same_implementation(const json_t *one, const json_t *other) {
    return hb_cases_agree(one, other, "variant") && hb_cases_agree(one, other, "device_memory") &&
           strcmp(hb_case_design(one), hb_case_design(other)) == 0;
}

/* Machines differ in cores and GPUs, and so in what a suite's defaults become. Each round asks for fewer of
 * these to be equal, from the last. */
static const char *const placement[] = {"ranks", "threads", "device"};
enum { COUNTS = 2 }; /* those before the device */

/* How many of the cases are like the record, and the index of the first. */
static size_t count_alike(const json_t *record, const json_t *cases, size_t equal, size_t *first) {
    size_t count = 0;
    for (size_t i = json_array_size(cases); i-- > 0;) {
        const json_t *other = json_array_get(cases, i);
        bool alike = same_implementation(record, other);
        for (size_t j = 0; j < equal; j++) {
            alike = alike && hb_cases_agree(record, other, placement[j]);
        }
        if (alike) {
            count++;
            *first = i;
        }
    }
    return count;
}

/* Unequal counts of threads or ranks are paired only where there is no choice. */
static void take_pairs(json_t *a, json_t *b, size_t equal, json_t *pairs) {
    for (size_t i = 0; i < json_array_size(a);) {
        json_t *record = json_array_get(a, i);
        size_t own, partner = 0;
        const size_t choices = count_alike(record, b, equal, &partner);
        if (equal >= COUNTS ? choices > 0 : choices == 1 && count_alike(record, a, equal, &own) == 1) {
            json_array_append_new(pairs, json_pack("[OO]", record, json_array_get(b, partner)));
            json_array_remove(a, i);
            json_array_remove(b, partner);
        } else {
            i++;
        }
    }
}

hb_status hb_match_cases(hb_arena *arena, const json_t *a, const json_t *b, json_t **pairs) {
    HB_SCOPED_ARENA(scratch);
    json_t *left_of_a, *left_of_b;
    HB_TRY(hb_json_own(&scratch, json_copy((json_t *)a), &left_of_a));
    HB_TRY(hb_json_own(&scratch, json_copy((json_t *)b), &left_of_b));
    HB_TRY(hb_json_own(arena, json_array(), pairs));
    for (size_t equal = HB_COUNT(placement) + 1; equal-- > 0;) {
        take_pairs(left_of_a, left_of_b, equal, *pairs);
    }
    return HB_OK;
}

/* Takes `why` over. */
static json_t *excuse(const char *cause, json_t *why) {
    return json_pack("{ss so}", "cause", cause, "why", why);
}

static json_t *status_excuse(const json_t *record, const char *run) {
    const char *reason = hb_json_text(record, "reason");
    return excuse("status", json_sprintf("%s in %s%s%s", hb_json_text(record, "status"), run,
                                         *reason ? ": " : "", reason));
}

/* The first parameter, or the seed, that sets two problems on the same data apart. */
static const char *differing_setting(const json_t *one, const json_t *other) {
    const json_t *params[] = {json_object_get(one, "params"), json_object_get(other, "params")}, *value;
    const char *name;
    for (size_t i = 0; i < HB_COUNT(params); i++) {
        json_object_foreach((json_t *)params[i], name, value) {
            if (strcmp(name, "design") != 0 && !hb_cases_agree(params[0], params[1], name)) {
                return name;
            }
        }
    }
    return hb_cases_agree(one, other, "seed") ? NULL : "seed";
}

/* A problem that only looks the same is what surprises a user, so the difference is named. */
static json_t *problem_excuse(const json_t *record, const json_t *others, const char *run) {
    static const char *const looks[] = {"algorithm", "n_rows", "n_cols"};
    for (size_t i = 0; i < json_array_size(others); i++) {
        const json_t *other = json_array_get(others, i);
        const bool same_data = hb_cases_agree(record, other, "data_hash");
        bool alike = same_data || hb_cases_agree(record, other, "dataset");
        for (size_t j = 0; j < HB_COUNT(looks); j++) {
            alike = alike && hb_cases_agree(record, other, looks[j]);
        }
        if (alike && !same_data && hb_cases_agree(record, other, "seed")) {
            return excuse("data", json_sprintf("%s has other data under this name", run));
        }
        const char *setting = same_data ? differing_setting(record, other) : "seed";
        if (alike && setting) {
            return excuse("params", json_sprintf("%s has another %s", run, setting));
        }
    }
    return excuse("problem", json_sprintf("%s lacks this problem", run));
}

static json_t *absence_excuse(const json_t *record, const json_t *others, const char *run) {
    const json_t *skipped = NULL;
    bool has_problem = false, has_variant = false;
    for (size_t i = 0; *hb_json_text(record, "problem_id") && i < json_array_size(others); i++) {
        const json_t *other = json_array_get(others, i);
        if (!hb_cases_agree(record, other, "problem_id")) {
            continue;
        }
        if (same_implementation(record, other) && !hb_json_is(other, "status", "skipped")) {
            return excuse("placement", json_sprintf("%s has no case left with these threads and ranks", run));
        }
        skipped = same_implementation(record, other) ? other : skipped;
        has_problem = true;
        has_variant = has_variant || hb_cases_agree(record, other, "variant");
    }
    if (skipped) {
        return status_excuse(skipped, run);
    }
    return has_problem ? excuse("variant", json_sprintf("%s lacks this %s", run,
                                                        has_variant ? "design or memory cap" : "variant"))
                       : problem_excuse(record, others, run);
}

/* Whether it could have been one side of a ratio. */
static bool is_usable(const json_t *record) {
    return hb_case_counts(record) ||
           (hb_json_is(record, "status", "timeout") && hb_json_number(record, "seconds_at_least") > 0);
}

json_t *hb_match_excuse(const json_t *record, int side, const json_t *partner, const json_t *others) {
    static const char *const runs[] = {"A", "B"};
    if (!is_usable(record)) {
        return status_excuse(record, runs[side]);
    }
    if (!partner) {
        return absence_excuse(record, others, runs[!side]);
    }
    if (!is_usable(partner)) {
        return status_excuse(partner, runs[!side]);
    }
    const bool finished = hb_case_counts(record) || hb_case_counts(partner);
    return excuse("status", json_string(finished ? "a time is missing" : "timeout in both"));
}
