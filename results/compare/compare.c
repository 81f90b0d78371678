#include "results/compare/compare.h"

#include "results/case.h"
#include "results/compare/differences.h"
#include "results/compare/match.h"
#include "results/compare/ratios.h"

static const char *const sides[] = {"a", "b"};

typedef struct {
    json_t *cases[2], *problems[2];
    json_t *pairs, *fastest, *unmatched;
} work;

static json_t *describe_run(const json_t *run) {
    static const char *const of_run[] = {"run_id", "started_at", "tag", "git_commit", "warnings"};
    static const char *const of_host[] = {"hostname", "machine_id", "hardware_id"};
    json_t *description = json_object();
    const json_t *host = hb_run_host(run);
    for (size_t i = 0; i < HB_COUNT(of_run); i++) {
        json_object_update_new(description, json_pack("{sO?}", of_run[i], json_object_get(run, of_run[i])));
    }
    for (size_t i = 0; i < HB_COUNT(of_host); i++) {
        json_object_update_new(description,
                               json_pack("{sO?}", of_host[i], json_object_get(host, of_host[i])));
    }
    return description;
}

/* Returns whether the two have a ratio. */
static bool add_pair(json_t *pairs, const json_t *a, const json_t *b) {
    json_t *time = hb_ratio_of_times(b, a);
    if (json_is_null(time)) {
        return false;
    }
    json_array_append_new(pairs, json_pack("{so so so so so}", "a", hb_ratio_side(a), "b", hb_ratio_side(b),
                                           "time", time, "compute", hb_ratio_of_compute(b, a), "energy",
                                           hb_ratio_of_energy(b, a)));
    return true;
}

static void add_unmatched(const work *all, int side, const json_t *record, const json_t *partner) {
    json_t *entry = json_pack("{ss}", "run", sides[side]);
    json_object_update_new(entry, hb_match_excuse(record, side, partner, all->cases[!side]));
    json_object_update_new(entry, hb_ratio_side(record));
    json_array_append_new(all->unmatched, entry);
}

static const json_t *partner_of(const json_t *matches, int side, const json_t *record) {
    for (size_t i = 0; i < json_array_size(matches); i++) {
        const json_t *match = json_array_get(matches, i);
        if (json_array_get(match, side) == record) {
            return json_array_get(match, !side);
        }
    }
    return NULL;
}

/* Of hetbench's own variants: a contender's answer may be only nearly right. */
static const json_t *fastest_of(const json_t *cases) {
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        if (hb_json_is(record, "status", "ok") && !*hb_json_text(record, "contender") &&
            (!best || hb_json_number(record, "seconds") < hb_json_number(best, "seconds"))) {
            best = record;
        }
    }
    return best;
}

static hb_status compare_problem(const work *all, const json_t *of_a, const json_t *of_b) {
    HB_SCOPED_ARENA(scratch);
    json_t *matches;
    HB_TRY(hb_match_cases(&scratch, of_a, of_b, &matches));
    for (size_t i = 0; i < json_array_size(of_a); i++) {
        const json_t *a = json_array_get(of_a, i), *b = partner_of(matches, 0, a);
        if (!b) {
            add_unmatched(all, 0, a, NULL);
        } else if (!add_pair(all->pairs, a, b)) {
            add_unmatched(all, 0, a, b);
            add_unmatched(all, 1, b, a);
        }
    }
    for (size_t i = 0; i < json_array_size(of_b); i++) {
        if (!partner_of(matches, 1, json_array_get(of_b, i))) {
            add_unmatched(all, 1, json_array_get(of_b, i), NULL);
        }
    }
    add_pair(all->fastest, fastest_of(of_a), fastest_of(of_b));
    return HB_OK;
}

static hb_status compare_problems(const work *all) {
    const char *id;
    json_t *of_a;
    json_object_foreach(all->problems[0], id, of_a) {
        const json_t *of_b = json_object_get(all->problems[1], id);
        HB_TRY(of_b ? compare_problem(all, of_a, of_b) : HB_OK);
    }
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < json_array_size(all->cases[side]); i++) {
            const json_t *record = json_array_get(all->cases[side], i);
            if (!json_object_get(all->problems[!side], hb_json_text(record, "problem_id"))) {
                add_unmatched(all, side, record, NULL);
            }
        }
    }
    return HB_OK;
}

/* The mean of the ratio `name` for each value that the pairs have at holder.field. */
static json_t *means_by(const json_t *pairs, const char *holder, const char *field, const char *name) {
    json_t *groups = json_object(), *means = json_object(), *group;
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        hb_group_add(groups, hb_json_text(json_object_get(pair, holder), field), pair);
    }
    const char *key;
    json_object_foreach(groups, key, group) {
        json_t *mean = hb_ratio_mean(group, name);
        if (!json_is_null(mean)) {
            json_object_set_new(means, key, mean);
        }
    }
    json_decref(groups);
    return means;
}

hb_status hb_compare_runs(hb_arena *arena, const json_t *a, const json_t *b, json_t **comparison) {
    HB_SCOPED_ARENA(scratch);
    work all;
    json_t *differences;
    for (int side = 0; side < 2; side++) {
        HB_TRY(hb_cases_standing(&scratch, side ? b : a, &all.cases[side]));
        HB_TRY(hb_cases_by_problem(&scratch, all.cases[side], &all.problems[side]));
    }
    HB_TRY(hb_json_own(&scratch, json_array(), &all.pairs));
    HB_TRY(hb_json_own(&scratch, json_array(), &all.fastest));
    HB_TRY(hb_json_own(&scratch, json_array(), &all.unmatched));
    HB_TRY(compare_problems(&all));
    HB_TRY(hb_compare_differences(&scratch, a, b, &differences));
    return hb_json_own(
        arena,
        json_pack("{so so sO so so so sO so sO sO}", "a", describe_run(a), "b", describe_run(b), "matched",
                  all.pairs, "geometric_mean", hb_ratio_mean(all.pairs, "time"), "variant_means",
                  means_by(all.pairs, "a", "variant", "time"), "energy_means",
                  means_by(all.pairs, "energy", "covers", "energy"), "fastest", all.fastest, "fastest_mean",
                  hb_ratio_mean(all.fastest, "time"), "unmatched", all.unmatched, "differences", differences),
        comparison);
}
