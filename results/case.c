#include "results/case.h"

#include <string.h>

bool hb_case_counts(const json_t *record) {
    return hb_json_is(record, "status", "ok") || hb_json_is(record, "status", "approximate");
}

const char *hb_case_design(const json_t *record) {
    return hb_json_text(json_object_get(record, "params"), "design");
}

bool hb_case_is_on_device(const json_t *record) {
    return *hb_json_text(record, "device");
}

bool hb_cases_agree(const json_t *one, const json_t *other, const char *name) {
    const json_t *a = json_object_get(one, name), *b = json_object_get(other, name);
    if (json_is_real(a) != json_is_real(b)) { /* other JSON writers turn 1.0 into 1, or 2 into 2.0 */
        return hb_json_number(one, name) == hb_json_number(other, name);
    }
    return json_equal(a ? a : json_null(), b ? b : json_null());
}

int hb_case_dataset_stem(const json_t *record, const char **start) {
    const char *dataset = hb_json_text(record, "dataset"), *slash = strrchr(dataset, '/');
    *start = slash ? slash + 1 : dataset;
    return (int)strcspn(*start, ":");
}

const json_t *hb_run_host(const json_t *run) {
    return json_array_get(json_object_get(run, "hosts"), 0);
}

static const json_t *repeated_id(const json_t *record) {
    return json_object_get(json_object_get(record, "plan"), "repeats");
}

const json_t *hb_case_repeat(const json_t *cases, const json_t *record) {
    for (size_t i = 0; i < json_array_size(cases); i++) {
        if (json_equal(repeated_id(json_array_get(cases, i)), json_object_get(record, "case_id"))) {
            return json_array_get(cases, i);
        }
    }
    return NULL;
}

hb_status hb_cases_standing(hb_arena *arena, const json_t *run, json_t **cases) {
    const json_t *all = json_object_get(run, "cases");
    json_t *repeats;
    HB_TRY(hb_json_own(arena, json_array(), &repeats));
    HB_TRY(hb_json_own(arena, json_array(), cases));
    for (size_t i = 0; i < json_array_size(all); i++) {
        if (repeated_id(json_array_get(all, i))) {
            json_array_append(repeats, json_array_get(all, i));
        }
    }
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *record = json_array_get(all, i);
        const json_t *repeat = hb_case_repeat(repeats, record);
        const bool yields = repeated_id(record) ? hb_json_is(record, "status", "pending")
                                                : repeat && !hb_json_is(repeat, "status", "pending");
        if (!yields) {
            json_array_append(*cases, record);
        }
    }
    return HB_OK;
}

void hb_group_add(json_t *groups, const char *name, const json_t *item) {
    if (!json_object_get(groups, name)) {
        json_object_set_new(groups, name, json_array());
    }
    json_array_append(json_object_get(groups, name), (json_t *)item);
}

hb_status hb_cases_by_problem(hb_arena *arena, const json_t *cases, json_t **problems) {
    HB_TRY(hb_json_own(arena, json_object(), problems));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        if (*hb_json_text(record, "problem_id")) {
            hb_group_add(*problems, hb_json_text(record, "problem_id"), record);
        }
    }
    return HB_OK;
}
