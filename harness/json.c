#include "harness/json.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

json_t *hb_json_string(const char *text) {
    if (!text) {
        return json_null();
    }
    json_t *value = json_string(text);
    char *ascii = value ? NULL : strdup(text);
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

const char *hb_json_optional(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

int64_t hb_json_integer(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}

static hb_status built(int result) {
    return result == 0 ? HB_OK
                       : HB_FAIL(HB_FAILED, "cannot build a record: text that is not UTF-8, or no memory");
}

hb_status hb_json_set(json_t *object, const char *name, json_t *value) {
    return built(json_object_set_new(object, name, value));
}

hb_status hb_json_append(json_t *array, json_t *value) {
    return built(json_array_append_new(array, value));
}

hb_status hb_json_merge(json_t *object, json_t *fields) {
    return built(json_object_update_new(object, fields));
}

hb_status hb_json_copy(json_t *to, const json_t *from, const char *const *names) {
    for (; *names; names++) {
        const json_t *value = json_object_get(from, *names);
        HB_TRY(value ? hb_json_set(to, *names, json_deep_copy(value)) : HB_OK);
    }
    return HB_OK;
}

hb_status hb_json_save(const char *folder, const char *name, const json_t *value) {
    HB_SCOPED_ARENA(scratch);
    char *path, *partial;
    HB_TRY(hb_arena_printf(&scratch, &path, "%s/%s", folder, name));
    HB_TRY(hb_arena_printf(&scratch, &partial, "%s.%d", path, getpid()));
    if (json_dump_file(value, partial, JSON_INDENT(2)) != 0 || rename(partial, path) != 0) {
        hb_set_error("cannot write %s: %s", path, strerror(errno));
        unlink(partial);
        return HB_FAILED;
    }
    return HB_OK;
}

hb_status hb_json_load(hb_arena *arena, const char *folder, const char *name, json_t **value) {
    char *path;
    HB_TRY(hb_arena_printf(arena, &path, "%s/%s", folder, name));
    json_error_t error;
    json_t *loaded = json_load_file(path, 0, &error);
    return loaded ? hb_json_own(arena, loaded, value) : HB_FAIL(HB_FAILED, "%s", error.text);
}
