/* hetbench fit: runs one case once, and writes its answer. */
#include "harness/commands/measuring.h"
#include "harness/commands/output.h"
#include "harness/execute/worker_process.h"
#include "harness/plan/cases.h"
#include "harness/plan/unused.h"
#include "harness/workloads/builtin/answer_folder.h"
#include "harness/workloads/builtin/worker/answer_files.h"
#include "results/json.h"

static hb_status plan(hb_call *call, const char *scratch, hb_case **one) {
    hb_arena *arena = &call->arena;
    hb_experiment *settings = &call->settings;
    const hb_values contenders = settings->of[HB_SET_CONTENDER];
    HB_TRY(hb_argument(call) ? hb_experiment_set(arena, settings, HB_SET_ALGO, hb_argument(call)) : HB_OK);
    if (!hb_is_set(settings, HB_SET_ALGO)) {
        return HB_FAIL(HB_BAD_INPUT, "fit needs an algorithm; `hetbench list algorithms` shows them");
    }
    if (!hb_is_set(settings, HB_SET_VARIANT)) {
        HB_TRY(hb_experiment_set(arena, settings, HB_SET_VARIANT,
                                 contenders.count ? contenders.items[0].name : "openmp"));
    }
    HB_TRY(hb_plan_one_case(arena, settings, "fit runs one case", one));
    if (hb_case_is(*one, HB_CASE_SKIPPED)) {
        return HB_FAIL(HB_UNAVAILABLE, "--variant %s is unavailable: %s", (*one)->variant,
                       (*one)->outcome.reason);
    }
    hb_cases cases = {one, .count = 1};
    hb_tell_unused(settings, cases);
    HB_TRY(hb_output_check(call));
    HB_TRY(hb_prepare_cases(arena, scratch, (hb_experiments){0}, &cases));
    return hb_case_is(*one, HB_CASE_SKIPPED) ? HB_FAIL(HB_BAD_INPUT, "%s", (*one)->outcome.reason) : HB_OK;
}

static hb_status present(hb_call *call, const hb_case *one) {
    HB_EACH (warning, one->outcome.warnings) {
        hb_tell("warning: %s", warning);
    }
    if (!hb_case_is(one, HB_CASE_OK)) {
        hb_tell("%s: %s", hb_status_name(one), one->outcome.reason);
        call->exit = hb_case_counts(one) ? HB_EXIT_DONE : HB_EXIT_WRONG;
    }
    if (call->json) {
        hb_value summary;
        HB_TRY(hb_json_load(&call->arena, hb_join(&call->arena, call->out, "/", HB_SUMMARY_FILE), &summary));
        return hb_print_json(call, hb_value_members(summary));
    }
    printf("%s %s on %s: %s\n", one->workload, one->variant, one->dataset, hb_status_name(one));
    hb_print_summary(one->device ? HB_VALUES(&call->arena, hb_text("device", one->device)) : (hb_values){0});
    hb_print_summary(one->outcome.summary);
    printf("The answer is in %s\n", call->out);
    return HB_OK;
}

hb_status hb_command_fit(hb_call *call) {
    static const struct argp_option own_options[] = {HB_SCRATCH_OPTION, {0}};
    static const hb_syntax syntax = {.usage = "ALGO --data D --out DIR",
                                     .most_arguments = 1,
                                     .shared = HB_WITH_OUT,
                                     .settings = HB_ALGORITHM_SETTINGS,
                                     .options = own_options,
                                     .take = hb_measuring_take};
    hb_measuring options;
    hb_driver *driver = &options.sweep.driver;
    hb_case *one;
    hb_attempt attempt;
    HB_TRY(hb_measuring_open(call, &syntax, &options, &options));
    HB_TRY(plan(call, driver->scratch, &one));
    HB_TRY(hb_output_create(call));
    HB_TRY(hb_remove_answer(one, call->out));
    const hb_allowance allowance = {.timeout = fmin(one->plan.timeout, INFINITY), .deadline = INFINITY};
    HB_TRY(hb_attempt_case(&call->arena, driver, one, allowance, call->out, &attempt));
    return attempt.failure == HB_OK ? present(call, attempt.finished)
                                    : HB_FAIL(attempt.failure, "%s", attempt.finished->outcome.reason);
}
