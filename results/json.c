#include "results/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void release(void *value) {
    json_decref(value);
}

hb_status hb_json_own(hb_arena *arena, json_t *value, json_t **owned) {
    if (!value) {
        return HB_FAIL(HB_FAILED, "cannot build a record: text that is not UTF-8, or no memory");
    }
    *owned = value;
    return hb_arena_own(arena, value, release);
}

json_t *hb_json_measured(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

double hb_json_number(const json_t *object, const char *name) {
    const json_t *value = json_object_get(object, name);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *hb_json_text(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

bool hb_json_is(const json_t *object, const char *name, const char *text) {
    return strcmp(hb_json_text(object, name), text) == 0;
}

bool hb_json_holds(const json_t *array, const json_t *value) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (json_equal(json_array_get(array, i), value)) {
            return true;
        }
    }
    return false;
}

hb_status hb_json_dump(hb_arena *arena, const json_t *value, char **text) {
    for (size_t digits = 15;; digits++) {
        *text =
            json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
        if (!*text) {
            return HB_FAIL(HB_NO_MEMORY, "out of host memory");
        }
        HB_TRY(hb_arena_own(arena, *text, free));
        json_t *again = json_loads(*text, JSON_DECODE_ANY, NULL);
        const bool exact = json_equal(again, value);
        json_decref(again);
        if (exact || digits == 17) {
            return HB_OK;
        }
    }
}

bool hb_json_names(const json_t *array, const char *name) {
    bool found = false;
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        found |= text && strcmp(text, name) == 0;
    }
    return found;
}
