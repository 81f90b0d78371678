/* The table of settings, and how the text of each is read. */
#include "core/number.h"
#include "harness/contenders/choice.h"
#include "harness/plan/experiment.h"

#include <inttypes.h>
#include <string.h>

typedef hb_status value_reader(const char *text, json_t **value);

static hb_status read_text(const char *text, json_t **value) {
    *value = json_string(text);
    return *value ? HB_OK : HB_FAIL(HB_BAD_INPUT, "'%s' is not UTF-8", text);
}

static hb_status read_between(const char *text, int64_t least, int64_t most, json_t **value) {
    int64_t count;
    HB_TRY(hb_parse_count(text, &count));
    if (count < least || count > most) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' must be at %s %" PRId64, text, count < least ? "least" : "most",
                       count < least ? least : most);
    }
    *value = json_integer(count);
    return HB_OK;
}

static hb_status read_seed(const char *text, json_t **value) {
    return read_between(text, 0, INT64_MAX, value);
}

static hb_status read_extent(const char *text, json_t **value) {
    return read_between(text, 1, INT64_MAX, value);
}

static hb_status read_workers(const char *text, json_t **value) {
    return read_between(text, 1, 4096, value);
}

static hb_status read_reps(const char *text, json_t **value) {
    return read_between(text, 1, 100000, value);
}

static hb_status read_bytes(const char *text, json_t **value) {
    int64_t bytes;
    HB_TRY(hb_parse_size(text, &bytes));
    *value = bytes ? json_integer(bytes) : NULL;
    return bytes ? HB_OK : HB_FAIL(HB_BAD_INPUT, "'%s' must be above 0", text);
}

static hb_status read_positive(const char *text, json_t **value) {
    double real;
    HB_TRY(hb_parse_real(text, &real));
    *value = real > 0 ? json_real(real) : NULL;
    return real > 0 ? HB_OK : HB_FAIL(HB_BAD_INPUT, "'%s' must be above 0", text);
}

static hb_status read_algorithm(const char *text, json_t **value) {
    const hb_algorithm *algorithm;
    HB_TRY(hb_algorithm_find(text, &algorithm));
    return read_text(text, value);
}

static hb_status read_tolerance(const char *text, json_t **value) {
    char *end;
    const double number = strtod(text, &end), share = *end == '%' ? number / 100 : number;
    if (end == text || end[*end == '%'] || !(share >= 0 && share < 1)) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is not an error from 0 to below 1, such as 0.01 or 1%%", text);
    }
    *value = json_real(share);
    return HB_OK;
}

static hb_status read_device(const char *text, json_t **value) {
    if (strcmp(text, "all") == 0 || strcmp(text, "sim") == 0) {
        return read_text(text, value);
    }
    return read_between(text, 0, 4096, value) == HB_OK
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "'%s' is not a GPU's number, all or sim", text);
}

typedef enum { SINGLE, REPEATED, COMMA_LIST, PARAMETER, CONTENDER } shape;

typedef struct {
    const char *name, *argument;
    shape shape;
    value_reader *read;
    const char *help;
} setting;

static const setting settings[] = {
    {"algo", "A,...", COMMA_LIST, read_algorithm, "Algorithms"},
    {"variant", "V,...", COMMA_LIST, read_text, "Variants, contenders, or all"},
    {"contender", "NAME=COMMAND", CONTENDER, NULL, "An outside program, as one more variant; repeatable"},
    {"tolerance", "ERROR", SINGLE, read_tolerance, "The most error that a contender may have (0.01)"},
    {"param", "NAME=VALUE,...", PARAMETER, read_text, "An algorithm's parameter; repeatable"},
    {"data", "D", REPEATED, read_text, "A file, a catalogue name or a generator"},
    {"rows", "N,...", COMMA_LIST, read_extent, "Nested seeded samples of the rows, such as 50k or 1e6"},
    {"cols", "N,...", COMMA_LIST, read_extent, "A generator's columns"},
    {"seed", "N", SINGLE, read_seed, "Seeds the sample and the algorithm (1)"},
    {"threads", "N,...", COMMA_LIST, read_workers, "Threads per rank (the cores, shared among the ranks)"},
    {"ranks", "N,...", COMMA_LIST, read_workers, "MPI ranks (the GPUs, else the cores)"},
    {"launcher", "COMMAND", SINGLE, read_text, "Starts MPI ranks, as in 'srun -n {ranks} -c {threads}'"},
    {"device", "N,...|all|sim", COMMA_LIST, read_device, "GPUs, a case for each; sim in fit only"},
    {"device-memory", "SIZE", SINGLE, read_bytes, "The most memory to use on a device, such as 1.5G"},
    {"opencl-platform", "N|NAME", SINGLE, read_text, "The OpenCL platform, by number or part of its name"},
    {"opencl-device", "N|NAME", SINGLE, read_text,
     "The OpenCL device, likewise (an accelerator, else a GPU)"},
    {"opencl-binary", "FILE", SINGLE, read_text, "Precompiled OpenCL kernels"},
    {"cpu-watts", "W", SINGLE, read_positive, "Estimate the CPU's energy from this power"},
    {"power-sensor", "NAME", SINGLE, read_text, "A hwmon sensor to meter as well"},
    {"reps", "N", SINGLE, read_reps, "Take exactly this many samples, after a warm-up"},
    {"sampling-time", "SECONDS", SINGLE, read_positive, "Stop sampling a case after this long (5)"},
    {"warm-up-limit", "SECONDS", SINGLE, read_positive,
     "On the CPU, keep a first run that lasts longer as a sample"},
    {"timeout", "SECONDS", SINGLE, read_positive, "End a case after this long (3600 in run)"},
};

/* Stands for each of the data options, which all commands share. */
static const setting data_setting = {.shape = SINGLE, .read = read_text};

hb_status hb_experiment_options(hb_arena *arena, const struct argp_option *own,
                                const struct argp_option **all) {
    size_t own_count = 0;
    while (own[own_count].name) {
        own_count++;
    }
    struct argp_option *options;
    HB_TRY(HB_NEW(arena, options, (int64_t)(HB_COUNT(settings) + own_count + 1)));
    for (int i = 0; i < (int)HB_COUNT(settings); i++) {
        options[i] = (struct argp_option){.name = settings[i].name,
                                          .key = HB_FIRST_KEY + i,
                                          .arg = settings[i].argument,
                                          .doc = settings[i].help};
    }
    memcpy(options + HB_COUNT(settings), own, own_count * sizeof *own);
    *all = options;
    return HB_OK;
}

/* The object's field, after setting it to `empty` if it had none. Takes `empty` over. */
static json_t *field_or(json_t *object, const char *name, json_t *empty) {
    if (json_object_get(object, name)) {
        json_decref(empty);
    } else {
        json_object_set_new(object, name, empty);
    }
    return json_object_get(object, name);
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end && strchr(" \t", text[end - 1]); end--) {
        text[end - 1] = '\0';
    }
    return text;
}

static hb_status read_value(const setting *entry, const char *text, json_t **value) {
    return *text ? entry->read(text, value) : HB_FAIL(HB_BAD_INPUT, "a value is missing");
}

static hb_status add_items(const setting *entry, char *text, json_t *list) {
    while (text) {
        json_t *value;
        HB_TRY(read_value(entry, trim(strsep(&text, ",")), &value));
        HB_TRY(hb_json_append(list, value));
    }
    return HB_OK;
}

static hb_status store(json_t *experiment, const char *name, const setting *entry, const char *text) {
    if (entry->shape == CONTENDER) {
        return hb_contender_add(experiment, text);
    }
    if (entry->shape == SINGLE || entry->shape == REPEATED) {
        json_t *value;
        HB_TRY(read_value(entry, text, &value));
        return entry->shape == SINGLE ? hb_json_set(experiment, name, value)
                                      : hb_json_append(field_or(experiment, name, json_array()), value);
    }
    HB_SCOPED_ARENA(scratch);
    char *rest;
    HB_TRY(hb_arena_printf(&scratch, &rest, "%s", text));
    if (entry->shape == PARAMETER) {
        experiment = field_or(experiment, name, json_object());
        name = trim(strsep(&rest, "="));
        if (!rest || !*name) {
            return HB_FAIL(HB_BAD_INPUT, "'%s' is not NAME=VALUE", text);
        }
    }
    json_t *list = field_or(experiment, name, json_array());
    return list ? add_items(entry, rest, list) : HB_FAIL(HB_BAD_INPUT, "'%s' is not UTF-8", text);
}

static hb_status take(json_t *experiment, const char *prefix, const char *name, const setting *entry,
                      const char *text) {
    const hb_status status = store(experiment, name, entry, text);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s%s: %s", prefix, name, hb_error());
}

hb_status hb_experiment_take(json_t *experiment, int key, const char *text) {
    const setting *entry = &settings[key - HB_FIRST_KEY];
    return take(experiment, "--", entry->name, entry, text);
}

hb_status hb_experiment_take_data(json_t *experiment, hb_data_options *options) {
    for (const struct argp_option *option = hb_data_option_list; option->name; option++) {
        const char *text = *hb_data_option(options, option->name);
        if (text) {
            HB_TRY(take(experiment, "--", option->name, &data_setting, text));
        }
    }
    return HB_OK;
}

hb_status hb_experiment_set(json_t *experiment, const char *name, const char *text) {
    const setting *entry = hb_data_option(&(hb_data_options){0}, name) ? &data_setting : NULL;
    for (size_t i = 0; i < HB_COUNT(settings); i++) {
        entry = strcmp(settings[i].name, name) == 0 ? &settings[i] : entry;
    }
    if (!entry) {
        return HB_FAIL(HB_BAD_INPUT, "unknown key '%s'", name);
    }
    if (entry->shape == SINGLE && json_object_get(experiment, name)) {
        return HB_FAIL(HB_BAD_INPUT, "%s is given twice", name);
    }
    return take(experiment, "", name, entry, text);
}
