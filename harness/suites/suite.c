#include "harness/suites/suite.h"

#include "core/ini.h"
#include "harness/suites/experiment.h"

#include <sys/stat.h>

/* A `param` line, to check once its section's algorithms are known. */
typedef struct {
    int line;
    size_t sections; /* how many had begun */
    hb_values param;
} param_line;

typedef struct {
    hb_arena *arena;
    const hb_dialect *dialect;
    hb_suite *suite;
    int line;
    hb_experiment defaults; /* the keys above the first section */
    hb_experiment *current; /* `defaults`, or the last section; NULL in a section of the dialect's own */
    HB_LIST(param_line) params;
} reader;

static hb_status begin_section(void *context, const char *name) {
    reader *in = context;
    HB_TRY(in->dialect->section(in->dialect->context, in->line, &name));
    in->current = name ? HB_MAKE(in->arena, hb_experiment, .name = name) : NULL;
    HB_EACH (earlier, in->suite->experiments) {
        if (hb_same(earlier->name, name)) {
            return HB_FAIL(HB_BAD_INPUT, "there is already a section [%s]", name);
        }
    }
    if (name) {
        HB_ADD(in->arena, in->suite->experiments, in->current);
    }
    return HB_OK;
}

/* A file beside the suite is found from any working folder. */
static const char *located(const reader *in, hb_setting setting, const char *value) {
    const uint64_t files = HB_ONLY(HB_SET_DATA) | HB_ONLY(HB_SET_LABELS) | HB_ONLY(HB_SET_TEST) |
                           HB_ONLY(HB_SET_TEST_LABELS) | HB_ONLY(HB_SET_CENTRES) |
                           HB_ONLY(HB_SET_OPENCL_BINARY);
    if (!in->defaults.folder || *value == '/' || !(files & HB_ONLY(setting))) {
        return value;
    }
    const char *path = hb_format(in->arena, "%s%s", in->defaults.folder, value);
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) ? path : value;
}

static hb_status check_line(reader *in, hb_setting setting, const char *value) {
    if (setting == HB_SET_PARAM) {
        param_line noted = {in->line, in->suite->experiments.count, {0}};
        HB_TRY(hb_key_set(in->arena, &hb_settings[setting], value, &noted.param));
        HB_ADD(in->arena, in->params, noted);
    }
    /* A contender or a program must be declared above the line that names it. */
    const hb_experiments scope = {(hb_experiment *[]){&in->defaults, in->current}, .count = 2};
    const hb_status status = setting == HB_SET_VARIANT     ? hb_experiments_check_variants(scope, in->current)
                             : setting == HB_SET_CONTENDER ? hb_experiment_check_contenders(in->current)
                                                           : HB_OK;
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s: %s", hb_settings[setting].name, hb_error());
}

static hb_status take_pair(void *context, const char *key, char *value) {
    reader *in = context;
    HB_TRY(in->dialect->pair(in->dialect->context, &key, value));
    if (!key || !in->current) {
        return HB_OK;
    }
    if (hb_same(key, "summary") && in->current == &in->defaults) {
        in->suite->summary = value;
        return HB_OK;
    }
    hb_setting setting;
    HB_TRY(hb_setting_find(key, &setting));
    HB_TRY(hb_experiment_set(in->arena, in->current, setting, located(in, setting, value)));
    const hb_values values = in->current->of[setting];
    const hb_value last = values.items[values.count - 1];
    if (hb_or(hb_value_text(last), last.name)) {
        const char *origin = hb_format(in->arena, "%s:%d", in->suite->name, in->line);
        hb_values_set(in->arena, &in->current->origins,
                      hb_text(hb_or(hb_value_text(last), last.name), origin));
    }
    return check_line(in, setting, value);
}

static hb_status parse(reader *in, char *text) {
    HB_TRY(hb_ini_parse(text, &(hb_ini_handler){in, begin_section, take_pair}, &in->line));
    const hb_experiments all = in->suite->experiments;
    if (!all.count) {
        in->line = (int)hb_max(in->line, 1);
        return HB_FAIL(HB_BAD_INPUT, "a %s needs a [section] for each experiment, and has none",
                       in->dialect->noun);
    }
    for (size_t i = 0; i < all.count; i++) {
        all.items[i] = hb_experiment_overlay(in->arena, &in->defaults, all.items[i]);
    }
    HB_EACH (noted, in->params) {
        in->line = noted.line;
        HB_TRY(hb_experiments_check_params(
            noted.sections ? (hb_experiments){all.items + noted.sections - 1, .count = 1} : all,
            noted.param));
    }
    return HB_OK;
}

hb_status hb_suite_read_as(hb_arena *arena, const hb_dialect *dialect, const char *name, hb_suite *suite) {
    reader in = {.arena = arena, .dialect = dialect, .suite = suite, .current = &in.defaults};
    const hb_embedded *built_in = hb_embedded_find(dialect->built_in, hb_format(arena, "%s.ini", name));
    char *text = built_in ? hb_copy_text(arena, built_in->text) : NULL;
    *suite = (hb_suite){.name = name};
    if (!built_in) {
        const hb_status status = hb_ini_load(arena, name, &text);
        HB_TRY(status == HB_UNAVAILABLE ? HB_FAIL(HB_BAD_INPUT, "%s is no built-in %s, and as a file: %s",
                                                  name, dialect->noun, hb_error())
                                        : status);
        in.defaults.folder = hb_format(arena, "%.*s", (int)(basename(name) - name), name);
    }
    const hb_status status = parse(&in, text);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s:%d: %s", name, in.line, hb_error());
}

/* A paper's file is a suite too, less its claims, its figures, and what it says of the paper. */
static hb_status skip_paper_section(void *context, int line, const char **name) {
    (void)context, (void)line;
    *name = hb_after(*name, "claim ") || hb_after(*name, "figure ") ? NULL : *name;
    return HB_OK;
}

static hb_status skip_paper_key(void *context, const char **key, const char *value) {
    (void)context, (void)value;
    *key = hb_position((const char *const[]){"title", "citation", "note", "differs", NULL}, *key) >= 0 ? NULL
                                                                                                       : *key;
    return HB_OK;
}

hb_status hb_suite_read(hb_arena *arena, const char *name, hb_suite *suite) {
    return hb_suite_read_as(
        arena, &(hb_dialect){"suite", hb_suite_files, NULL, skip_paper_section, skip_paper_key}, name, suite);
}

const char *hb_file_stem(hb_arena *arena, const char *path) {
    return hb_format(arena, "%.*s", (int)strcspn(basename(path), "."), basename(path));
}
