#include "harness/papers/keys.h"

#include "core/number.h"
#include "harness/suites/keys.h"
#include "plots/figures/figure_list.h"
#include "results/claims/grade.h"

static hb_status read_measure(hb_arena *arena, const char *text, hb_value *value) {
    return hb_read_choice(arena, text, hb_measure_names, value);
}

static hb_status read_points(hb_arena *arena, const char *text, hb_value *value) {
    return hb_read_choice(arena, text, (const char *const[]){"each", "best", "largest", "growing", NULL},
                          value);
}

static hb_status read_end(hb_arena *arena, const char *text, hb_value *value) {
    return hb_read_choice(arena, text, (const char *const[]){"smallest", "largest", NULL}, value);
}

static hb_status read_kind(hb_arena *arena, const char *text, hb_value *value) {
    return hb_read_choice(arena, text, hb_paper_figure_kinds, value);
}

static hb_status read_substitute(hb_arena *arena, const char *text, hb_value *value) {
    return hb_read_choice(arena, text, hb_substitute_names, value);
}

static hb_status read_processes(hb_arena *arena, const char *text, hb_value *value) {
    (void)arena;
    return hb_read_between(text, 6, 1000, value);
}

static hb_status read_condition(hb_arena *arena, char *text, hb_values *selector) {
    const char *name = hb_trim(strsep(&text, "="));
    if (!text || !*name || hb_values_have(*selector, name)) {
        return HB_FAIL(HB_BAD_INPUT, "after the variant come NAME=VALUE pairs, each name once; '%s' is not",
                       name);
    }
    text = hb_trim(text);
    double number;
    int64_t count;
    const bool numeric = !hb_same(name, "experiment");
    HB_ADD(arena, *selector,
           numeric && hb_parse_real(text, &number) == HB_OK   ? hb_real(name, number)
           : numeric && hb_parse_count(text, &count) == HB_OK ? hb_integer(name, count)
                                                              : hb_text(name, text));
    return HB_OK;
}

static hb_status read_selector(hb_arena *arena, const char *text, hb_value *value) {
    char *rest = hb_copy_text(arena, text);
    const char *variant = hb_trim(strsep(&rest, ","));
    *value = hb_object(NULL, HB_VALUES(arena, hb_text("variant", variant)));
    while (rest) {
        HB_TRY(read_condition(arena, hb_trim(strsep(&rest, ",")), &value->members));
    }
    return HB_OK;
}

static hb_status read_need(char *text, hb_value *need) {
    if (hb_same(text, "fpga")) {
        *need = hb_boolean(text, true);
        return HB_OK;
    }
    const char *unit = text + strcspn(text, " ");
    unit += strspn(unit, " ");
    if (!hb_same(unit, "hosts") && !hb_same(unit, "cores")) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is not one of fpga, N hosts, N cores", text);
    }
    HB_TRY(hb_read_between(strsep(&text, " "), 1, 1000000, need));
    need->name = unit;
    return HB_OK;
}

static hb_status read_needs(hb_arena *arena, const char *text, hb_value *value) {
    *value = hb_object(NULL, (hb_values){0});
    for (char *rest = hb_copy_text(arena, text); rest;) {
        hb_value need;
        HB_TRY(read_need(hb_trim(strsep(&rest, ",")), &need));
        hb_values_set(arena, &value->members, need);
    }
    return HB_OK;
}

static const struct {
    unsigned owners;
    hb_key key;
} keys[] = {
    {HB_OF_PAPER | HB_OF_FIGURE, {.name = "title", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_PAPER, {.name = "citation", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_PAPER, {.name = "note", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_PAPER | HB_OF_CLAIM, {.name = "differs", .shape = HB_REPEATED, .read = hb_read_text}},
    {HB_OF_PAPER | HB_OF_CLAIM, {.name = "substitutes", .shape = HB_COMMA_LIST, .read = read_substitute}},
    {HB_OF_PAPER | HB_OF_CLAIM, {.name = "hardware", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_CLAIM | HB_OF_FIGURE, {.name = "experiment", .shape = HB_COMMA_LIST, .read = hb_read_text}},
    {HB_OF_CLAIM | HB_OF_FIGURE, {.name = "baseline", .shape = HB_SINGLE, .read = read_selector}},
    {HB_OF_CLAIM, {.name = "says", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_CLAIM, {.name = "measure", .shape = HB_SINGLE, .read = read_measure}},
    {HB_OF_CLAIM, {.name = "threshold", .shape = HB_SINGLE, .read = hb_read_positive}},
    {HB_OF_CLAIM, {.name = "claimed", .shape = HB_COMMA_LIST, .read = hb_read_positive}},
    {HB_OF_CLAIM, {.name = "subject-seconds", .shape = HB_SINGLE, .read = hb_read_positive}},
    {HB_OF_CLAIM, {.name = "subject", .shape = HB_SINGLE, .read = read_selector}},
    {HB_OF_CLAIM, {.name = "at", .shape = HB_SINGLE, .read = read_points}},
    {HB_OF_CLAIM, {.name = "phase", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_CLAIM | HB_OF_FIGURE, {.name = "metric", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_CLAIM, {.name = "needs", .shape = HB_SINGLE, .read = read_needs}},
    {HB_OF_CLAIM, {.name = "processes", .shape = HB_SINGLE, .read = read_processes}},
    {HB_OF_FIGURE, {.name = "kind", .shape = HB_COMMA_LIST, .read = read_kind}},
    {HB_OF_FIGURE, {.name = "show", .shape = HB_REPEATED, .read = read_selector}},
    {HB_OF_FIGURE, {.name = "note", .shape = HB_REPEATED, .read = hb_read_text}},
    {HB_OF_FIGURE, {.name = "along", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_FIGURE, {.name = "at", .shape = HB_SINGLE, .read = read_end}},
    {HB_OF_FIGURE, {.name = "phase", .shape = HB_COMMA_LIST, .read = hb_read_text}},
    {HB_OF_FIGURE, {.name = "claim", .shape = HB_SINGLE, .read = hb_read_text}},
};

static const hb_key *find(hb_key_owner owner, const char *name) {
    for (size_t i = 0; i < HB_COUNT(keys); i++) {
        if ((keys[i].owners & owner) && hb_same(keys[i].key.name, name)) {
            return &keys[i].key;
        }
    }
    return NULL;
}

bool hb_paper_key_exists(hb_key_owner owner, const char *key) {
    return find(owner, key);
}

hb_status hb_paper_key_set(hb_arena *arena, hb_key_owner owner, hb_values *fields, const char *name,
                           const char *text) {
    const hb_key *key = find(owner, name);
    if (!key) {
        return HB_FAIL(HB_BAD_INPUT, "unknown key '%s'", name);
    }
    const hb_value earlier = hb_values_get(*fields, name);
    hb_values values =
        earlier.kind && key->shape == HB_SINGLE ? HB_VALUES(arena, earlier) : hb_value_members(earlier);
    HB_TRY(hb_key_set(arena, key, text, &values));
    hb_values_set(arena, fields, hb_key_value(key, values));
    return HB_OK;
}
