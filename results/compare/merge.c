#include "results/compare/merge.h"

#include "results/case.h"

#include <string.h>

/* Lays a run's cases over the older ones. A wrong answer hides an older right one; a skipped case does not.
 */
static hb_status lay_cases(const json_t *run, json_t *newest) {
    HB_SCOPED_ARENA(scratch);
    json_t *cases;
    HB_TRY(hb_cases_standing(&scratch, run, &cases));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *record = json_array_get(cases, i);
        if (hb_json_is(record, "status", "skipped") || hb_json_is(record, "status", "pending")) {
            continue;
        }
        char *key;
        HB_TRY(hb_arena_printf(&scratch, &key, "%s/%s/%s/%.0f/%.0f/%.0f/%s",
                               hb_json_text(record, "problem_id"), hb_json_text(record, "variant"),
                               hb_case_design(record), hb_json_number(record, "threads"),
                               hb_json_number(record, "ranks"), hb_json_number(record, "device_memory"),
                               hb_json_text(record, "device")));
        json_t *copy = json_copy(record);
        json_object_del(copy, "plan"); /* it names other cases by ids that hold only within their run */
        json_object_set_new(newest, key, copy);
    }
    return HB_OK;
}

static hb_status add_group(json_t *runs, json_t *groups) {
    HB_SCOPED_ARENA(scratch);
    json_t *newest, *group, *record;
    HB_TRY(hb_json_own(&scratch, json_object(), &newest));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        HB_TRY(lay_cases(json_array_get(runs, i), newest));
    }
    HB_TRY(hb_json_own(&scratch, json_copy(json_array_get(runs, json_array_size(runs) - 1)), &group));
    json_object_update_new(group, json_pack("{sO s[]}", "runs", runs, "cases"));
    const char *key;
    json_object_foreach(newest, key, record) {
        json_array_append(json_object_get(group, "cases"), record);
    }
    json_array_append(groups, group);
    return HB_OK;
}

static hb_status group_runs(hb_arena *arena, const json_t *runs, json_t *(*key_of)(const json_t *run),
                            json_t **groups) {
    HB_SCOPED_ARENA(scratch);
    json_t *sorted, *key, *members;
    HB_TRY(hb_json_own(&scratch, json_object(), &sorted));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        HB_TRY(hb_json_own(&scratch, key_of(json_array_get(runs, i)), &key));
        hb_group_add(sorted, json_string_value(key), json_array_get(runs, i));
    }
    HB_TRY(hb_json_own(arena, json_array(), groups));
    const char *name;
    json_object_foreach(sorted, name, members) {
        HB_TRY(add_group(members, *groups));
    }
    return HB_OK;
}

static json_t *machine_of(const json_t *run) {
    return json_string(hb_json_text(hb_run_host(run), "machine_id"));
}

/* Where the sources were edited, or came without a checkout, only the program itself tells them apart. */
static json_t *commit_of(const json_t *run) {
    const char *commit = hb_json_text(run, "git_commit");
    const bool exact = *commit && !strstr(commit, "-dirty");
    return json_sprintf("%s %s", commit,
                        exact ? "" : hb_json_text(json_object_get(run, "build"), "build_id"));
}

static json_t *id_of(const json_t *run) {
    return json_string(hb_json_text(run, "run_id"));
}

hb_status hb_runs_by_machine(hb_arena *arena, const json_t *runs, json_t **groups) {
    json_t *in_order;
    HB_TRY(hb_json_own(arena, json_array(), &in_order));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        size_t place = i;
        while (place > 0 && strcmp(hb_json_text(json_array_get(in_order, place - 1), "started_at"),
                                   hb_json_text(run, "started_at")) > 0) {
            place--;
        }
        json_array_insert(in_order, place, run);
    }
    return group_runs(arena, in_order, machine_of, groups);
}

hb_status hb_runs_by_commit(hb_arena *arena, const json_t *runs, json_t **groups) {
    return group_runs(arena, runs, commit_of, groups);
}

hb_status hb_runs_apart(hb_arena *arena, const json_t *runs, json_t **groups) {
    return group_runs(arena, runs, id_of, groups);
}
