/* INI libraries cut long lines, end a value at " ;" or join indented lines, and each of those would change a
 * command or a pattern. So the few rules are written out here. */
#include "core/ini.h"

#include "core/text.h"

#include <ctype.h>
#include <errno.h>

enum { MOST_BYTES = 1 << 20 };

static hb_status parse_line(char *line, const hb_ini_handler *handler) {
    if (strchr(";#", *line)) {
        return HB_OK; /* a comment, or an empty line */
    }
    if (*line == '[') {
        char *after = line + 1, *name = hb_trim(strsep(&after, "]"));
        return after && *name && strchr(";#", *hb_trim(after))
                   ? handler->section(handler->context, name)
                   : HB_FAIL(HB_BAD_INPUT, "a section is a name in brackets, on a line of its own");
    }
    char *value = line, *key = hb_trim(strsep(&value, "=:"));
    for (char *letter = key; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    return value ? handler->pair(handler->context, key, hb_trim(value))
                 : HB_FAIL(HB_BAD_INPUT, "expected [section] or key = value");
}

hb_status hb_ini_parse(char *text, const hb_ini_handler *handler, int *line) {
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (*line = 0; *text;) {
        char *start = text, *end = text + strcspn(text, "\r\n");
        text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        ++*line;
        HB_TRY(parse_line(hb_trim(start), handler));
    }
    return HB_OK;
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
