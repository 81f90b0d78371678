#include "harness/gate/arguments.h"

#include "core/files.h"
#include "core/system/words.h"
#include "harness/workloads/builtin/problem.h"

#include <inttypes.h>

enum { MOST_STORED_REPS = 25 };
static const double least_default_timeout = 60;

typedef struct {
    hb_arena *arena;
    hb_texts words;
    bool elsewhere; /* it starts in another folder, so files need their full paths */
} command;

/* Each adds the option of a setting, unless there is no value. */
static void add_text(command *line, hb_setting setting, const char *text) {
    if (text) {
        HB_ADD(line->arena, line->words, hb_format(line->arena, "--%s=%s", hb_settings[setting].name, text));
    }
}

static void add_number(command *line, hb_setting setting, hb_value number) {
    add_text(line, setting, hb_value_number(number) >= 0 ? hb_value_typed(line->arena, number) : NULL);
}

static void add_integer(command *line, hb_setting setting, int64_t integer) {
    add_number(line, setting, hb_integer(NULL, integer));
}

static void add_file(command *line, hb_setting setting, const char *path) {
    add_text(line, setting, path && line->elsewhere ? hb_real_path(line->arena, path) : path);
}

/* A generator that takes its size from a list of --rows must make as many for one of them. */
static void add_data(command *line, const hb_plan *plan) {
    const hb_source *source = &plan->source;
    const char *colon = strchr(source->data, ':'), *separator = !colon ? ":" : colon[1] ? "," : "";
    add_file(line, HB_SET_DATA,
             source->default_rows > 0
                 ? hb_format(line->arena, "%s%srows=%" PRId64, source->data, separator, source->default_rows)
                 : source->data);
    for (hb_setting setting = HB_SET_LABELS; HB_DATA_SETTINGS & HB_ONLY(setting); setting++) {
        (setting <= HB_SET_CENTRES ? add_file : add_text)(
            line, setting, hb_value_text(hb_values_get(source->options, hb_settings[setting].name)));
    }
    add_integer(line, HB_SET_COLS, source->cols);
    add_integer(line, HB_SET_ROWS, plan->rows);
    add_text(line, HB_SET_NORMALIZE, plan->normalize);
}

static void add_params(command *line, const hb_gate_case *one, bool all) {
    const hb_algorithm *algorithm;
    const hb_values neutral = hb_algorithm_find(one->planned->workload, &algorithm) == HB_OK
                                  ? hb_neutral_params(line->arena, algorithm)
                                  : (hb_values){0};
    HB_EACH (param, one->planned->params) {
        const bool given = hb_texts_have(one->planned->plan.given_params, param.name);
        const bool needed = given && (all || !hb_value_equal(param, hb_values_get(neutral, param.name)));
        if (param.kind && (needed || hb_texts_have(one->named_params, param.name))) {
            add_text(line, HB_SET_PARAM,
                     hb_join(line->arena, param.name, "=", hb_value_typed(line->arena, param)));
        }
    }
}

static void add_place(command *line, const hb_case *one) {
    add_text(line, HB_SET_VARIANT, one->variant);
    add_text(line, HB_SET_CONTENDER,
             one->command ? hb_join(line->arena, one->variant, "=", one->command) : NULL);
    add_integer(line, HB_SET_THREADS, one->threads);
    add_integer(line, HB_SET_RANKS, one->ranks);
    add_integer(line, HB_SET_DEVICE_MEMORY, one->device_memory);
    add_integer(line, HB_SET_DEVICE, one->plan.gpu);
    add_text(line, HB_SET_LAUNCHER, one->plan.launcher);
    if (one->plan.opencl) {
        add_text(line, HB_SET_OPENCL_PLATFORM, one->plan.opencl->platform);
        add_text(line, HB_SET_OPENCL_DEVICE, one->plan.opencl->device);
        add_file(line, HB_SET_OPENCL_BINARY, one->plan.opencl->binary);
    }
}

/* A process's later runs are a little quicker than its second, so a stored time is met with as many. */
static int64_t reps_of(const hb_gate_case *one) {
    const int64_t stored =
        one->stored ? one->stored->outcome.samples / hb_max(one->stored->outcome.processes, 1) : 1;
    return one->planned->plan.reps > 0 ? one->planned->plan.reps
                                       : hb_min(hb_max(stored, 1), MOST_STORED_REPS);
}

/* The hour that `run` allows would let one hang take the whole budget. */
double hb_gate_timeout(const hb_gate *gate, const hb_gate_case *one) {
    const double given = one->planned->plan.timeout;
    return isnan(given) ? fmax(least_default_timeout, gate->budget / 4) : given;
}

hb_texts hb_gate_command(hb_arena *arena, const hb_gate *gate, const hb_gate_case *one, hb_gate_side side,
                         const char *program) {
    const hb_case *own = one->sides[side];
    command line = {arena, .elsewhere = gate->sides[side].checkout};
    HB_EACH (word, HB_WORDS(program, "run", "--json", "--db=none", "--scratch", gate->scratch)) {
        HB_ADD(arena, line.words, word);
    }
    add_integer(&line, HB_SET_REPS, reps_of(one));
    add_number(&line, HB_SET_TIMEOUT, hb_real(NULL, hb_gate_timeout(gate, one)));
    add_text(&line, HB_SET_ALGO, own->workload);
    add_integer(&line, HB_SET_SEED, own->seed);
    add_params(&line, one, side == HB_CANDIDATE && !line.elsewhere);
    add_data(&line, &own->plan);
    add_place(&line, own);
    add_number(&line, HB_SET_WARM_UP_LIMIT, hb_real(NULL, own->plan.warm_up_limit));
    add_number(&line, HB_SET_TOLERANCE, hb_real(NULL, own->plan.tolerance));
    if (gate->thresholds.energy) {
        add_number(&line, HB_SET_CPU_WATTS, hb_real(NULL, own->plan.cpu_watts));
        add_text(&line, HB_SET_POWER_SENSOR, own->plan.power_sensor);
    }
    return line.words;
}
