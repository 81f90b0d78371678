#include "core/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

char *hb_format(hb_arena *arena, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0 || hb_arena_own(arena, text, free) != HB_OK) {
        hb_out_of_memory();
    }
    return text;
}

char *hb_copy_text(hb_arena *arena, const char *text) {
    return text ? hb_duplicate(arena, text, strlen(text) + 1) : NULL;
}

const char *hb_join(hb_arena *arena, const char *first, const char *separator, const char *second) {
    first = hb_or(first, "");
    second = hb_or(second, "");
    return !*first ? second : !*second ? first : hb_format(arena, "%s%s%s", first, separator, second);
}

const char *hb_join_all(hb_arena *arena, hb_texts texts, const char *separator) {
    size_t size = 1;
    HB_EACH (text, texts) {
        size += strlen(text) + strlen(separator);
    }
    char *joined = hb_allocate(arena, size, 1), *end = joined;
    HB_EACH (text, texts) {
        end = stpcpy(stpcpy(end, *text && *joined ? separator : ""), text);
    }
    return joined;
}

char *hb_trim(char *text) {
    while (isspace((unsigned char)*text)) {
        text++;
    }
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--) {
        text[end - 1] = '\0';
    }
    return text;
}

int hb_position(const char *const *names, const char *text) {
    for (int i = 0; names[i]; i++) {
        if (hb_same(names[i], text)) {
            return i;
        }
    }
    return -1;
}

bool hb_texts_have(hb_texts texts, const char *text) {
    HB_EACH (own, texts) {
        if (hb_same(own, text)) {
            return true;
        }
    }
    return false;
}

void hb_texts_include(hb_arena *arena, hb_texts *texts, const char *text) {
    if (!hb_texts_have(*texts, text)) {
        HB_ADD(arena, *texts, text);
    }
}

static void close_buffer(void *item) {
    hb_string_buffer *buffer = item;
    fclose(buffer->stream);
    free(buffer->text);
}

hb_string_buffer *hb_string_buffer_open(hb_arena *arena) {
    hb_string_buffer *buffer = hb_allocate(arena, 1, sizeof *buffer);
    buffer->stream = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->stream || hb_arena_own(arena, buffer, close_buffer) != HB_OK) {
        hb_out_of_memory();
    }
    return buffer;
}

hb_status hb_string_buffer_save(hb_string_buffer *buffer, const char *path) {
    FILE *file = fflush(buffer->stream) == 0 ? fopen(path, "we") : NULL;
    const bool written = file && fwrite(buffer->text, 1, buffer->size, file) == buffer->size;
    if (!file || fclose(file) != 0 || !written) {
        return HB_FAIL(hb_status_of_writing(errno), "cannot write %s: %s", path, strerror(errno));
    }
    return HB_OK;
}

void hb_tell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("hetbench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}
