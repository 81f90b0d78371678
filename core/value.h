/* Named values whose names and types are not known until the program runs: a workload's parameters, an
 * answer's metrics, the fields of a newer release. Documents for `--json` are built from them too. */
#pragma once

#include "core/text.h"

#include <math.h>

typedef enum {
    HB_VALUE_NULL,
    HB_VALUE_BOOLEAN,
    HB_VALUE_INTEGER,
    HB_VALUE_REAL,
    HB_VALUE_TEXT,
    HB_VALUE_ARRAY,
    HB_VALUE_OBJECT
} hb_value_kind;

typedef HB_LIST(struct hb_value) hb_values;

typedef struct hb_value {
    const char *name; /* NULL in an array */
    hb_value_kind kind;
    union {
        int64_t integer; /* of a boolean too */
        double real;
        const char *text;
        hb_values members;
    };
} hb_value;

static inline hb_value hb_null(const char *name) {
    return (hb_value){.name = name};
}

static inline hb_value hb_boolean(const char *name, bool truth) {
    return (hb_value){name, HB_VALUE_BOOLEAN, .integer = truth};
}

static inline hb_value hb_integer(const char *name, int64_t integer) {
    return (hb_value){name, HB_VALUE_INTEGER, .integer = integer};
}

/* Null unless it is finite. */
static inline hb_value hb_real(const char *name, double real) {
    return isfinite(real) ? (hb_value){name, HB_VALUE_REAL, .real = real} : hb_null(name);
}

/* Null for NULL. */
static inline hb_value hb_text(const char *name, const char *text) {
    return text ? (hb_value){name, HB_VALUE_TEXT, .text = text} : hb_null(name);
}

static inline hb_value hb_array_of(const char *name, hb_values members) {
    return (hb_value){name, HB_VALUE_ARRAY, .members = members};
}

static inline hb_value hb_object(const char *name, hb_values members) {
    return (hb_value){name, HB_VALUE_OBJECT, .members = members};
}

static inline hb_value hb_named(const char *name, hb_value value) {
    value.name = name;
    return value;
}

hb_value hb_text_array(hb_arena *arena, const char *name, hb_texts texts);

/* A new list of these values. */
#define HB_VALUES(arena, ...)                                                                                \
    hb_values_copy(arena, (hb_values){(hb_value[]){__VA_ARGS__},                                             \
                                      .count = sizeof((hb_value[]){__VA_ARGS__}) / sizeof(hb_value)})

hb_values hb_values_copy(hb_arena *arena, hb_values values);

/* The value of that name; a null one if there is none. */
hb_value hb_values_get(hb_values values, const char *name);

static inline bool hb_values_have(hb_values values, const char *name) {
    return hb_values_get(values, name).kind != HB_VALUE_NULL;
}

/* Replaces the value of the same name, or appends it. */
void hb_values_set(hb_arena *arena, hb_values *values, hb_value value);
void hb_values_update(hb_arena *arena, hb_values *values, hb_values more);
hb_values hb_values_without(hb_arena *arena, hb_values values, const char *name);

/* Whether any of them is equal to this one, whatever its name. */
bool hb_values_hold(hb_values values, hb_value value);

/* Each gives NaN, NULL or an empty list for a value of another kind. */
double hb_value_number(hb_value value);
const char *hb_value_text(hb_value value);
hb_values hb_value_members(hb_value value);

/* An object with its members in the order of their names; any other value as it is. */
hb_value hb_value_sorted(hb_arena *arena, hb_value value);

/* Names aside. 2 equals 2.0, since other programs that write JSON turn one into the other. */
bool hb_value_equal(hb_value a, hb_value b);

/* A number or a text as a user would type it. It reads back exactly. */
const char *hb_value_typed(hb_arena *arena, hb_value value);
