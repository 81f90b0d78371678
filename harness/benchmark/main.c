/* Registering benchmarks, calling them, and reporting what each call found. */
#include "harness/benchmark/state.h"
#include "results/json.h"

#include <errno.h>
#include <inttypes.h>

typedef struct {
    void (*function)(hetbench_state *state);
    const char *failure; /* the first, which its later repetitions repeat */
} benchmark;

static hb_arena lasting;
static bool any_failed, any_called;

void hetbench_work(hetbench_state *state, double operations, double bytes) {
    if (!(operations >= 0 && bytes >= 0 && isfinite(operations + bytes))) {
        hetbench_fail(state, "hetbench_work needs finite counts of 0 or more");
    }
    state->operations = operations;
    state->bytes = bytes;
}

void hetbench_arithmetic(hetbench_state *state, const char *kind) {
    static const char *const kinds[] = {"float64", "float32", "tf32", "float16", NULL};
    const int position = hb_position(kinds, kind);
    if (position < 0) {
        hetbench_fail(state, "hetbench_arithmetic takes float64, float32, tf32 or float16");
    } else {
        state->arithmetic = kinds[position];
    }
}

static hb_value pair(hb_arena *arena, hb_value named) {
    return hb_array_of(NULL, HB_VALUES(arena, hb_text(NULL, named.name), hb_named(NULL, named)));
}

/* The fields of results/exchange/label.h. Each phase has the share of a run that it had in the sampled ones.
 */
static hb_values details(const hetbench_state *state) {
    hb_arena *arena = state->arena;
    const hb_stopwatch *watch = &state->watch;
    hb_values params = {0}, phases = {0}, fields = {0};
    HB_EACH (param, state->params) {
        HB_ADD(arena, params, pair(arena, param));
    }
    for (size_t i = 0; i < watch->phase_names.count; i++) {
        const double share = watch->phase_seconds.items[i] / watch->sampled_seconds;
        HB_ADD(
            arena, phases,
            pair(arena, hb_real(watch->phase_names.items[i], share * watch->seconds / (double)state->runs)));
    }
    const hb_values all = HB_VALUES(
        arena, hb_array_of("params", params), hb_array_of("phases", phases),
        hb_real("operations", state->operations), hb_real("bytes", state->bytes),
        hb_text("arithmetic", state->arithmetic),
        hb_text("gpu", watch->cuda ? hb_cuda_uuid(watch->cuda) : NULL),
        hb_text("answer_hash", state->answered ? hb_format(arena, "%016" PRIx64, state->answer_hash) : NULL),
        hb_real("answer_value", state->answered ? state->answer_value : NAN), hb_text("wrong", state->wrong));
    HB_EACH (field, all) {
        if (field.kind != HB_VALUE_NULL) {
            HB_ADD(arena, fields, field);
        }
    }
    return fields;
}

static void report(const hetbench_state *state) {
    hb_arena *arena = state->arena;
    const char *summary = "";
    HB_EACH (param, state->params) {
        if (!isnan(hb_value_number(param))) { /* a text could hold the label's mark, or what JSON cannot */
            summary = hb_join(arena, summary, " ",
                              hb_format(arena, "%s=%s", param.name, hb_value_typed(arena, param)));
        }
    }
    hb_batch_label(state->batch, summary, hb_json_line(arena, hb_object(NULL, details(state))));
    if (state->operations > 0) {
        hb_batch_rate(state->batch, "operations_per_second", state->operations);
    }
    if (state->bytes > 0) {
        hb_batch_rate(state->batch, "bytes_per_second", state->bytes);
    }
}

static void call(hb_batch *batch, void *context) {
    benchmark *registered = context;
    HB_SCOPED_ARENA(arena);
    hetbench_state state = {.arena = &arena,
                            .batch = batch,
                            .failure = registered->failure,
                            .watch = {.arena = &arena, .last = {.owner = HB_UNTIMED}},
                            .operations = NAN,
                            .bytes = NAN};
    any_called = true;
    registered->function(&state);
    hb_loop_finish(&state);
    hb_answers_finish(&state);
    report(&state);
    if (state.failure || state.wrong) {
        registered->failure = hb_copy_text(&lasting, hb_as_utf8(&arena, hb_or(state.failure, state.wrong)));
        hb_batch_fail(batch, registered->failure);
        any_failed = true;
    }
}

void hetbench_register(const char *name, void (*function)(hetbench_state *state)) {
    hb_google_register(name, call, HB_MAKE(&lasting, benchmark, .function = function));
}

int hetbench_main(int argc, char **argv) {
    hb_google_read_flags(&argc, argv);
    if (hb_params_take(argc - 1, argv + 1) != HB_OK) {
        hb_tell("%s: %s", program_invocation_short_name, hb_error());
        return 2;
    }
    if (hb_google_run() == 0) {
        return 2; /* it has said that the filter matches nothing */
    }
    if (any_called && !any_failed && hb_params_unread()) {
        hb_tell("%s: no benchmark reads the parameter %s", program_invocation_short_name, hb_params_unread());
        return 2;
    }
    return any_failed;
}
