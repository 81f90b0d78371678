/* hetbench run: measures a suite or the options' cases, verifies each answer, and records it. */
#include "harness/commands/measuring.h"
#include "harness/plan/cases.h"

static hb_status begin(hb_call *call, hb_measuring *options) {
    const char *suite = hb_suite_name(call, "quick");
    hb_experiments experiments;
    hb_cases cases;
    HB_TRY(hb_measuring_plan(call, suite, &experiments, &cases));
    HB_TRY(hb_prepare_cases(&call->arena, options->sweep.driver.scratch, experiments, &cases));
    return hb_sweep_begin(&options->sweep, hb_db_name(call),
                          hb_measuring_new_run(call, options, suite, cases));
}

hb_status hb_command_run(hb_call *call) {
    static const struct argp_option own_options[] = {HB_MEASURING_OPTIONS, {0}};
    static const hb_syntax syntax = {.usage = "[SUITE]\n-- COMMAND...",
                                     .most_arguments = 1,
                                     .shared = HB_WITH_DB | HB_WITH_OUT | HB_WITH_COMMAND,
                                     .settings = HB_ALL_SETTINGS,
                                     .options = own_options,
                                     .take = hb_measuring_take};
    hb_measuring options;
    hb_run_record *run;
    HB_TRY(hb_measuring_open(call, &syntax, &options, &options));
    HB_TRY(options.resume ? hb_measuring_resume(call, &options, false) : begin(call, &options));
    hb_measuring_start(call, &options);
    HB_TRY(hb_sweep_measure(&options.sweep, NULL));
    HB_TRY(hb_measuring_stop(call, &options, &run));
    call->exit = hb_measuring_exit(run, hb_cases_count(run->cases, HB_CASE_FAILED) +
                                            hb_cases_count(run->cases, HB_CASE_TIMEOUT));
    return hb_measuring_finish(call, &options, run, (hb_values){0});
}
