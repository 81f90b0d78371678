#include "harness/json.h"

#include <math.h>
#include <string.h>

json_t *hb_json_text(const char *text) {
    json_t *value = text ? json_string(text) : json_null();
    char *ascii = text && !value ? strdup(text) : NULL;
    if (ascii) {
        for (char *byte = ascii; *byte; byte++) {
            if (*byte & 0x80) {
                *byte = '?';
            }
        }
        value = json_string(ascii);
        free(ascii);
    }
    return value;
}

json_t *hb_json_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static void release(void *value) {
    json_decref(value);
}

hb_status hb_json_own(hb_arena *arena, json_t *value) {
    return value ? hb_arena_own(arena, value, release) : HB_FAIL(HB_NO_MEMORY, "cannot build a JSON value");
}
