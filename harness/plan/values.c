#include "harness/plan/values.h"

#include "core/number.h"
#include "harness/contenders/choice.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

hb_status hb_read_text(const char *text, json_t **value) {
    *value = json_string(text);
    return *value ? HB_OK : HB_FAIL(HB_BAD_INPUT, "'%s' is not UTF-8", text);
}

hb_status hb_read_between(const char *text, int64_t least, int64_t most, json_t **value) {
    int64_t count;
    HB_TRY(hb_parse_count(text, &count));
    if (count < least || count > most) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' must be at %s %" PRId64, text, count < least ? "least" : "most",
                       count < least ? least : most);
    }
    *value = json_integer(count);
    return HB_OK;
}

hb_status hb_read_positive(const char *text, json_t **value) {
    double real;
    HB_TRY(hb_parse_real(text, &real));
    *value = real > 0 ? json_real(real) : NULL;
    return real > 0 ? HB_OK : HB_FAIL(HB_BAD_INPUT, "'%s' must be above 0", text);
}

double hb_share_of(const char *text) {
    char *end;
    const double number = strtod(text, &end);
    const bool percent = *end == '%';
    return end == text || end[percent] ? NAN : percent ? number / 100 : number;
}

/* The object's field, after setting it to `empty` if it had none. Takes `empty` over. */
static json_t *field_or(json_t *object, const char *name, json_t *empty) {
    if (json_object_get(object, name)) {
        json_decref(empty);
    } else {
        json_object_set_new(object, name, empty);
    }
    return json_object_get(object, name);
}

char *hb_trim(char *text) {
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end && strchr(" \t", text[end - 1]); end--) {
        text[end - 1] = '\0';
    }
    return text;
}

static hb_status read_value(const hb_setting *entry, const char *text, json_t **value) {
    return *text ? entry->read(text, value) : HB_FAIL(HB_BAD_INPUT, "a value is missing");
}

static hb_status add_items(const hb_setting *entry, char *text, json_t *list) {
    while (text) {
        json_t *value;
        HB_TRY(read_value(entry, hb_trim(strsep(&text, ",")), &value));
        HB_TRY(hb_json_append(list, value));
    }
    return HB_OK;
}

static hb_status store(json_t *object, const char *name, const hb_setting *entry, const char *text) {
    if (entry->shape == HB_CONTENDER) {
        return hb_contender_add(object, text);
    }
    if (entry->shape == HB_SINGLE || entry->shape == HB_REPEATED) {
        json_t *value;
        HB_TRY(read_value(entry, text, &value));
        return entry->shape == HB_SINGLE ? hb_json_set(object, name, value)
                                         : hb_json_append(field_or(object, name, json_array()), value);
    }
    HB_SCOPED_ARENA(scratch);
    char *rest;
    HB_TRY(hb_arena_printf(&scratch, &rest, "%s", text));
    if (entry->shape == HB_PARAMETER) {
        object = field_or(object, name, json_object());
        name = hb_trim(strsep(&rest, "="));
        if (!rest || !*name) {
            return HB_FAIL(HB_BAD_INPUT, "'%s' is not NAME=VALUE", text);
        }
    }
    json_t *list = field_or(object, name, json_array());
    return list ? add_items(entry, rest, list) : HB_FAIL(HB_BAD_INPUT, "'%s' is not UTF-8", text);
}

hb_status hb_setting_take(json_t *object, const char *prefix, const char *name, const hb_setting *entry,
                          const char *text) {
    const hb_status status = store(object, name, entry, text);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s%s: %s", prefix, name, hb_error());
}

hb_status hb_setting_set(json_t *object, const char *name, const hb_setting *entry, const char *text) {
    if (!entry) {
        return HB_FAIL(HB_BAD_INPUT, "unknown key '%s'", name);
    }
    if (entry->shape == HB_SINGLE && json_object_get(object, name)) {
        return HB_FAIL(HB_BAD_INPUT, "%s is given twice", name);
    }
    return hb_setting_take(object, "", name, entry, text);
}
