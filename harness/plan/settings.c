/* The table of settings, and how the text of each is read. */
#include "core/number.h"
#include "datasets/transforms/normalize.h"
#include "harness/plan/experiment.h"
#include "harness/plan/values.h"

#include <string.h>

static hb_status read_seed(const char *text, json_t **value) {
    return hb_read_between(text, 0, INT64_MAX, value);
}

static hb_status read_extent(const char *text, json_t **value) {
    return hb_read_between(text, 1, INT64_MAX, value);
}

static hb_status read_workers(const char *text, json_t **value) {
    return hb_read_between(text, 1, 4096, value);
}

static hb_status read_reps(const char *text, json_t **value) {
    return hb_read_between(text, 1, 100000, value);
}

static hb_status read_bytes(const char *text, json_t **value) {
    int64_t bytes;
    HB_TRY(hb_parse_size(text, &bytes));
    *value = bytes ? json_integer(bytes) : NULL;
    return bytes ? HB_OK : HB_FAIL(HB_BAD_INPUT, "'%s' must be above 0", text);
}

static hb_status read_algorithm(const char *text, json_t **value) {
    const hb_algorithm *algorithm;
    HB_TRY(hb_algorithm_find(text, &algorithm));
    return hb_read_text(text, value);
}

static hb_status read_normalization(const char *text, json_t **value) {
    hb_normalization normalization;
    HB_TRY(hb_normalization_find(text, &normalization));
    return hb_read_text(text, value);
}

static hb_status read_tolerance(const char *text, json_t **value) {
    const double share = hb_share_of(text);
    if (!(share >= 0 && share < 1)) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is not an error from 0 to below 1, such as 0.01 or 1%%", text);
    }
    *value = json_real(share);
    return HB_OK;
}

static hb_status read_device(const char *text, json_t **value) {
    if (strcmp(text, "all") == 0 || strcmp(text, "sim") == 0) {
        return hb_read_text(text, value);
    }
    return hb_read_between(text, 0, 4096, value) == HB_OK
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "'%s' is not a GPU's number, all or sim", text);
}

static const hb_setting settings[] = {
    {"algo", "A,...", HB_COMMA_LIST, read_algorithm, "Algorithms"},
    {"variant", "V,...", HB_COMMA_LIST, hb_read_text, "Variants, contenders, or all"},
    {"contender", "NAME=COMMAND", HB_CONTENDER, NULL, "An outside program, as one more variant; repeatable"},
    {"tolerance", "ERROR", HB_SINGLE, read_tolerance, "The most error that a contender may have (0.01)"},
    {"param", "NAME=VALUE,...", HB_PARAMETER, hb_read_text, "An algorithm's parameter; repeatable"},
    {"data", "D", HB_REPEATED, hb_read_text, "A file, a catalogue name or a generator"},
    {"rows", "N,...", HB_COMMA_LIST, read_extent, "Nested seeded samples of the rows, such as 50k or 1e6"},
    {"cols", "N,...", HB_COMMA_LIST, read_extent, "A generator's columns"},
    {"normalize", HB_NORMALIZE_CHOICES, HB_SINGLE, read_normalization, HB_NORMALIZE_HELP},
    {"seed", "N", HB_SINGLE, read_seed, "Seeds the sample and the algorithm (1)"},
    {"threads", "N,...", HB_COMMA_LIST, read_workers, "Threads per rank (the cores, shared among the ranks)"},
    {"ranks", "N,...", HB_COMMA_LIST, read_workers, "MPI ranks (the GPUs, else the cores)"},
    {"launcher", "COMMAND", HB_SINGLE, hb_read_text,
     "Starts MPI ranks, as in 'srun -n {ranks} -c {threads}'"},
    {"device", "N,...|all|sim", HB_COMMA_LIST, read_device, "GPUs, a case for each; sim in fit only"},
    {"device-memory", "SIZE", HB_SINGLE, read_bytes, "The most memory to use on a device, such as 1.5G"},
    {"opencl-platform", "N|NAME", HB_SINGLE, hb_read_text,
     "The OpenCL platform, by number or part of its name"},
    {"opencl-device", "N|NAME", HB_SINGLE, hb_read_text,
     "The OpenCL device, likewise or by kind (an accelerator, else a GPU)"},
    {"opencl-binary", "FILE", HB_SINGLE, hb_read_text, "Precompiled OpenCL kernels"},
    {"cpu-watts", "W", HB_SINGLE, hb_read_positive, "Estimate the CPU's energy from this power"},
    {"power-sensor", "NAME", HB_SINGLE, hb_read_text, "A hwmon sensor to meter, in place of the node's"},
    {"reps", "N", HB_SINGLE, read_reps, "Take exactly this many samples, after a warm-up"},
    {"sampling-time", "SECONDS", HB_SINGLE, hb_read_positive, "Stop sampling a case after this long (5)"},
    {"warm-up-limit", "SECONDS", HB_SINGLE, hb_read_positive,
     "On the CPU, keep a first run that lasts longer as a sample"},
    {"timeout", "SECONDS", HB_SINGLE, hb_read_positive, "End a case after this long (3600 in run)"},
};

/* Stands for each of the data options, which all commands share. */
static const hb_setting data_setting = {.shape = HB_SINGLE, .read = hb_read_text};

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

hb_status hb_experiment_take(json_t *experiment, int key, const char *text) {
    const hb_setting *entry = &settings[key - HB_FIRST_KEY];
    return hb_setting_take(experiment, "--", entry->name, entry, text);
}

hb_status hb_experiment_take_data(json_t *experiment, hb_data_options *options) {
    for (const struct argp_option *option = hb_data_option_list; option->name; option++) {
        const char *text = *hb_data_option(options, option->name);
        if (text) {
            HB_TRY(hb_setting_take(experiment, "--", option->name, &data_setting, text));
        }
    }
    return HB_OK;
}

hb_status hb_experiment_set(json_t *experiment, const char *name, const char *text) {
    const hb_setting *entry = hb_data_option(&(hb_data_options){0}, name) ? &data_setting : NULL;
    for (size_t i = 0; i < HB_COUNT(settings); i++) {
        entry = strcmp(settings[i].name, name) == 0 ? &settings[i] : entry;
    }
    return hb_setting_set(experiment, name, entry, text);
}

static hb_status restore_values(json_t *experiment, const char *name, const char *parameter, json_t *values) {
    for (size_t i = 0; i < (json_is_array(values) ? json_array_size(values) : 1); i++) {
        HB_SCOPED_ARENA(scratch);
        const json_t *value = json_is_array(values) ? json_array_get(values, i) : values;
        char *dumped = NULL, *text;
        HB_TRY(json_is_string(value) ? HB_OK : hb_json_dump(&scratch, value, &dumped));
        HB_TRY(hb_arena_printf(&scratch, &text, "%s%s%s", parameter, *parameter ? "=" : "",
                               dumped ? dumped : json_string_value(value)));
        HB_TRY(hb_experiment_set(experiment, name, text));
    }
    return HB_OK;
}

hb_status hb_experiment_restore(json_t *experiment, json_t *stored) {
    const char *name, *parameter;
    json_t *values, *own;
    json_object_foreach(stored, name, values) {
        HB_TRY(json_is_object(values) ? HB_OK : restore_values(experiment, name, "", values));
        json_object_foreach(values, parameter, own) {
            HB_TRY(restore_values(experiment, name, parameter, own));
        }
    }
    return HB_OK;
}
