/* hetbench fit: runs one case once, and writes its answer. */
#include "harness/answer_folder.h"
#include "harness/driver/attempt.h"
#include "harness/output.h"
#include "harness/plan/cases.h"
#include "harness/plan/experiment.h"
#include "harness/plan/staging.h"
#include "harness/plan/unused.h"
#include "results/case.h"

#include <math.h>

enum { KEY_SCRATCH = HB_AFTER_SETTINGS };

static const struct argp_option own_options[] = {{"scratch", KEY_SCRATCH, "DIR", 0, HB_SCRATCH_HELP, 0}, {0}};

typedef struct {
    json_t *settings;
    const char *scratch;
} fit_options;

static hb_status take(void *target, int key, const char *text) {
    fit_options *options = target;
    if (key == KEY_SCRATCH) {
        options->scratch = text;
        return HB_OK;
    }
    return hb_experiment_take(options->settings, key, text);
}

static hb_status parse(hb_call *call, fit_options *options) {
    hb_syntax syntax = {.usage = "ALGO --data D --out DIR",
                        .most_arguments = 1,
                        .shared = HB_WITH_OUT | HB_WITH_DATA,
                        .take = take};
    HB_TRY(hb_experiment_options(&call->arena, own_options, &syntax.options));
    HB_TRY(hb_json_own(&call->arena, json_object(), &options->settings));
    HB_TRY(hb_parse_options(call, &syntax, options));
    HB_TRY(hb_experiment_take_data(options->settings, &call->data));
    if (call->argument_count) {
        HB_TRY(hb_experiment_set(options->settings, "algo", call->arguments[0]));
    }
    if (!json_object_get(options->settings, "algo")) {
        return HB_FAIL(HB_BAD_INPUT, "fit needs an algorithm; `hetbench list algorithms` shows them");
    }
    const char *contender =
        json_object_iter_key(json_object_iter(json_object_get(options->settings, "contender")));
    return json_object_get(options->settings, "variant")
               ? HB_OK
               : hb_experiment_set(options->settings, "variant", contender ? contender : "openmp");
}

static hb_status plan(hb_arena *arena, json_t *settings, json_t **cases) {
    json_t *experiments;
    HB_TRY(hb_json_own(arena, json_pack("[O]", settings), &experiments));
    HB_TRY(hb_experiment_check_params(experiments, json_object_get(settings, "param")));
    HB_TRY(hb_plan_cases(arena, experiments, cases));
    if (json_array_size(*cases) != 1) {
        return HB_FAIL(HB_BAD_INPUT, "fit runs one case, and these options make %zu; lists are for `run`",
                       json_array_size(*cases));
    }
    const json_t *planned = json_array_get(*cases, 0);
    if (hb_json_is(planned, "status", "skipped")) {
        return HB_FAIL(HB_UNAVAILABLE, "--variant %s is unavailable: %s", hb_json_text(planned, "variant"),
                       hb_json_text(planned, "reason"));
    }
    return hb_tell_unused(settings, *cases);
}

static void print_outcome(const hb_call *call, const json_t *planned, const json_t *outcome) {
    printf("%s %s on %s: %s\n", hb_json_text(planned, "algorithm"), hb_json_text(planned, "variant"),
           hb_json_text(planned, "dataset"), hb_json_text(outcome, "status"));
    if (hb_json_optional(planned, "device")) {
        printf("  %-16s %s\n", "device", hb_json_text(planned, "device"));
    }
    hb_print_figures(json_object_get(outcome, "summary"));
    printf("The answer is in %s\n", call->out);
}

static hb_status present(hb_call *call, const json_t *planned, const json_t *outcome) {
    const json_t *warnings = json_object_get(outcome, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        hb_tell("warning: %s", json_string_value(json_array_get(warnings, i)));
    }
    if (!hb_json_is(outcome, "status", "ok")) {
        hb_tell("%s: %s", hb_json_text(outcome, "status"), hb_json_text(outcome, "reason"));
        call->exit = hb_case_counts(outcome) ? HB_EXIT_DONE : HB_EXIT_WRONG;
    }
    if (!call->json) {
        print_outcome(call, planned, outcome);
        return HB_OK;
    }
    json_t *summary;
    HB_TRY(hb_json_load(&call->arena, call->out, HB_SUMMARY_FILE, &summary));
    return hb_print_json(call, json_incref(summary));
}

hb_status hb_command_fit(hb_call *call) {
    fit_options options = {0};
    hb_driver driver;
    json_t *cases;
    HB_TRY(parse(call, &options));
    HB_TRY(hb_driver_open(&call->arena, options.scratch, &driver));
    HB_TRY(plan(&call->arena, options.settings, &cases));
    HB_TRY(hb_output_check(call));
    HB_TRY(hb_stage_data(driver.scratch, cases));
    json_t *planned = json_array_get(cases, 0);
    if (hb_json_is(planned, "status", "skipped")) {
        return HB_FAIL(HB_BAD_INPUT, "%s", hb_json_text(planned, "reason"));
    }
    HB_TRY(hb_output_create(call));

    hb_attempt attempt = {.timeout = fmin(hb_json_number(options.settings, "timeout"), INFINITY),
                          .budget = INFINITY,
                          .out = call->out};
    HB_TRY(hb_attempt_case(&call->arena, &driver, planned, &attempt));
    if (attempt.failure != HB_OK) {
        return HB_FAIL(attempt.failure, "%s", hb_json_text(attempt.outcome, "reason"));
    }
    return present(call, planned, attempt.outcome);
}
