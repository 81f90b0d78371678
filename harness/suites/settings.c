#include "harness/suites/settings.h"

#include "algos/algorithm.h"
#include "core/number.h"
#include "core/pattern.h"
#include "core/system/words.h"
#include "datasets/transforms/normalize.h"
#include "results/json.h"
#include "results/model/case.h"

/* Defines a reader of whole numbers in a range. */
#define COUNT_READER(name, least, most)                                                                      \
    static hb_status name(hb_arena *arena, const char *text, hb_value *value) {                              \
        (void)arena;                                                                                         \
        return hb_read_between(text, least, most, value);                                                    \
    }

COUNT_READER(read_seed, 0, INT64_MAX)
COUNT_READER(read_extent, 1, INT64_MAX)
COUNT_READER(read_workers, 1, 4096)
COUNT_READER(read_reps, 1, 100000)

static hb_status read_bytes(hb_arena *arena, const char *text, hb_value *value) {
    (void)arena;
    *value = hb_integer(NULL, 0);
    HB_TRY(hb_parse_size(text, &value->integer));
    return value->integer ? HB_OK : HB_FAIL(HB_BAD_INPUT, "'%s' must be above 0", text);
}

static hb_status read_algorithm(hb_arena *arena, const char *text, hb_value *value) {
    const hb_algorithm *algorithm;
    HB_TRY(hb_algorithm_find(text, &algorithm));
    return hb_read_text(arena, text, value);
}

static hb_status read_normalization(hb_arena *arena, const char *text, hb_value *value) {
    hb_normalization normalization;
    HB_TRY(hb_normalization_find(text, &normalization));
    return hb_read_text(arena, text, value);
}

static hb_status read_tolerance(hb_arena *arena, const char *text, hb_value *value) {
    (void)arena;
    const double share = hb_share_of(text);
    *value = hb_real(NULL, share);
    return share >= 0 && share < 1
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "'%s' is not an error from 0 to below 1, such as 0.01 or 1%%", text);
}

static hb_status read_device(hb_arena *arena, const char *text, hb_value *value) {
    if (hb_same(text, "all") || hb_same(text, "sim")) {
        return hb_read_text(arena, text, value);
    }
    return hb_read_between(text, 0, 4096, value) == HB_OK
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "'%s' is not a GPU's number, all or sim", text);
}

static hb_status read_command(hb_arena *arena, const char *text, hb_value *value) {
    hb_texts words;
    HB_TRY(hb_split_words(arena, text, &words));
    return hb_read_text(arena, text, value);
}

static hb_status read_pattern(hb_arena *arena, const char *text, hb_value *value) {
    hb_pattern *pattern;
    HB_TRY(hb_pattern_compile(arena, text, &pattern));
    return hb_read_text(arena, text, value);
}

static hb_status read_number_pattern(hb_arena *arena, const char *text, hb_value *value) {
    hb_pattern *pattern;
    HB_TRY(hb_pattern_compile(arena, text, &pattern));
    return hb_pattern_groups(pattern) == 1
               ? hb_read_text(arena, text, value)
               : HB_FAIL(HB_BAD_INPUT, "'%s' needs one group in brackets, around the number", text);
}

static hb_status read_format(hb_arena *arena, const char *text, hb_value *value) {
    static const char *const formats[] = {"gbench", "nvbench", "hetbench", NULL};
    return hb_read_choice(arena, text, formats, value);
}

static hb_status read_time_unit(hb_arena *arena, const char *text, hb_value *value) {
    return hb_read_choice(arena, text, hb_time_units, value);
}

hb_metric_setting hb_metric_parts(hb_arena *arena, const char *text) {
    char *rest = NULL;
    const char *name = strtok_r(hb_copy_text(arena, text), " \t", &rest),
               *unit = strtok_r(NULL, " \t", &rest);
    return (hb_metric_setting){name, unit, unit ? hb_trim(rest) : ""};
}

static hb_status read_metric(hb_arena *arena, const char *text, hb_value *value) {
    const hb_metric_setting metric = hb_metric_parts(arena, text);
    if (!*metric.pattern) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is not NAME UNIT REGEX", text);
    }
    if (hb_position(hb_own_metrics, metric.name) >= 0) {
        return HB_FAIL(HB_BAD_INPUT, "hetbench measures a metric named %s itself", metric.name);
    }
    HB_TRY(read_number_pattern(arena, metric.pattern, value));
    return hb_read_text(arena, text, value);
}

/* clang-format off */
const hb_key hb_settings[HB_SETTINGS] = {
    [HB_SET_ALGO] = {"algo", "A,...", HB_COMMA_LIST, read_algorithm, "Algorithms"},
    [HB_SET_VARIANT] = {"variant", "V,...", HB_COMMA_LIST, hb_read_text, "Variants, contenders, programs, or all"},
    [HB_SET_CONTENDER] = {"contender", "NAME=COMMAND", HB_COMMAND, read_command,
        "An external program that solves an algorithm's problem, as one more variant; repeatable"},
    [HB_SET_TOLERANCE] = {"tolerance", "ERROR", HB_SINGLE, read_tolerance,
        "The most error in the answer of a contender (0.01), a program (1e-6), or in verify (0)"},
    [HB_SET_PARAM] = {"param", "NAME=VALUE,...", HB_PARAMETER, hb_read_text, "A parameter; repeatable"},
    [HB_SET_DATA] = {"data", "D", HB_REPEATED, hb_read_text, "A file, a catalogue name or a generator"},
    [HB_SET_ROWS] = {"rows", "N,...", HB_COMMA_LIST, read_extent, "Nested seeded samples of the rows, such as 50k or 1e6"},
    [HB_SET_COLS] = {"cols", "N,...", HB_COMMA_LIST, read_extent, "A generator's columns"},
    [HB_SET_NORMALIZE] = {"normalize", HB_NORMALIZE_CHOICES, HB_SINGLE, read_normalization, HB_NORMALIZE_HELP},
    [HB_SET_SEED] = {"seed", "N", HB_SINGLE, read_seed, "Seeds the sample and the algorithm (1)"},
    [HB_SET_THREADS] = {"threads", "N,...", HB_COMMA_LIST, read_workers, "Threads per rank (the cores, shared among the ranks)"},
    [HB_SET_RANKS] = {"ranks", "N,...", HB_COMMA_LIST, read_workers, "MPI ranks (the GPUs, else the cores)"},
    [HB_SET_LAUNCHER] = {"launcher", "COMMAND", HB_SINGLE, read_command, "Starts MPI ranks, as in 'srun -n {ranks} -c {threads}'"},
    [HB_SET_DEVICE] = {"device", "N,...|all|sim", HB_COMMA_LIST, read_device, "GPUs, a case for each; sim in fit only"},
    [HB_SET_DEVICE_MEMORY] = {"device-memory", "SIZE", HB_SINGLE, read_bytes, "The most memory to use on a device, such as 1.5G"},
    [HB_SET_OPENCL_PLATFORM] = {"opencl-platform", "N|NAME", HB_SINGLE, hb_read_text, "The OpenCL platform, by number or part of its name"},
    [HB_SET_OPENCL_DEVICE] = {"opencl-device", "N|NAME", HB_SINGLE, hb_read_text,
        "The OpenCL device, likewise or by kind (an accelerator, else a GPU)"},
    [HB_SET_OPENCL_BINARY] = {"opencl-binary", "FILE", HB_SINGLE, hb_read_text, "Precompiled OpenCL kernels"},
    [HB_SET_CPU_WATTS] = {"cpu-watts", "W", HB_SINGLE, hb_read_positive, "Estimate the CPU's energy from this power"},
    [HB_SET_POWER_SENSOR] = {"power-sensor", "NAME", HB_SINGLE, hb_read_text, "A hwmon sensor to meter, in place of the node's"},
    [HB_SET_REPS] = {"reps", "N", HB_SINGLE, read_reps, "Take exactly this many samples, after a warm-up"},
    [HB_SET_SAMPLING_TIME] = {"sampling-time", "SECONDS", HB_SINGLE, hb_read_positive, "Stop sampling a case after this long (5)"},
    [HB_SET_WARM_UP_LIMIT] = {"warm-up-limit", "SECONDS", HB_SINGLE, hb_read_positive,
        "On the CPU, keep a first run that lasts longer as a sample"},
    [HB_SET_TIMEOUT] = {"timeout", "SECONDS", HB_SINGLE, hb_read_positive, "End a case after this long (3600 in run)"},

    [HB_SET_LABELS] = {"labels", "FILE", HB_SINGLE, hb_read_text, "The training rows' classes"},
    [HB_SET_TEST] = {"test", "D", HB_SINGLE, hb_read_text, "The rows to predict"},
    [HB_SET_TEST_LABELS] = {"test-labels", "FILE", HB_SINGLE, hb_read_text, "The test rows' classes"},
    [HB_SET_CENTRES] = {"centres", "FILE", HB_SINGLE, hb_read_text, "k-means' starting centres, a row for each"},
    [HB_SET_LABEL_COLUMN] = {"label-column", "NAME|none", HB_SINGLE, hb_read_text, "A table's column of classes, by its heading"},
    [HB_SET_LABEL_INDEX] = {"label-index", "N", HB_SINGLE, hb_read_text, "A table's column of classes, counted from 1"},
    [HB_SET_IGNORE_COLUMNS] = {"ignore-columns", "NAME,...", HB_SINGLE, hb_read_text, "A table's columns to leave out, by heading or number"},
    [HB_SET_HEADER] = {"header", "yes|no", HB_SINGLE, hb_read_text, "Whether a table's first row holds headings"},
    [HB_SET_DECIMAL] = {"decimal", "point|comma", HB_SINGLE, hb_read_text, "A table's decimal mark; the other mark groups thousands"},
    [HB_SET_ENCODING] = {"encoding", "NAME", HB_SINGLE, hb_read_text, "The encoding of text files (UTF-8), such as UTF-16 or Windows-1252"},

    [HB_SET_BUILD] = {"build", "COMMAND", HB_SINGLE, read_command, "Builds your code: run once in each checkout, untimed"},
    [HB_SET_COMMIT] = {"commit", "TEXT", HB_SINGLE, hb_read_text, "The commit to record for the measured code (git's HEAD)"},
    [HB_SET_PROGRAM] = {"program", "NAME=COMMAND", HB_COMMAND, read_command,
        "A program to measure; repeatable. The first is the baseline"},
    [HB_SET_NAME] = {"name", "TEXT", HB_SINGLE, hb_read_text, "The name of the programs' workload (its section's, else program)"},
    [HB_SET_TIME] = {"time", "REGEX", HB_SINGLE, read_number_pattern, "Finds a program's own time in its output (the process's wall time)"},
    [HB_SET_TIME_UNIT] = {"time-unit", "s|ms|us|ns", HB_SINGLE, read_time_unit, "The unit of that time (s)"},
    [HB_SET_METRIC] = {"metric", "'NAME UNIT REGEX'", HB_REPEATED, read_metric, "A further number in its output; repeatable"},
    [HB_SET_EXPECT] = {"expect", "REGEX", HB_REPEATED, read_pattern, "Output that must appear; repeatable"},
    [HB_SET_REJECT] = {"reject", "REGEX", HB_REPEATED, read_pattern, "Output that must not appear; repeatable"},
    [HB_SET_ANSWER] = {"answer", "REGEX", HB_SINGLE, read_pattern, "Finds the numbers that must agree with the first program's"},
    [HB_SET_ANSWER_FILE] = {"answer-file", "PATH", HB_SINGLE, hb_read_text, "A file that must agree with the first program's"},
    [HB_SET_CHECK] = {"check", "COMMAND", HB_SINGLE, read_command, "Run after each sample, untimed; it must succeed"},
    [HB_SET_GPU] = {"gpu", "NAME,...", HB_COMMA_LIST, hb_read_text, "The programs that use a GPU"},
    [HB_SET_FORMAT] = {"format", "gbench|nvbench|hetbench", HB_SINGLE, read_format,
        "The programs hold benchmarks of that library, and each becomes a case"},
};
/* clang-format on */

static hb_value first_of(const hb_experiment *experiment, hb_setting setting) {
    return hb_is_set(experiment, setting) ? experiment->of[setting].items[0] : hb_null(NULL);
}

const char *hb_setting_text(const hb_experiment *experiment, hb_setting setting) {
    return hb_value_text(first_of(experiment, setting));
}

double hb_setting_real(const hb_experiment *experiment, hb_setting setting) {
    return hb_value_number(first_of(experiment, setting));
}

int64_t hb_setting_integer(const hb_experiment *experiment, hb_setting setting, int64_t otherwise) {
    const hb_value value = first_of(experiment, setting);
    return value.kind == HB_VALUE_INTEGER ? value.integer : otherwise;
}

bool hb_setting_names(const hb_experiment *experiment, hb_setting setting, const char *text) {
    return hb_values_hold(experiment->of[setting], hb_text(NULL, text));
}

hb_status hb_setting_find(const char *name, hb_setting *setting) {
    for (*setting = 0; *setting < HB_SETTINGS; ++*setting) {
        if (hb_same(hb_settings[*setting].name, name)) {
            return HB_OK;
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "unknown key '%s'", name);
}

hb_status hb_experiment_set(hb_arena *arena, hb_experiment *experiment, hb_setting setting,
                            const char *text) {
    return hb_key_set(arena, &hb_settings[setting], text, &experiment->of[setting]);
}

hb_values hb_experiment_values(hb_arena *arena, const hb_experiment *experiment, uint64_t wanted) {
    hb_values values = {0};
    for (hb_setting setting = 0; setting < HB_SETTINGS; setting++) {
        if (wanted & HB_ONLY(setting) && hb_is_set(experiment, setting)) {
            HB_ADD(arena, values, hb_key_value(&hb_settings[setting], experiment->of[setting]));
        }
    }
    return values;
}

static hb_status restore(hb_arena *arena, hb_experiment *experiment, hb_setting setting, const char *name,
                         hb_value stored) {
    HB_EACH (value, stored.kind == HB_VALUE_ARRAY ? stored.members : HB_VALUES(arena, stored)) {
        const char *text = value.kind == HB_VALUE_TEXT ? value.text : hb_json_line(arena, value);
        HB_TRY(hb_experiment_set(arena, experiment, setting, hb_join(arena, name, "=", text)));
    }
    return HB_OK;
}

hb_status hb_experiment_restore(hb_arena *arena, hb_experiment *experiment, hb_values stored,
                                uint64_t wanted) {
    HB_EACH (value, stored) {
        hb_setting setting;
        HB_TRY(hb_setting_find(value.name, &setting));
        HB_EACH (part,
                 value.kind == HB_VALUE_OBJECT ? value.members : HB_VALUES(arena, hb_named(NULL, value))) {
            HB_TRY(wanted & HB_ONLY(setting) ? restore(arena, experiment, setting, part.name, part) : HB_OK);
        }
    }
    return HB_OK;
}
