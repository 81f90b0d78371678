#include "core/value.h"

#include "core/number.h"

#include <inttypes.h>
#include <stdlib.h>

hb_value hb_text_array(hb_arena *arena, const char *name, hb_texts texts) {
    hb_values members = {0};
    HB_EACH (text, texts) {
        HB_ADD(arena, members, hb_text(NULL, text));
    }
    return hb_array_of(name, members);
}

hb_values hb_values_copy(hb_arena *arena, hb_values values) {
    hb_value *items = values.count ? hb_duplicate(arena, values.items, values.count * sizeof *items) : NULL;
    return (hb_values){items, values.count, values.count};
}

static hb_value *find(hb_values values, const char *name) {
    for (size_t i = 0; name && i < values.count; i++) {
        if (hb_same(values.items[i].name, name)) {
            return &values.items[i];
        }
    }
    return NULL;
}

hb_value hb_values_get(hb_values values, const char *name) {
    const hb_value *found = find(values, name);
    return found ? *found : hb_null(name);
}

void hb_values_set(hb_arena *arena, hb_values *values, hb_value value) {
    hb_value *found = find(*values, value.name);
    if (found) {
        *found = value;
    } else {
        HB_ADD(arena, *values, value);
    }
}

void hb_values_update(hb_arena *arena, hb_values *values, hb_values more) {
    HB_EACH (value, more) {
        hb_values_set(arena, values, value);
    }
}

hb_values hb_values_without(hb_arena *arena, hb_values values, const char *name) {
    hb_values others = {0};
    HB_EACH (value, values) {
        if (!hb_same(value.name, name)) {
            HB_ADD(arena, others, value);
        }
    }
    return others;
}

bool hb_values_hold(hb_values values, hb_value value) {
    HB_EACH (own, values) {
        if (hb_value_equal(own, value)) {
            return true;
        }
    }
    return false;
}

double hb_value_number(hb_value value) {
    return value.kind == HB_VALUE_REAL      ? value.real
           : value.kind == HB_VALUE_INTEGER ? (double)value.integer
                                            : NAN;
}

const char *hb_value_text(hb_value value) {
    return value.kind == HB_VALUE_TEXT ? value.text : NULL;
}

hb_values hb_value_members(hb_value value) {
    return value.kind == HB_VALUE_ARRAY || value.kind == HB_VALUE_OBJECT ? value.members : (hb_values){0};
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const hb_value *)a)->name, ((const hb_value *)b)->name);
}

hb_value hb_value_sorted(hb_arena *arena, hb_value value) {
    if (value.kind == HB_VALUE_OBJECT && value.members.count) {
        value.members = hb_values_copy(arena, value.members);
        qsort(value.members.items, value.members.count, sizeof value, compare_names);
    }
    return value;
}

bool hb_value_equal(hb_value a, hb_value b) {
    if (a.kind != b.kind || a.kind == HB_VALUE_REAL) {
        return hb_value_number(a) == hb_value_number(b);
    }
    if (a.kind == HB_VALUE_TEXT) {
        return hb_same(a.text, b.text);
    }
    if (a.kind != HB_VALUE_ARRAY && a.kind != HB_VALUE_OBJECT) {
        return a.kind == HB_VALUE_NULL || a.integer == b.integer;
    }
    bool equal = a.members.count == b.members.count;
    for (size_t i = 0; equal && i < a.members.count; i++) {
        const hb_value member = a.members.items[i];
        equal =
            hb_value_equal(member, member.name ? hb_values_get(b.members, member.name) : b.members.items[i]);
    }
    return equal;
}

const char *hb_value_typed(hb_arena *arena, hb_value value) {
    char real[HB_REAL_TEXT];
    switch (value.kind) {
    case HB_VALUE_TEXT:
        return value.text;
    case HB_VALUE_INTEGER:
        return hb_format(arena, "%" PRId64, value.integer);
    case HB_VALUE_REAL:
        return hb_copy_text(arena, hb_format_real(value.real, real));
    case HB_VALUE_BOOLEAN:
        return value.integer ? "true" : "false";
    default:
        return value.kind == HB_VALUE_NULL ? "null" : value.kind == HB_VALUE_ARRAY ? "[]" : "{}";
    }
}
