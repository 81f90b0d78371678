#include "results/compare/differences.h"

#include "results/case.h"

#include <string.h>

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0) {
        names++;
    }
    return *names;
}

typedef struct {
    json_t *hardware, *software; /* values by their paths */
} facts;

/* Files the leaves under `value`, whose own name is `name`. */
static hb_status add_facts(const facts *all, bool is_software, const char *above, const char *name,
                           json_t *value) {
    /* These name a machine or measure it, and do not describe it. */
    static const char *const idle[] = {"machine_id", "hardware_id", "hostname", "ceilings",
                                       "uuid",       "pci_id",      "index",    NULL};
    static const char *const software[] = {"os", "kernel", "driver", NULL};
    if (!value || is_among(name, idle)) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    char *path, *number;
    HB_TRY(hb_arena_printf(&scratch, &path, "%s%s%s", above, *above ? "." : "", name));
    is_software = is_software || is_among(name, software);
    if (!json_is_object(value) && !json_is_array(value)) {
        json_object_set(is_software ? all->software : all->hardware, path, value);
    }
    const char *field;
    json_t *inner;
    json_object_foreach(value, field, inner) {
        HB_TRY(add_facts(all, is_software, path, field, inner));
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        HB_TRY(hb_arena_printf(&scratch, &number, "%zu", i));
        HB_TRY(add_facts(all, is_software, path, number, json_array_get(value, i)));
    }
    return HB_OK;
}

static hb_status facts_of(hb_arena *arena, const json_t *run, facts *all) {
    const json_t *hosts = json_object_get(run, "hosts"), *cases = json_object_get(run, "cases");
    HB_TRY(
        hb_json_own(arena, json_pack("{sI}", "hosts", (json_int_t)json_array_size(hosts)), &all->hardware));
    HB_TRY(hb_json_own(arena, json_object(), &all->software));
    static const char *const of_run[] = {"version", "git_commit", "libraries"};
    for (size_t i = 0; i < HB_COUNT(of_run); i++) {
        HB_TRY(add_facts(all, true, "", of_run[i], json_object_get(run, of_run[i])));
    }
    HB_TRY(add_facts(all, true, "", "", json_object_get(run, "build")));
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        char *name = "";
        HB_TRY(i ? hb_arena_printf(arena, &name, "hosts.%zu", i) : HB_OK);
        HB_TRY(add_facts(all, false, "", name, json_array_get(hosts, i)));
    }
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        HB_TRY(add_facts(all, true, "contenders", hb_json_text(record, "variant"),
                         json_object_get(record, "contender")));
    }
    return HB_OK;
}

static json_t *differing(json_t *a, json_t *b) {
    json_t *differences = json_array(), *names = json_copy(a), *value;
    const char *name;
    json_object_update_missing(names, b);
    json_object_foreach(names, name, value) {
        if (!hb_cases_agree(a, b, name)) {
            json_array_append_new(differences,
                                  json_pack("{ss sO? sO?}", "name", name, "a", json_object_get(a, name), "b",
                                            json_object_get(b, name)));
        }
    }
    json_decref(names);
    return differences;
}

hb_status hb_compare_differences(hb_arena *arena, const json_t *a, const json_t *b, json_t **differences) {
    HB_SCOPED_ARENA(scratch);
    facts of_a, of_b;
    HB_TRY(facts_of(&scratch, a, &of_a));
    HB_TRY(facts_of(&scratch, b, &of_b));
    return hb_json_own(arena,
                       json_pack("{so so}", "hardware", differing(of_a.hardware, of_b.hardware), "software",
                                 differing(of_a.software, of_b.software)),
                       differences);
}
