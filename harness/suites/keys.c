#include "harness/suites/keys.h"

#include "core/number.h"
#include "results/json.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_NAME = 40 };

hb_status hb_read_text(hb_arena *arena, const char *text, hb_value *value) {
    *value = hb_text(NULL, hb_copy_text(arena, text));
    return HB_OK;
}

hb_status hb_read_between(const char *text, int64_t least, int64_t most, hb_value *value) {
    int64_t count;
    HB_TRY(hb_parse_count(text, &count));
    if (count < least || count > most) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' must be at %s %" PRId64, text, count < least ? "least" : "most",
                       count < least ? least : most);
    }
    *value = hb_integer(NULL, count);
    return HB_OK;
}

hb_status hb_read_positive(hb_arena *arena, const char *text, hb_value *value) {
    (void)arena;
    double real;
    HB_TRY(hb_parse_real(text, &real));
    *value = hb_real(NULL, real);
    return real > 0 ? HB_OK : HB_FAIL(HB_BAD_INPUT, "'%s' must be above 0", text);
}

hb_status hb_read_choice(hb_arena *arena, const char *text, const char *const *choices, hb_value *value) {
    if (hb_position(choices, text) >= 0) {
        return hb_read_text(arena, text, value);
    }
    const char *listed = "";
    for (; *choices; choices++) {
        listed = hb_join(arena, listed, ", ", *choices);
    }
    return HB_FAIL(HB_BAD_INPUT, "'%s' is not one of %s", text, listed);
}

double hb_share_of(const char *text) {
    char *end;
    const double number = strtod(text, &end);
    const bool percent = *end == '%';
    return end == text || end[percent] ? NAN : percent ? number / 100 : number;
}

static hb_status add_value(hb_arena *arena, const hb_key *key, const char *name, const char *text,
                           hb_values *values) {
    hb_value value;
    HB_TRY(*text ? key->read(arena, text, &value) : HB_FAIL(HB_BAD_INPUT, "a value is missing"));
    HB_ADD(arena, *values, hb_named(name, value));
    return HB_OK;
}

static hb_status add_list(hb_arena *arena, const hb_key *key, char *text, hb_values *values) {
    while (text) {
        HB_TRY(add_value(arena, key, NULL, hb_trim(strsep(&text, ",")), values));
    }
    return HB_OK;
}

static hb_status add_command(hb_arena *arena, const hb_key *key, const char *name, char *command,
                             hb_values *values) {
    bool plain = isalnum((unsigned char)*name) && strlen(name) <= LONGEST_NAME;
    for (const char *letter = name; *letter; letter++) {
        plain &= isalnum((unsigned char)*letter) || strchr("._+-", *letter);
    }
    if (!plain) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is no name: use up to %d letters, digits and . _ + -", name,
                       LONGEST_NAME);
    }
    return hb_values_have(*values, name) ? HB_FAIL(HB_BAD_INPUT, "%s is given twice", name)
                                         : add_value(arena, key, name, hb_trim(command), values);
}

static hb_status store(hb_arena *arena, const hb_key *key, const char *text, hb_values *values) {
    char *rest = hb_copy_text(arena, text);
    if (!hb_is_utf8(text)) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is not UTF-8", text);
    }
    if (key->shape == HB_SINGLE) {
        *values = (hb_values){0};
    }
    if (key->shape < HB_PARAMETER) {
        return key->shape == HB_COMMA_LIST ? add_list(arena, key, rest, values)
                                           : add_value(arena, key, NULL, rest, values);
    }
    const char *name = hb_trim(strsep(&rest, "="));
    if (!rest || (!*name && key->shape == HB_PARAMETER)) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is not NAME=%s", text,
                       key->shape == HB_COMMAND ? "COMMAND" : "VALUE");
    }
    if (key->shape == HB_COMMAND) {
        return add_command(arena, key, name, rest, values);
    }
    hb_values list = hb_value_members(hb_values_get(*values, name));
    HB_TRY(add_list(arena, key, rest, &list));
    hb_values_set(arena, values, hb_array_of(name, list));
    return HB_OK;
}

hb_status hb_key_take(hb_arena *arena, const hb_key *key, const char *text, hb_values *values) {
    const hb_status status = store(arena, key, text, values);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "--%s: %s", key->name, hb_error());
}

hb_status hb_key_set(hb_arena *arena, const hb_key *key, const char *text, hb_values *values) {
    if (key->shape == HB_SINGLE && values->count) {
        return HB_FAIL(HB_BAD_INPUT, "%s is given twice", key->name);
    }
    const hb_status status = store(arena, key, text, values);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s: %s", key->name, hb_error());
}

hb_value hb_key_value(const hb_key *key, hb_values values) {
    return key->shape == HB_SINGLE      ? hb_named(key->name, values.items[0])
           : key->shape >= HB_PARAMETER ? hb_object(key->name, values)
                                        : hb_array_of(key->name, values);
}
