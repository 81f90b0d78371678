#include "harness/plan/suite.h"

#include "harness/contenders/choice.h"
#include "harness/plan/experiment.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_SUITE_BYTES = 1 << 20 };

typedef struct {
    hb_arena *arena;
    const hb_dialect *dialect;
    const char *folder; /* the file's, with its last slash; NULL for a built-in suite */
    char *rest;         /* the text that is still to be read */
    char *line;
    int line_number;
    hb_status status; /* reading stops at the first failure */

    json_t *suite, *experiments;
    json_t *defaults; /* the keys above the first section */
    json_t *current;  /* `defaults`, or the last section */
    bool foreign;     /* the last section is the dialect's own */
    json_t *params;   /* [{line, section, param}], to check once each section's algorithms are known */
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

static hb_status begin_section(reader *in) {
    char *after = in->line + 1;
    const char *name = strip(strsep(&after, "]"));
    if (!after || !*name || !strchr(";#", *strip(after))) {
        return HB_FAIL(HB_BAD_INPUT, "a section is a name in brackets, on a line of its own");
    }
    if (in->dialect->section) {
        HB_TRY(in->dialect->section(in->dialect->context, in->line_number, &name));
    }
    in->foreign = !name;
    if (in->foreign) {
        return HB_OK;
    }
    for (size_t i = 0; i < json_array_size(in->experiments); i++) {
        if (hb_json_is(json_array_get(in->experiments, i), "experiment", name)) {
            return HB_FAIL(HB_BAD_INPUT, "there is already a section [%s]", name);
        }
    }
    in->current = json_pack("{so}", "experiment", hb_json_string(name));
    return hb_json_append(in->experiments, in->current);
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
    in->line_number++;
    const bool section = *in->line == '[';
    if (section) {
        in->status = begin_section(in);
    }
    snprintf(buffer, (size_t)size, "%.*s\n", section ? 0 : size - 3, in->line);
    return buffer;
}

/* A file beside the suite is found from any working folder. */
static hb_status locate(const reader *in, const char *key, char **value) {
    static const char *const file_keys[] = {"data", "labels", "test", "test-labels", "opencl-binary"};
    for (size_t i = 0; in->folder && **value != '/' && i < HB_COUNT(file_keys); i++) {
        if (strcmp(key, file_keys[i]) == 0) {
            char *path;
            struct stat file;
            HB_TRY(hb_arena_printf(in->arena, &path, "%s%s", in->folder, *value));
            *value = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? path : *value;
        }
    }
    return HB_OK;
}

static hb_status note_param(reader *in, const char *value) {
    json_t *note = json_pack("{si sI}", "line", in->line_number, "section",
                             (json_int_t)json_array_size(in->experiments) - 1);
    HB_TRY(hb_json_append(in->params, note));
    return hb_experiment_set(note, "param", value);
}

/* A contender must be declared above the line that names it. */
static hb_status check_variants(reader *in) {
    json_t *scope;
    HB_TRY(hb_json_own(in->arena, json_pack("[OO]", in->defaults, in->current), &scope));
    return hb_check_variant_names(in->current, scope) == HB_OK
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "variant: %s", hb_error());
}

static hb_status take_pair(reader *in, const char *written_key) {
    char *small;
    HB_TRY(hb_arena_printf(in->arena, &small, "%s", written_key));
    for (char *letter = small; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    char *value = strip(in->line + strcspn(in->line, "=:") + 1);
    const char *key = small;
    if (in->dialect->pair) {
        HB_TRY(in->dialect->pair(in->dialect->context, &key, value));
    }
    if (!key || in->foreign) {
        return HB_OK;
    }
    if (strcmp(key, "summary") == 0 && in->current == in->defaults) {
        return hb_json_set(in->suite, "summary", hb_json_string(value));
    }
    HB_TRY(locate(in, key, &value));
    HB_TRY(hb_experiment_set(in->current, key, value));
    HB_TRY(strcmp(key, "variant") == 0 ? check_variants(in) : HB_OK);
    return strcmp(key, "param") == 0 ? note_param(in, value) : HB_OK;
}

static int handle_pair(void *user, const char *section, const char *key, const char *cut_value) {
    (void)section;
    (void)cut_value;
    reader *in = user;
    in->status = take_pair(in, key);
    return in->status == HB_OK;
}

static hb_status apply_defaults(reader *in) {
    if (!json_array_size(in->experiments)) {
        in->line_number = (int)hb_max(in->line_number, 1);
        return HB_FAIL(HB_BAD_INPUT, "a %s needs a [section] for each experiment, and has none",
                       in->dialect->noun);
    }
    for (size_t i = 0; i < json_array_size(in->experiments); i++) {
        json_t *experiment;
        HB_TRY(hb_json_own(in->arena, json_deep_copy(in->defaults), &experiment));
        HB_TRY(hb_experiment_overlay(experiment, json_array_get(in->experiments, i)));
        json_array_set(in->experiments, i, experiment);
    }
    return HB_OK;
}

static hb_status check_params(reader *in) {
    for (size_t i = 0; i < json_array_size(in->params); i++) {
        const json_t *note = json_array_get(in->params, i);
        const int64_t section = hb_json_integer(note, "section");
        json_t *scope = in->experiments;
        if (section >= 0) {
            HB_TRY(hb_json_own(in->arena, json_pack("[O]", json_array_get(scope, (size_t)section)), &scope));
        }
        in->line_number = (int)hb_json_integer(note, "line");
        HB_TRY(hb_experiment_check_params(scope, json_object_get(note, "param")));
    }
    return HB_OK;
}

static hb_status parse(reader *in) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    in->rest += strncmp(in->rest, byte_order_mark, 3) == 0 ? 3 : 0;
    const int bad_line = ini_parse_stream(next_line, in, handle_pair, in);
    if (bad_line && (in->status == HB_OK || bad_line < in->line_number)) {
        in->line_number = bad_line;
        return HB_FAIL(HB_BAD_INPUT, "expected [section] or key = value");
    }
    HB_TRY(in->status);
    HB_TRY(apply_defaults(in));
    return check_params(in);
}

static hb_status read_file(hb_arena *arena, const char *noun, const char *path, char **text) {
    HB_TRY(HB_NEW(arena, *text, MOST_SUITE_BYTES + 2));
    FILE *file = fopen(path, "r");
    if (!file) {
        return HB_FAIL(HB_BAD_INPUT, "%s is no built-in %s, and as a file: %s", path, noun, strerror(errno));
    }
    const size_t size = fread(*text, 1, MOST_SUITE_BYTES + 1, file);
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error || size > MOST_SUITE_BYTES) {
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", path,
                       error ? strerror(error) : "such a file is at most 1 MiB");
    }
    return strlen(*text) == size ? HB_OK
                                 : HB_FAIL(HB_BAD_INPUT, "%s is UTF-16 or binary; save it as UTF-8", path);
}

hb_status hb_suite_read(hb_arena *arena, const char *name, json_t **suite) {
    return hb_suite_read_as(arena, &(hb_dialect){.noun = "suite", .built_in = hb_suites}, name, suite);
}

hb_status hb_suite_read_as(hb_arena *arena, const hb_dialect *dialect, const char *name, json_t **suite) {
    reader in = {.arena = arena, .dialect = dialect};
    char *file_name, *folder;
    HB_TRY(hb_arena_printf(arena, &file_name, "%s.ini", name));
    const hb_embedded *built_in = hb_embedded_find(dialect->built_in, file_name);
    if (built_in) {
        HB_TRY(hb_arena_printf(arena, &in.rest, "%s", built_in->text));
    } else {
        HB_TRY(read_file(arena, dialect->noun, name, &in.rest));
        HB_TRY(hb_arena_printf(arena, &folder, "%.*s", (int)(basename(name) - name), name));
        in.folder = folder;
    }
    HB_TRY(hb_json_own(
        arena, json_pack("{so sn s[]}", "name", hb_json_string(name), "summary", "experiments"), suite));
    HB_TRY(hb_json_own(arena, json_object(), &in.defaults));
    HB_TRY(hb_json_own(arena, json_array(), &in.params));
    in.suite = *suite;
    in.experiments = json_object_get(*suite, "experiments");
    in.current = in.defaults;
    const hb_status status = parse(&in);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s:%d: %s", name, in.line_number, hb_error());
}
