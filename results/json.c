#include "results/json.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

enum { INDENT = 2, SHORT_DIGITS = 15, EXACT_DIGITS = 17 };

bool hb_is_utf8(const char *text) {
    json_t *string = json_string(text);
    json_decref(string);
    return string;
}

const char *hb_as_utf8(hb_arena *arena, const char *text) {
    if (hb_is_utf8(text)) {
        return text;
    }
    char *ascii = hb_copy_text(arena, text);
    for (char *byte = ascii; *byte; byte++) {
        *byte = (char)(*byte & 0x80 ? '?' : *byte);
    }
    return ascii;
}

/* With `digits`, raises it to what the reals need to read back exactly. */
static json_t *to_jansson(hb_arena *arena, hb_value value, int *digits) {
    char text[32];
    switch (value.kind) {
    case HB_VALUE_NULL:
        return json_null();
    case HB_VALUE_BOOLEAN:
        return json_boolean(value.integer);
    case HB_VALUE_INTEGER:
        return json_integer(value.integer);
    case HB_VALUE_REAL:
        while (digits && *digits < EXACT_DIGITS && snprintf(text, sizeof text, "%.*g", *digits, value.real) &&
               strtod(text, NULL) != value.real) {
            ++*digits;
        }
        return json_real(value.real);
    case HB_VALUE_TEXT:
        return json_string_nocheck(hb_as_utf8(arena, value.text));
    default:
        break;
    }
    json_t *container = value.kind == HB_VALUE_ARRAY ? json_array() : json_object();
    HB_EACH (member, value.members) {
        json_t *item = to_jansson(arena, member, digits);
        if (value.kind == HB_VALUE_ARRAY
                ? json_array_append_new(container, item)
                : json_object_set_new(container, hb_as_utf8(arena, member.name), item)) {
            hb_out_of_memory();
        }
    }
    return container;
}

static char *dump(hb_arena *arena, json_t *json, size_t flags) {
    char *text = json_dumps(json, flags | JSON_ENCODE_ANY);
    json_decref(json);
    if (!text || hb_arena_own(arena, text, free) != HB_OK) {
        hb_out_of_memory();
    }
    return text;
}

const char *hb_json_line(hb_arena *arena, hb_value value) {
    int digits = SHORT_DIGITS;
    json_t *json = to_jansson(arena, value, &digits);
    return dump(arena, json, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION((size_t)digits));
}

hb_status hb_json_print(FILE *out, hb_value value, int depth) {
    HB_SCOPED_ARENA(scratch);
    char *rest = dump(&scratch, to_jansson(&scratch, value, NULL), JSON_INDENT(INDENT));
    for (fputs(strsep(&rest, "\n"), out); rest;) {
        fprintf(out, "\n%*s%s", depth * INDENT, "", strsep(&rest, "\n"));
    }
    return ferror(out) ? HB_FAIL(hb_status_of_writing(errno), "%s", strerror(errno)) : HB_OK;
}

static hb_value from_jansson(hb_arena *arena, const char *name, json_t *json) {
    hb_values members = {.room = json_array_size(json) + json_object_size(json)};
    members.items = members.room ? hb_allocate(arena, members.room, sizeof(hb_value)) : NULL;
    const char *key;
    json_t *member;
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        json_object_foreach (json, key, member) {
            HB_ADD(arena, members, from_jansson(arena, hb_copy_text(arena, key), member));
        }
        return hb_object(name, members);
    case JSON_ARRAY:
        for (size_t i = 0; i < json_array_size(json); i++) {
            HB_ADD(arena, members, from_jansson(arena, NULL, json_array_get(json, i)));
        }
        return hb_array_of(name, members);
    case JSON_STRING:
        return hb_text(name, hb_copy_text(arena, json_string_value(json)));
    case JSON_INTEGER:
        return hb_integer(name, json_integer_value(json));
    case JSON_REAL:
        return hb_real(name, json_real_value(json));
    default:
        return json_is_null(json) ? hb_null(name) : hb_boolean(name, json_is_true(json));
    }
}

static hb_status take(hb_arena *arena, json_t *json, const json_error_t *error, hb_value *value) {
    *value = json ? from_jansson(arena, NULL, json) : hb_null(NULL);
    json_decref(json);
    return json ? HB_OK : HB_FAIL(HB_BAD_INPUT, "%s", error->text);
}

hb_status hb_json_parse(hb_arena *arena, const char *text, hb_value *value) {
    json_error_t error;
    return take(arena, json_loads(text, 0, &error), &error, value);
}

hb_status hb_json_load(hb_arena *arena, const char *path, hb_value *value) {
    json_error_t error;
    return take(arena, json_load_file(path, 0, &error), &error, value);
}

typedef struct {
    int (*next)(void *source);
    void *source;
} byte_source;

/* A byte at a time, or Jansson would read past the value. */
static size_t give_byte(void *buffer, size_t size, void *context) {
    (void)size;
    const byte_source *from = context;
    const int byte = from->next(from->source);
    *(unsigned char *)buffer = (unsigned char)byte;
    return byte >= 0;
}

hb_status hb_json_read(hb_arena *arena, int (*next)(void *source), void *source, hb_value *value) {
    json_error_t error;
    const size_t flags = JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES;
    return take(arena, json_load_callback(give_byte, &(byte_source){next, source}, flags, &error), &error,
                value);
}

hb_status hb_json_save(const char *path, hb_value value) {
    HB_SCOPED_ARENA(scratch);
    const char *partial = hb_format(&scratch, "%s.%d", path, getpid());
    FILE *file = fopen(partial, "we");
    const bool written = file && hb_json_print(file, value, 0) == HB_OK;
    if (file && fclose(file) == 0 && written && rename(partial, path) == 0) {
        return HB_OK;
    }
    const int cause = errno;
    unlink(partial);
    return HB_FAIL(hb_status_of_writing(cause), "cannot write %s: %s", path, strerror(cause));
}
