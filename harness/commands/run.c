/* hetbench run: measures a suite or the options' cases, verifies each answer, and records it. */
#include "core/number.h"
#include "harness/commands/report.h"
#include "harness/driver/scratch.h"
#include "harness/driver/sweep.h"
#include "harness/output.h"
#include "harness/plan/cases.h"
#include "harness/plan/experiment.h"
#include "harness/plan/suite.h"
#include "plots/table.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { KEY_BUDGET = HB_AFTER_SETTINGS, KEY_RESUME, KEY_TAG, KEY_SCRATCH };

static const struct argp_option own_options[] = {
    {"budget", KEY_BUDGET, "SECONDS", 0, "Stop after this long, and leave the other cases pending", 0},
    {"resume", KEY_RESUME, "RUN", 0, "Measure a run's pending cases: an id, tag:TEXT, latest or a database",
     0},
    {"tag", KEY_TAG, "TEXT", 0, "A name for this run", 0},
    {"scratch", KEY_SCRATCH, "DIR", 0, HB_SCRATCH_HELP, 0},
    {0}};

typedef struct {
    json_t *settings;
    double budget;
    const char *resume, *tag, *scratch;
} run_options;

static hb_status take(void *target, int key, const char *text) {
    run_options *options = target;
    switch (key) {
    case KEY_BUDGET:
        return hb_parse_real(text, &options->budget) == HB_OK && options->budget >= 0
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "--budget: '%s' is not a number of seconds", text);
    case KEY_RESUME:
        options->resume = text;
        return HB_OK;
    case KEY_TAG:
        options->tag = text;
        return HB_OK;
    case KEY_SCRATCH:
        options->scratch = text;
        return HB_OK;
    default:
        return hb_experiment_take(options->settings, key, text);
    }
}

static hb_status parse(hb_call *call, run_options *options) {
    hb_syntax syntax = {.usage = "[SUITE]",
                        .most_arguments = 1,
                        .shared = HB_WITH_DB | HB_WITH_OUT | HB_WITH_DATA,
                        .take = take};
    HB_TRY(hb_experiment_options(&call->arena, own_options, &syntax.options));
    HB_TRY(hb_json_own(&call->arena, json_object(), &options->settings));
    HB_TRY(hb_parse_options(call, &syntax, options));
    HB_TRY(hb_experiment_take_data(options->settings, &call->data));
    if (!call->out) {
        return HB_OK;
    }
    HB_TRY(hb_output_check(call));
    char *here = options->resume && *call->out != '/' ? getcwd(NULL, 0) : NULL, *absolute;
    if (here) { /* a resumed run goes back to the folder where it began */
        HB_TRY(hb_arena_own(&call->arena, here, free));
        HB_TRY(hb_arena_printf(&call->arena, &absolute, "%s/%s", here, call->out));
        call->out = absolute;
    }
    return HB_OK;
}

static hb_status begin(hb_call *call, const run_options *options, hb_sweep *sweep) {
    hb_arena *arena = &call->arena;
    const char *name = call->argument_count                         ? call->arguments[0]
                       : json_object_get(options->settings, "data") ? NULL
                                                                    : "quick";
    json_t *suite, *experiments, *cases, *run;
    HB_TRY(name ? hb_suite_read(arena, name, &suite)
                : hb_json_own(arena, json_pack("{s[{}]}", "experiments"), &suite));
    HB_TRY(
        hb_experiments_apply(arena, json_object_get(suite, "experiments"), options->settings, &experiments));
    for (size_t i = 0; i < json_array_size(experiments); i++) {
        if (hb_json_names(json_object_get(json_array_get(experiments, i), "device"), "sim")) {
            return HB_FAIL(HB_BAD_INPUT,
                           "the device sim is for `fit` only: its times say nothing about a GPU");
        }
    }
    HB_TRY(hb_plan_cases(arena, experiments, &cases));
    HB_TRY(hb_json_own(arena,
                       json_pack("{so sO s{so sO} sO}", "tag", hb_json_string(options->tag), "command",
                                 call->words, "plan", "suite", hb_json_string(name), "options",
                                 options->settings, "cases", cases),
                       &run));
    return hb_sweep_begin(sweep, call->db ? call->db : "none", run);
}

/* Repeating the first command with --resume added is fine. Changing it is not. */
static hb_status check_unchanged(const hb_call *call, const run_options *options, const json_t *run) {
    const json_t *plan = json_object_get(run, "plan");
    const char *name, *changed = NULL;
    json_t *value;
    json_object_foreach(options->settings, name, value) {
        changed = json_equal(value, json_object_get(json_object_get(plan, "options"), name)) ? changed : name;
    }
    changed = options->tag && !hb_json_is(run, "tag", options->tag) ? "tag" : changed;
    if (changed) {
        return HB_FAIL(HB_BAD_INPUT, "--resume goes on with the run's own settings, and cannot change --%s",
                       changed);
    }
    if (call->argument_count && !hb_json_is(plan, "suite", call->arguments[0])) {
        return HB_FAIL(HB_BAD_INPUT, "--resume cannot change the run's suite to %s", call->arguments[0]);
    }
    return HB_OK;
}

static hb_status resume(hb_call *call, const run_options *options, hb_sweep *sweep) {
    json_t *run;
    HB_TRY(hb_store_open_run(&call->arena, call->db ? call->db : "none", options->resume, HB_STORE_WRITE,
                             &sweep->store, &sweep->run_id));
    HB_TRY(hb_store_read_run(&call->arena, sweep->store, sweep->run_id, &run));
    HB_TRY(check_unchanged(call, options, run));
    return hb_sweep_resume(sweep, run);
}

static size_t count_status(const json_t *cases, const char *status) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        count += hb_json_is(json_array_get(cases, i), "status", status);
    }
    return count;
}

static bool lacks_named_variant(const json_t *run) {
    const json_t *cases = json_object_get(run, "cases");
    const json_t *named =
        json_object_get(json_object_get(json_object_get(run, "plan"), "options"), "variant");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *one = json_array_get(cases, i);
        if (hb_json_is(one, "status", "skipped") && hb_json_names(named, hb_json_text(one, "variant"))) {
            hb_tell("--variant %s is unavailable: %s", hb_json_text(one, "variant"),
                    hb_json_text(one, "reason"));
            return true;
        }
    }
    return false;
}

/* Pending comes first, so that a script can resume until the status is another. That one covers the whole
 * run. */
static hb_exit judge(const json_t *run) {
    const json_t *cases = json_object_get(run, "cases");
    const size_t pending = count_status(cases, "pending");
    const size_t wrong = count_status(cases, "wrong") + count_status(cases, "unconverged");
    const size_t lost = count_status(cases, "failed") + count_status(cases, "timeout");
    const bool lacking = lacks_named_variant(run),
               nothing = count_status(cases, "skipped") == json_array_size(cases);
    if (wrong || lost) {
        hb_tell("of %zu cases, %zu wrong or unconverged, and %zu failed or timed out", json_array_size(cases),
                wrong, lost);
    }
    if (nothing) {
        hb_tell("nothing ran: every case was skipped");
    }
    if (pending) {
        hb_tell("the budget ended with %zu of %zu cases pending", pending, json_array_size(cases));
        return HB_EXIT_PENDING;
    }
    return wrong ? HB_EXIT_WRONG : lost || lacking || nothing ? HB_EXIT_UNMEASURED : HB_EXIT_DONE;
}

static hb_status present(hb_call *call, const run_options *options, json_t *run) {
    if (!call->json) {
        HB_TRY(hb_print_run(stdout, run));
        fflush(stdout);
    }
    call->exit = judge(run);
    if (call->out) {
        json_t *written;
        HB_TRY(hb_report_run(call, run, options->resume, &written));
        HB_TRY(hb_json_set(run, "report", json_incref(json_object_get(written, "page"))));
    }
    return call->json ? hb_print_json(call, json_incref(run)) : HB_OK;
}

hb_status hb_command_run(hb_call *call) {
    const double started = hb_now();
    run_options options = {.budget = INFINITY};
    HB_TRY(parse(call, &options));
    hb_sweep sweep = {.arena = &call->arena, .deadline = started + options.budget};
    HB_TRY(hb_driver_open(&call->arena, options.scratch, &sweep.driver));
    HB_TRY(options.resume ? resume(call, &options, &sweep) : begin(call, &options, &sweep));
    if (hb_store_advice(sweep.store)) {
        hb_tell("%s", hb_store_advice(sweep.store));
    }
    static char how_to_resume[128]; /* a signal handler may read it until the program ends */
    if (call->db) {
        snprintf(how_to_resume, sizeof how_to_resume, "\nhetbench: to go on, run with --resume %s\n",
                 sweep.run_id);
        hb_scratch_set_farewell(how_to_resume);
    }
    HB_TRY(hb_sweep_measure(&sweep));
    hb_scratch_set_farewell(NULL);
    json_t *run;
    HB_TRY(hb_store_read_run(&call->arena, sweep.store, sweep.run_id, &run));
    HB_TRY(present(call, &options, run));
    if (call->exit == HB_EXIT_PENDING && call->db) {
        fputs(how_to_resume + 1, stderr);
    }
    return HB_OK;
}
