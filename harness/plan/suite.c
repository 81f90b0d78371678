#include "harness/plan/suite.h"

#include "core/ini.h"
#include "harness/contenders/choice.h"
#include "harness/plan/experiment.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    hb_arena *arena;
    const hb_dialect *dialect;
    const char *folder; /* the file's, with its last slash; NULL for a built-in suite */
    int line_number;

    json_t *suite, *experiments;
    json_t *defaults; /* the keys above the first section */
    json_t *current;  /* `defaults`, or the last section */
    bool foreign;     /* the last section is the dialect's own */
    json_t *params;   /* [{line, section, param}], to check once each section's algorithms are known */
} reader;

static hb_status begin_section(void *context, const char *name) {
    reader *in = context;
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

static hb_status take_pair(void *context, const char *key, char *value) {
    reader *in = context;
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

static hb_status parse(reader *in, char *text) {
    HB_TRY(hb_ini_parse(text, &(hb_ini_handler){in, begin_section, take_pair}, &in->line_number));
    HB_TRY(apply_defaults(in));
    return check_params(in);
}

static hb_status read_file(hb_arena *arena, const char *noun, const char *path, char **text) {
    const hb_status status = hb_ini_load(arena, path, text);
    return status == HB_UNAVAILABLE
               ? HB_FAIL(HB_BAD_INPUT, "%s is no built-in %s, and as a file: %s", path, noun, hb_error())
               : status;
}

hb_status hb_suite_read(hb_arena *arena, const char *name, json_t **suite) {
    return hb_suite_read_as(arena, &(hb_dialect){.noun = "suite", .built_in = hb_suites}, name, suite);
}

hb_status hb_suite_read_as(hb_arena *arena, const hb_dialect *dialect, const char *name, json_t **suite) {
    reader in = {.arena = arena, .dialect = dialect};
    char *file_name, *folder, *text;
    HB_TRY(hb_arena_printf(arena, &file_name, "%s.ini", name));
    const hb_embedded *built_in = hb_embedded_find(dialect->built_in, file_name);
    if (built_in) {
        HB_TRY(hb_arena_printf(arena, &text, "%s", built_in->text));
    } else {
        HB_TRY(read_file(arena, dialect->noun, name, &text));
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
    const hb_status status = parse(&in, text);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s:%d: %s", name, in.line_number, hb_error());
}
