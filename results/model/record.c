#include "results/model/record.h"

#include <inttypes.h>
#include <stdlib.h>

typedef HB_LIST(void *) pointers;

#define MEMBER(type, record, field) (*(type *)((char *)(record) + (field)->offset))

static hb_values *extra_of(const hb_record_type *type, const void *record) {
    return type->extra ? (hb_values *)((char *)record + type->extra) : NULL;
}

static void blank(const hb_record_type *type, void *record) {
    for (const hb_field *field = type->fields; field->name; field++) {
        if (field->kind == HB_FIELD_REAL) {
            MEMBER(double, record, field) = NAN;
        } else if (field->kind == HB_FIELD_INTEGER) {
            MEMBER(int64_t, record, field) = HB_NONE;
        } else if (field->kind == HB_FIELD_EMBEDDED) {
            blank(field->type, (char *)record + field->offset);
        }
    }
}

void *hb_record_new(hb_arena *arena, const hb_record_type *type) {
    void *record = hb_allocate(arena, 1, type->size);
    blank(type, record);
    return record;
}

hb_outcome hb_blank_outcome(void) {
    hb_case one = {0};
    blank(&hb_case_type, &one);
    return one.outcome;
}

static bool is_missing(hb_value value) {
    return value.kind == HB_VALUE_NULL || (value.kind == HB_VALUE_BOOLEAN && !value.integer) ||
           (value.kind >= HB_VALUE_ARRAY && !value.members.count);
}

static hb_value write_field(hb_arena *arena, const hb_field *field, const void *record) {
    const char *name = field->name;
    hb_values members = {0};
    switch (field->kind) {
    case HB_FIELD_TEXT:
        return hb_text(name, MEMBER(const char *, record, field));
    case HB_FIELD_REAL:
        return hb_real(name, MEMBER(double, record, field));
    case HB_FIELD_INTEGER:
        return MEMBER(int64_t, record, field) == HB_NONE ? hb_null(name)
                                                         : hb_integer(name, MEMBER(int64_t, record, field));
    case HB_FIELD_FLAG:
        return hb_boolean(name, MEMBER(bool, record, field));
    case HB_FIELD_HASH:
        return hb_text(name, hb_format(arena, "%016" PRIx64, MEMBER(uint64_t, record, field)));
    case HB_FIELD_CHOICE: {
        const char *choice = field->choices[MEMBER(unsigned, record, field)];
        return hb_text(name, *choice ? choice : NULL);
    }
    case HB_FIELD_TEXTS:
        return hb_text_array(arena, name, MEMBER(hb_texts, record, field));
    case HB_FIELD_REALS:
        HB_EACH (real, MEMBER(hb_reals, record, field)) {
            HB_ADD(arena, members, hb_real(NULL, real));
        }
        return hb_array_of(name, members);
    case HB_FIELD_VALUES:
        return hb_object(name, MEMBER(hb_values, record, field));
    case HB_FIELD_ARRAY:
        return hb_array_of(name, MEMBER(hb_values, record, field));
    case HB_FIELD_EMBEDDED:
        return hb_record_value(arena, name, field->type, (const char *)record + field->offset);
    case HB_FIELD_RECORD:
        return hb_record_value(arena, name, field->type, MEMBER(void *, record, field));
    default:
        HB_EACH (item, MEMBER(pointers, record, field)) {
            HB_ADD(arena, members, hb_record_value(arena, NULL, field->type, item));
        }
        return hb_array_of(name, members);
    }
}

hb_values hb_record_values(hb_arena *arena, const hb_record_type *type, const void *record,
                           unsigned without) {
    hb_values values = {0};
    for (const hb_field *field = type->fields; field->name; field++) {
        if (field->flags & without) {
            continue;
        }
        const hb_value value = write_field(arena, field, record);
        if (!(field->flags & HB_OPTIONAL && is_missing(value))) {
            HB_ADD(arena, values,
                   field->flags & HB_NULLABLE && is_missing(value) ? hb_null(value.name) : value);
        }
    }
    HB_EACH (value, type->extra ? *extra_of(type, record) : (hb_values){0}) {
        if (!hb_values_have(values, value.name)) {
            hb_values_set(arena, &values, value);
        }
    }
    return values;
}

hb_value hb_record_value(hb_arena *arena, const char *name, const hb_record_type *type, const void *record) {
    return record ? hb_object(name, hb_record_values(arena, type, record, 0)) : hb_null(name);
}

/* Fields mostly come in the table's order, so the search begins at `start` and wraps round. */
static const hb_field *find_field(const hb_record_type *type, const hb_field *start, const char *name) {
    const hb_field *field = start;
    do {
        if (field->name && strcmp(field->name, name) == 0) {
            return field;
        }
        field = field->name ? field + 1 : type->fields;
    } while (field != start);
    return NULL;
}

hb_values hb_record_pick(hb_arena *arena, const hb_record_type *type, const void *record,
                         const char *const *names) {
    hb_values values = {0};
    for (; *names; names++) {
        HB_ADD(arena, values, write_field(arena, find_field(type, type->fields, *names), record));
    }
    return values;
}

static bool all_are(hb_value array, bool (*test)(hb_value)) {
    HB_EACH (member, hb_value_members(array)) {
        if (!test(member)) {
            return false;
        }
    }
    return array.kind == HB_VALUE_ARRAY;
}

static bool is_text(hb_value value) {
    return value.kind == HB_VALUE_TEXT;
}

static bool is_number(hb_value value) {
    return !isnan(hb_value_number(value));
}

/* What the value would have to be to suit the field, or NULL if it suits. */
static const char *unmet_type(const hb_field *field, hb_value value) {
    const double number = hb_value_number(value);
    switch (field->kind) {
    case HB_FIELD_TEXT:
    case HB_FIELD_HASH:
        return is_text(value) ? NULL : "text";
    case HB_FIELD_REAL:
        return is_number(value) ? NULL : "a number";
    case HB_FIELD_INTEGER: /* other programs that write JSON may turn 1000 into 1e3 */
        return value.kind == HB_VALUE_INTEGER || (number == floor(number) && fabs(number) < 0x1p63)
                   ? NULL
                   : "a whole number";
    case HB_FIELD_FLAG: /* SQL has only 0 and 1 */
        return value.kind == HB_VALUE_BOOLEAN || value.kind == HB_VALUE_INTEGER ? NULL : "true or false";
    case HB_FIELD_CHOICE:
        return hb_position(field->choices, hb_value_text(value)) >= 0 ? NULL : "one of the known names";
    case HB_FIELD_TEXTS:
        return all_are(value, is_text) ? NULL : "an array of texts";
    case HB_FIELD_REALS:
        return all_are(value, is_number) ? NULL : "an array of numbers";
    case HB_FIELD_ARRAY:
    case HB_FIELD_RECORDS:
        return value.kind == HB_VALUE_ARRAY ? NULL : "an array";
    default:
        return value.kind == HB_VALUE_OBJECT ? NULL : "an object";
    }
}

static hb_status fill(hb_arena *arena, const hb_record_type *type, hb_values values, void *record);

static hb_status read_member(hb_arena *arena, const hb_field *field, hb_value member, void *record) {
    if (field->kind == HB_FIELD_TEXTS) {
        HB_ADD(arena, MEMBER(hb_texts, record, field), member.text);
    } else if (field->kind == HB_FIELD_REALS) {
        HB_ADD(arena, MEMBER(hb_reals, record, field), hb_value_number(member));
    } else {
        void *item;
        if (hb_record_read(arena, field->type, member, &item) != HB_OK) {
            return HB_FAIL(HB_BAD_INPUT, "%s %zu: %s", field->type->name,
                           MEMBER(pointers, record, field).count + 1, hb_error());
        }
        HB_ADD(arena, MEMBER(pointers, record, field), item);
    }
    return HB_OK;
}

static hb_status read_field(hb_arena *arena, const hb_field *field, hb_value value, void *record) {
    switch (field->kind) {
    case HB_FIELD_TEXT:
        MEMBER(const char *, record, field) = value.text;
        return HB_OK;
    case HB_FIELD_REAL:
        MEMBER(double, record, field) = hb_value_number(value);
        return HB_OK;
    case HB_FIELD_INTEGER:
        MEMBER(int64_t, record, field) = value.kind == HB_VALUE_REAL ? (int64_t)value.real : value.integer;
        return HB_OK;
    case HB_FIELD_FLAG:
        MEMBER(bool, record, field) = value.integer;
        return HB_OK;
    case HB_FIELD_HASH:
        MEMBER(uint64_t, record, field) = strtoull(value.text, NULL, 16);
        return HB_OK;
    case HB_FIELD_CHOICE:
        MEMBER(unsigned, record, field) = (unsigned)hb_position(field->choices, value.text);
        return HB_OK;
    case HB_FIELD_VALUES:
    case HB_FIELD_ARRAY:
        MEMBER(hb_values, record, field) = value.members;
        return HB_OK;
    case HB_FIELD_EMBEDDED:
        return fill(arena, field->type, value.members, (char *)record + field->offset);
    case HB_FIELD_RECORD:
        return hb_record_read(arena, field->type, value, &MEMBER(void *, record, field));
    default:
        HB_EACH (member, value.members) {
            HB_TRY(read_member(arena, field, member, record));
        }
        return HB_OK;
    }
}

static hb_status fill(hb_arena *arena, const hb_record_type *type, hb_values values, void *record) {
    const hb_field *next = type->fields;
    HB_EACH (value, values) {
        const hb_field *field = find_field(type, next, value.name);
        next = field ? field + 1 : next;
        if (field && value.kind != HB_VALUE_NULL) {
            const char *wanted = unmet_type(field, value);
            HB_TRY(wanted ? HB_FAIL(HB_BAD_INPUT, "\"%s\" must be %s", field->name, wanted)
                          : read_field(arena, field, value, record));
        } else if (!field && type->extra) {
            HB_ADD(arena, *extra_of(type, record), value);
        }
    }
    for (const hb_field *field = type->fields; field->name; field++) {
        if (field->flags & HB_REQUIRED && !hb_values_have(values, field->name)) {
            return HB_FAIL(HB_BAD_INPUT, "\"%s\" is missing", field->name);
        }
    }
    return HB_OK;
}

hb_status hb_record_read(hb_arena *arena, const hb_record_type *type, hb_value object, void *record) {
    void *made = hb_record_new(arena, type);
    memcpy(record, &made, sizeof made);
    return object.kind == HB_VALUE_OBJECT ? fill(arena, type, object.members, made)
                                          : HB_FAIL(HB_BAD_INPUT, "it must be an object");
}
