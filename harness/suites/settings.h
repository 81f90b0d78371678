/* An experiment is the settings that a suite's section or the command line gives. Each setting is both a key
 * and an option; harness/suites/settings.c has the table. */
#pragma once

#include "harness/suites/keys.h"

typedef enum {
    HB_SET_ALGO,
    HB_SET_VARIANT,
    HB_SET_CONTENDER,
    HB_SET_TOLERANCE,
    HB_SET_PARAM,
    HB_SET_DATA,
    HB_SET_ROWS,
    HB_SET_COLS,
    HB_SET_NORMALIZE,
    HB_SET_SEED,
    HB_SET_THREADS,
    HB_SET_RANKS,
    HB_SET_LAUNCHER,
    HB_SET_DEVICE,
    HB_SET_DEVICE_MEMORY,
    HB_SET_OPENCL_PLATFORM,
    HB_SET_OPENCL_DEVICE,
    HB_SET_OPENCL_BINARY,
    HB_SET_CPU_WATTS,
    HB_SET_POWER_SENSOR,
    HB_SET_REPS,
    HB_SET_SAMPLING_TIME,
    HB_SET_WARM_UP_LIMIT,
    HB_SET_TIMEOUT,

    /* How to read the data. */
    HB_SET_LABELS,
    HB_SET_TEST,
    HB_SET_TEST_LABELS,
    HB_SET_CENTRES,
    HB_SET_LABEL_COLUMN,
    HB_SET_LABEL_INDEX,
    HB_SET_IGNORE_COLUMNS,
    HB_SET_HEADER,
    HB_SET_DECIMAL,
    HB_SET_ENCODING,

    /* The user's own code. */
    HB_SET_BUILD,
    HB_SET_COMMIT,
    HB_SET_PROGRAM,
    HB_SET_NAME,
    HB_SET_TIME,
    HB_SET_TIME_UNIT,
    HB_SET_METRIC,
    HB_SET_EXPECT,
    HB_SET_REJECT,
    HB_SET_ANSWER,
    HB_SET_ANSWER_FILE,
    HB_SET_CHECK,
    HB_SET_GPU,
    HB_SET_FORMAT,
    HB_SETTINGS
} hb_setting;

extern const hb_key hb_settings[HB_SETTINGS];

/* Sets of settings, with a bit for each. */
#define HB_ONLY(setting) (UINT64_C(1) << (setting))
#define HB_FROM(first, beyond) (HB_ONLY(beyond) - HB_ONLY(first))
#define HB_ALL_SETTINGS HB_FROM(0, HB_SETTINGS)
#define HB_DATA_SETTINGS HB_FROM(HB_SET_LABELS, HB_SET_BUILD)
#define HB_PROGRAM_SETTINGS HB_FROM(HB_SET_PROGRAM, HB_SETTINGS)
#define HB_ALGORITHM_SETTINGS HB_FROM(0, HB_SET_BUILD)

/* Start from {0}. */
typedef struct {
    const char *name;      /* its section's; NULL for the command line */
    const char *folder;    /* of its suite's file; NULL without one */
    const char *arguments; /* of a program that was given after --, which are then part of its problem */
    hb_values of[HB_SETTINGS];
    hb_values origins; /* for messages: "FILE:LINE", under the name of each text that a file gave */
} hb_experiment;

typedef HB_LIST(hb_experiment *) hb_experiments;

static inline bool hb_is_set(const hb_experiment *experiment, hb_setting setting) {
    return experiment->of[setting].count;
}

/* A setting's first value. Without one they give NULL, NaN and `otherwise`. */
const char *hb_setting_text(const hb_experiment *experiment, hb_setting setting);
double hb_setting_real(const hb_experiment *experiment, hb_setting setting);
int64_t hb_setting_integer(const hb_experiment *experiment, hb_setting setting, int64_t otherwise);

/* Whether this text is among its values. */
bool hb_setting_names(const hb_experiment *experiment, hb_setting setting, const char *text);

/* HB_BAD_INPUT if there is none of that name. */
hb_status hb_setting_find(const char *name, hb_setting *setting);

/* As a line of a file. */
hb_status hb_experiment_set(hb_arena *arena, hb_experiment *experiment, hb_setting setting, const char *text);

/* Those of the `wanted` settings that it has, by their names, as a run stores them. */
hb_values hb_experiment_values(hb_arena *arena, const hb_experiment *experiment, uint64_t wanted);

/* Takes such values back, and checks each as if it had been typed. Settings that are not `wanted` stay out.
 */
hb_status hb_experiment_restore(hb_arena *arena, hb_experiment *experiment, hb_values stored,
                                uint64_t wanted);

/* The parts of a `metric`: NAME UNIT PATTERN. */
typedef struct {
    const char *name, *unit, *pattern;
} hb_metric_setting;

hb_metric_setting hb_metric_parts(hb_arena *arena, const char *text);
