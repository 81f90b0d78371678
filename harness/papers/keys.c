#include "harness/papers/keys.h"

#include "core/number.h"
#include "harness/plan/values.h"
#include "plots/paper_figures.h"

#include <string.h>

static hb_status read_name(const char *text, const char *choices, json_t **value) {
    const size_t length = strlen(text);
    for (const char *choice = choices; *choice; choice += strspn(choice, ", ")) {
        const size_t own = strcspn(choice, ",");
        if (own == length && strncmp(choice, text, length) == 0) {
            return hb_read_text(text, value);
        }
        choice += own;
    }
    return HB_FAIL(HB_BAD_INPUT, "'%s' is not one of %s", text, choices);
}

static hb_status read_measure(const char *text, json_t **value) {
    return read_name(text, "speedup, share, memory, energy, capacity", value);
}

static hb_status read_points(const char *text, json_t **value) {
    return read_name(text, "each, best, largest, growing", value);
}

static hb_status read_end(const char *text, json_t **value) {
    return read_name(text, "smallest, largest", value);
}

static hb_status read_kind(const char *text, json_t **value) {
    return read_name(text, HB_PAPER_FIGURE_KINDS, value);
}

static hb_status read_processes(const char *text, json_t **value) {
    return hb_read_between(text, 6, 1000, value);
}

static hb_status read_condition(char *text, json_t *selector) {
    const char *name = hb_trim(strsep(&text, "="));
    if (!text || !*name || json_object_get(selector, name)) {
        return HB_FAIL(HB_BAD_INPUT, "after the variant come NAME=VALUE pairs, each name once; '%s' is not",
                       name);
    }
    text = hb_trim(text);
    double number;
    const bool numeric = strcmp(name, "experiment") != 0 && hb_parse_real(text, &number) == HB_OK;
    return json_object_set_new(selector, name, numeric ? json_real(number) : json_string(text)) == 0
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "'%s=%s' is not UTF-8", name, text);
}

static hb_status read_need(char *text, json_t *needs) {
    if (strcmp(text, "fpga") == 0) {
        return hb_json_set(needs, text, json_true());
    }
    const char *unit = text + strcspn(text, " ");
    unit += strspn(unit, " ");
    if (strcmp(unit, "hosts") != 0 && strcmp(unit, "cores") != 0) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is not one of fpga, N hosts, N cores", text);
    }
    json_t *count;
    HB_TRY(hb_read_between(strsep(&text, " "), 1, 1000000, &count));
    return hb_json_set(needs, unit, count);
}

/* Gives each item of a comma list to `read`, which adds it to the object. */
static hb_status read_fields(const char *list, hb_status (*read)(char *, json_t *), json_t *empty,
                             json_t **value) {
    HB_SCOPED_ARENA(scratch);
    char *rest = NULL;
    json_t *object;
    HB_TRY(hb_json_own(&scratch, empty, &object));
    HB_TRY(list ? hb_arena_printf(&scratch, &rest, "%s", list) : HB_OK);
    while (rest) {
        HB_TRY(read(hb_trim(strsep(&rest, ",")), object));
    }
    *value = json_incref(object);
    return HB_OK;
}

static hb_status read_selector(const char *text, json_t **value) {
    HB_SCOPED_ARENA(scratch);
    char *rest;
    HB_TRY(hb_arena_printf(&scratch, &rest, "%s", text));
    json_t *variant;
    HB_TRY(hb_read_text(hb_trim(strsep(&rest, ",")), &variant));
    return read_fields(rest, read_condition, json_pack("{so}", "variant", variant), value);
}

static hb_status read_needs(const char *text, json_t **value) {
    return read_fields(text, read_need, json_object(), value);
}

static const struct {
    unsigned owners;
    hb_setting setting;
} keys[] = {
    {HB_OF_PAPER | HB_OF_FIGURE, {.name = "title", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_PAPER, {.name = "citation", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_PAPER, {.name = "note", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_PAPER | HB_OF_CLAIM, {.name = "differs", .shape = HB_REPEATED, .read = hb_read_text}},
    {HB_OF_CLAIM | HB_OF_FIGURE, {.name = "experiment", .shape = HB_COMMA_LIST, .read = hb_read_text}},
    {HB_OF_CLAIM | HB_OF_FIGURE, {.name = "baseline", .shape = HB_SINGLE, .read = read_selector}},
    {HB_OF_CLAIM, {.name = "says", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_CLAIM, {.name = "measure", .shape = HB_SINGLE, .read = read_measure}},
    {HB_OF_CLAIM, {.name = "threshold", .shape = HB_SINGLE, .read = hb_read_positive}},
    {HB_OF_CLAIM, {.name = "subject", .shape = HB_SINGLE, .read = read_selector}},
    {HB_OF_CLAIM, {.name = "at", .shape = HB_SINGLE, .read = read_points}},
    {HB_OF_CLAIM, {.name = "phase", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_CLAIM, {.name = "needs", .shape = HB_SINGLE, .read = read_needs}},
    {HB_OF_CLAIM, {.name = "processes", .shape = HB_SINGLE, .read = read_processes}},
    {HB_OF_FIGURE, {.name = "kind", .shape = HB_COMMA_LIST, .read = read_kind}},
    {HB_OF_FIGURE, {.name = "show", .shape = HB_REPEATED, .read = read_selector}},
    {HB_OF_FIGURE, {.name = "along", .shape = HB_SINGLE, .read = hb_read_text}},
    {HB_OF_FIGURE, {.name = "at", .shape = HB_SINGLE, .read = read_end}},
    {HB_OF_FIGURE, {.name = "phase", .shape = HB_COMMA_LIST, .read = hb_read_text}},
    {HB_OF_FIGURE, {.name = "claim", .shape = HB_SINGLE, .read = hb_read_text}},
};

static const hb_setting *find(hb_key_owner owner, const char *key) {
    for (size_t i = 0; i < HB_COUNT(keys); i++) {
        if ((keys[i].owners & owner) && strcmp(keys[i].setting.name, key) == 0) {
            return &keys[i].setting;
        }
    }
    return NULL;
}

bool hb_paper_key_exists(hb_key_owner owner, const char *key) {
    return find(owner, key);
}

hb_status hb_paper_key_set(hb_key_owner owner, json_t *item, const char *key, const char *text) {
    return hb_setting_set(item, key, find(owner, key), text);
}
