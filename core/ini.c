#include "core/ini.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20 };

typedef struct {
    const hb_ini_handler *handler;
    char *rest; /* the text that is still to be read */
    char *line;
    int *line_number;
    hb_status status; /* reading stops at the first failure */
} reader;

static char *strip(char *text) {
    while (isspace((unsigned char)*text)) {
        text++;
    }
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--) {
        text[end - 1] = '\0';
    }
    return text;
}

static hb_status begin_section(const reader *in) {
    char *after = in->line + 1, *name = strip(strsep(&after, "]"));
    if (!after || !*name || !strchr(";#", *strip(after))) {
        return HB_FAIL(HB_BAD_INPUT, "a section is a name in brackets, on a line of its own");
    }
    return in->handler->section(in->handler->context, name);
}

/* inih cuts long lines, ends a value at " ;", joins indented lines and passes over empty sections. So it is
 * given each line without its indent, and sections and values are taken from the whole line. */
static char *next_line(char *buffer, int size, void *stream) {
    reader *in = stream;
    if (in->status != HB_OK || !*in->rest) {
        return NULL;
    }
    char *line = in->rest, *end = line + strcspn(line, "\r\n");
    in->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    in->line = strip(line);
    ++*in->line_number;
    const bool section = *in->line == '[';
    if (section) {
        in->status = begin_section(in);
    }
    snprintf(buffer, (size_t)size, "%.*s\n", section ? 0 : size - 3, in->line);
    return buffer;
}

static int take_pair(void *user, const char *section, const char *cut_key, const char *cut_value) {
    (void)section;
    (void)cut_key;
    (void)cut_value;
    reader *in = user;
    char *value = in->line, *key = strip(strsep(&value, "=:"));
    for (char *letter = key; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    in->status = in->handler->pair(in->handler->context, key, strip(value));
    return in->status == HB_OK;
}

hb_status hb_ini_parse(char *text, const hb_ini_handler *handler, int *line) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    reader in = {.handler = handler, .line_number = line};
    in.rest = text + (strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0);
    *line = 0;
    const int bad_line = ini_parse_stream(next_line, &in, take_pair, &in);
    if (bad_line && (in.status == HB_OK || bad_line < *line)) {
        *line = bad_line;
        return HB_FAIL(HB_BAD_INPUT, "expected [section] or key = value");
    }
    return in.status;
}

hb_status hb_ini_load(hb_arena *arena, const char *path, char **text) {
    HB_TRY(HB_NEW(arena, *text, MOST_BYTES + 2));
    FILE *file = fopen(path, "r");
    if (!file) {
        return HB_FAIL(HB_UNAVAILABLE, "%s", strerror(errno));
    }
    const size_t size = fread(*text, 1, MOST_BYTES + 1, file);
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error || size > MOST_BYTES) {
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", path,
                       error ? strerror(error) : "such a file is at most 1 MiB");
    }
    return strlen(*text) == size ? HB_OK
                                 : HB_FAIL(HB_BAD_INPUT, "%s is UTF-16 or binary; save it as UTF-8", path);
}
