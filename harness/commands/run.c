/* hetbench run: measures a suite or the options' cases, verifies each answer, and records it. */
#include "harness/commands/measuring.h"
#include "plots/table.h"

static hb_status begin(hb_call *call, hb_measuring *options, json_t **run) {
    const char *name = call->argument_count                         ? call->arguments[0]
                       : json_object_get(options->settings, "data") ? NULL
                                                                    : "quick";
    json_t *cases;
    HB_TRY(hb_measuring_plan(call, options, name, &cases));
    HB_TRY(hb_measuring_new_run(call, options, name, cases, run));
    return hb_sweep_begin(&options->sweep, hb_db_name(call), *run);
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
    const bool lacking =
        hb_lacks_named_variant(json_object_get(json_object_get(run, "plan"), "options"), cases);
    call->exit =
        hb_measuring_exit(cases, hb_count_status(cases, "failed") + hb_count_status(cases, "timeout"));
    call->exit = lacking && call->exit == HB_EXIT_DONE ? HB_EXIT_UNMEASURED : call->exit;
    return hb_measuring_finish(call, &options, run);
}
