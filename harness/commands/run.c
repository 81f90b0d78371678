/* hetbench run: measures a suite or the options' cases, verifies each answer, and records it. */
#include "harness/commands/measuring.h"
#include "harness/plan/cases.h"
#include "harness/plan/staging.h"
#include "harness/plan/suite.h"
#include "plots/table.h"

static hb_status begin(hb_call *call, hb_measuring *options, json_t **run) {
    hb_arena *arena = &call->arena;
    const char *name = call->argument_count                         ? call->arguments[0]
                       : json_object_get(options->settings, "data") ? NULL
                                                                    : "quick";
    json_t *suite, *experiments, *cases;
    HB_TRY(name ? hb_suite_read(arena, name, &suite)
                : hb_json_own(arena, json_pack("{s[{}]}", "experiments"), &suite));
    HB_TRY(
        hb_experiments_apply(arena, json_object_get(suite, "experiments"), options->settings, &experiments));
    HB_TRY(hb_experiments_refuse_sim(experiments));
    HB_TRY(hb_plan_cases(arena, experiments, &cases));
    HB_TRY(hb_stage_data(options->sweep.driver.scratch, cases));
    HB_TRY(hb_measuring_new_run(call, options, name, cases, run));
    return hb_sweep_begin(&options->sweep, call->db ? call->db : "none", *run);
}

/* A variant that only some algorithms have is not lacking if it runs those. */
static bool always_skipped(const json_t *cases, const char *variant) {
    bool skipped = true;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *one = json_array_get(cases, i);
        skipped &= !hb_json_is(one, "variant", variant) || hb_json_is(one, "status", "skipped");
    }
    return skipped;
}

static bool lacks_named_variant(const json_t *run) {
    const json_t *cases = json_object_get(run, "cases");
    const json_t *named =
        json_object_get(json_object_get(json_object_get(run, "plan"), "options"), "variant");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *one = json_array_get(cases, i);
        const char *variant = hb_json_text(one, "variant");
        if (hb_json_is(one, "status", "skipped") && hb_json_names(named, variant) &&
            always_skipped(cases, variant)) {
            hb_tell("--variant %s is unavailable: %s", variant, hb_json_text(one, "reason"));
            return true;
        }
    }
    return false;
}

hb_status hb_command_run(hb_call *call) {
    static const struct argp_option own_options[] = {HB_MEASURING_OPTIONS, {0}};
    hb_syntax syntax = {.usage = "[SUITE]",
                        .most_arguments = 1,
                        .shared = HB_WITH_DB | HB_WITH_OUT | HB_WITH_DATA,
                        .take = hb_measuring_take};
    hb_measuring options;
    json_t *run;
    HB_TRY(hb_experiment_options(&call->arena, own_options, &syntax.options));
    HB_TRY(hb_measuring_open(call, &syntax, &options, &options));
    HB_TRY(options.resume ? hb_measuring_resume(call, &options, false, &run) : begin(call, &options, &run));
    hb_measuring_start(call, &options);
    HB_TRY(hb_sweep_measure(&options.sweep, NULL));
    HB_TRY(hb_measuring_stop(call, &options, &run));
    HB_TRY(call->json ? HB_OK : hb_print_run(stdout, run));
    fflush(stdout);

    const json_t *cases = json_object_get(run, "cases");
    const bool lacking = lacks_named_variant(run);
    call->exit =
        hb_measuring_exit(cases, hb_count_status(cases, "failed") + hb_count_status(cases, "timeout"));
    call->exit = lacking && call->exit == HB_EXIT_DONE ? HB_EXIT_UNMEASURED : call->exit;
    return hb_measuring_finish(call, &options, run);
}
