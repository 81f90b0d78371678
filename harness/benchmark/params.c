/* Parameters come from the command line, else from the environment. */
#include "core/number.h"
#include "harness/benchmark/protocol.h"
#include "harness/benchmark/state.h"

#include <stdlib.h>

/* The command line's, as NAME=VALUE. These last as long as the program. */
static hb_arena lasting;
static hb_texts given, were_read;

hb_status hb_params_take(int count, char **arguments) {
    for (int i = 0; i < count; i++) {
        const char *assignment = hb_or(hb_after(arguments[i], "--"), arguments[i]);
        if (assignment[0] == '=' || !strchr(assignment, '=') || hb_after(assignment, "benchmark_")) {
            return HB_FAIL(HB_BAD_INPUT, "'%s' is neither a flag of Google Benchmark nor NAME=VALUE",
                           arguments[i]);
        }
        HB_ADD(&lasting, given, assignment);
    }
    return HB_OK;
}

const char *hb_params_unread(void) {
    HB_EACH (assignment, given) {
        if (!hb_texts_have(were_read, assignment)) {
            return assignment;
        }
    }
    return NULL;
}

static const char *look_up(const char *name) {
    HB_SCOPED_ARENA(scratch);
    const char *text = getenv(hb_format(&scratch, HB_PARAM_VARIABLE "%s", name));
    HB_EACH (assignment, given) {
        const char *value = hb_after(hb_after(assignment, name), "=");
        if (value) {
            hb_texts_include(&lasting, &were_read, assignment);
            text = value;
        }
    }
    return text;
}

static void record(hetbench_state *state, hb_value param, hb_status parsed) {
    if (parsed != HB_OK) {
        hetbench_fail(state, hb_format(state->arena, "the parameter %s: %s", param.name, hb_error()));
    }
    hb_values_set(state->arena, &state->params, hb_named(hb_copy_text(state->arena, param.name), param));
}

int64_t hetbench_integer(hetbench_state *state, const char *name, int64_t otherwise) {
    const char *text = look_up(name), *negated = hb_after(text, "-");
    int64_t value = otherwise;
    const hb_status parsed = text ? hb_parse_count(hb_or(negated, text), &value) : HB_OK;
    value = parsed != HB_OK ? otherwise : negated ? -value : value;
    record(state, hb_integer(name, value), parsed);
    return value;
}

double hetbench_real(hetbench_state *state, const char *name, double otherwise) {
    const char *text = look_up(name);
    double value = otherwise;
    const hb_status parsed = text ? hb_parse_real(text, &value) : HB_OK;
    value = parsed == HB_OK ? value : otherwise;
    record(state, hb_real(name, value), parsed);
    return value;
}

const char *hetbench_text(hetbench_state *state, const char *name, const char *otherwise) {
    const char *text = hb_or(look_up(name), otherwise);
    record(state, hb_text(name, hb_copy_text(state->arena, text)), HB_OK);
    return text;
}
