#include "harness/gate/words.h"

#include "harness/command.h"
#include "harness/plan/params.h"

#include <math.h>
#include <string.h>

enum { MOST_STORED_REPS = 25 };
static const double least_default_timeout = 60;

/* Adds --NAME=PREFIXVALUE, unless there is no value. */
static hb_status add_after(json_t *words, const char *name, const char *prefix, const json_t *value) {
    if (!value || json_is_null(value)) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    char *number = NULL;
    HB_TRY(json_is_string(value) ? HB_OK : hb_json_dump(&scratch, value, &number));
    return hb_json_append(
        words, json_sprintf("--%s=%s%s", name, prefix, number ? number : json_string_value(value)));
}

static hb_status add(json_t *words, const char *name, const json_t *object, const char *field) {
    return add_after(words, name, "", json_object_get(object, field));
}

/* A generator that takes its size from a list of --rows must make as many for one of them. */
static hb_status add_data(json_t *words, const json_t *source) {
    const char *data = hb_json_text(source, "data");
    const json_int_t rows = hb_json_integer(source, "default_rows");
    const char *colon = strchr(data, ':'), *separator = !colon ? ":" : colon[1] ? "," : "";
    HB_TRY(rows ? hb_json_append(words,
                                 json_sprintf("--data=%s%srows=%" JSON_INTEGER_FORMAT, data, separator, rows))
                : add(words, "data", source, "data"));
    for (const struct argp_option *option = hb_data_option_list; option->name; option++) {
        HB_TRY(add(words, option->name, source, option->name));
    }
    return add(words, "cols", source, "cols");
}

static hb_status add_params(json_t *words, const json_t *planned, bool with_defaults) {
    const hb_algorithm *algorithm;
    hb_problem problem;
    HB_TRY(hb_case_problem(planned, &algorithm, &problem));
    const hb_params defaults = hb_params_defaults(algorithm->params);
    for (int i = 0; algorithm->params[i].name; i++) {
        HB_SCOPED_ARENA(scratch);
        const char *name = algorithm->params[i].name;
        char *prefix;
        HB_TRY(hb_arena_printf(&scratch, &prefix, "%s=", name));
        if (with_defaults || problem.params.values[i] != defaults.values[i]) {
            HB_TRY(
                add_after(words, "param", prefix, json_object_get(json_object_get(planned, "params"), name)));
        }
    }
    return HB_OK;
}

static hb_status add_place(json_t *words, const json_t *planned, const json_t *plan) {
    const json_t *opencl = json_object_get(plan, "opencl");
    HB_TRY(add(words, "variant", planned, "variant"));
    HB_TRY(add(words, "threads", planned, "threads"));
    HB_TRY(add(words, "ranks", planned, "ranks"));
    HB_TRY(add(words, "device-memory", planned, "device_memory"));
    HB_TRY(add(words, "device", plan, "gpu"));
    HB_TRY(add(words, "opencl-platform", opencl, "platform"));
    HB_TRY(add(words, "opencl-device", opencl, "device"));
    return add(words, "opencl-binary", opencl, "binary");
}

/* A process's later runs are a little quicker than its second, so a stored time is met with as many. */
static json_int_t reps_of(const hb_gate_case *one) {
    const int64_t given = hb_json_integer(json_object_get(one->planned, "plan"), "reps");
    const int64_t stored =
        hb_json_integer(one->stored, "samples") / hb_max(hb_json_integer(one->stored, "processes"), 1);
    return given ? given : hb_min(hb_max(stored, 1), MOST_STORED_REPS);
}

/* The hour that `run` allows would let one hang take the whole budget. */
double hb_gate_timeout(const hb_gate *gate, const hb_gate_case *one) {
    const double given = hb_json_number(json_object_get(one->planned, "plan"), "timeout");
    return isnan(given) ? fmax(least_default_timeout, gate->budget / 4) : given;
}

static hb_status add_contender(json_t *words, const json_t *planned, const json_t *replacements) {
    const char *name = hb_json_text(planned, "variant"), *own = hb_json_optional(planned, "contender");
    const char *other = hb_json_optional(replacements, name);
    return own ? hb_json_append(words, json_sprintf("--contender=%s=%s", name, other ? other : own)) : HB_OK;
}

hb_status hb_gate_words(const hb_gate *gate, const hb_gate_case *one, hb_side side, json_t *words) {
    static const char *const passed_on[] = {"rows", "normalize", "launcher", "warm-up-limit", "tolerance"};
    const json_t *planned = one->planned, *plan = json_object_get(planned, "plan");
    HB_TRY(hb_json_append(words, json_sprintf("--reps=%" JSON_INTEGER_FORMAT, reps_of(one))));
    HB_TRY(hb_json_append(words, json_sprintf("--timeout=%g", hb_gate_timeout(gate, one))));
    HB_TRY(add(words, "algo", planned, "algorithm"));
    HB_TRY(add(words, "seed", planned, "seed"));
    HB_TRY(add_params(words, planned, side == HB_CANDIDATE || !one->terse));
    HB_TRY(add_data(words, json_object_get(plan, "source")));
    HB_TRY(add_place(words, planned, plan));
    for (size_t i = 0; i < HB_COUNT(passed_on); i++) {
        HB_TRY(add(words, passed_on[i], plan, passed_on[i]));
    }
    return add_contender(words, planned, side == HB_BASELINE ? gate->baseline_contenders : NULL);
}
