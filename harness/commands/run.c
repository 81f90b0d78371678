/* hetbench run: measures a suite or the options' cases, verifies each answer, and records it. */
#include "harness/commands/measuring.h"
#include "harness/plan/cases.h"

enum { KEY_NO_CEILINGS = HB_AFTER_MEASURING, KEY_NO_ENERGY };

typedef struct {
    hb_measuring common;
    bool no_ceilings, no_energy;
} choices;

static hb_status take(void *target, int key, const char *text) {
    choices *chosen = target;
    if (key == KEY_NO_CEILINGS || key == KEY_NO_ENERGY) {
        *(key == KEY_NO_ENERGY ? &chosen->no_energy : &chosen->no_ceilings) = true;
        return HB_OK;
    }
    return hb_measuring_take(&chosen->common, key, text);
}

static hb_status begin(hb_call *call, choices *chosen) {
    hb_measuring *options = &chosen->common;
    const char *suite = hb_suite_name(call, "quick");
    hb_experiments experiments;
    hb_cases cases;
    HB_TRY(hb_measuring_plan(call, suite, &experiments, &cases));
    HB_TRY(hb_prepare_cases(&call->arena, options->sweep.driver.scratch, experiments, &cases));
    HB_EACH (one, cases) {
        options->sweep.with_ceilings |=
            !chosen->no_ceilings && one->plan.program && one->plan.program->has_work;
        one->plan.metered = !chosen->no_energy;
    }
    return hb_sweep_begin(&options->sweep, hb_db_name(call),
                          hb_measuring_new_run(call, options, suite, cases));
}

hb_status hb_command_run(hb_call *call) {
    static const struct argp_option own_options[] = {
        {"no-ceilings", KEY_NO_CEILINGS, NULL, 0,
         "Do not measure the peak rates that a kernel's work is held against", 0},
        {"no-energy", KEY_NO_ENERGY, NULL, 0, "Do not meter energy, which takes over a second for each case",
         0},
        HB_MEASURING_OPTIONS,
        {0}};
    static const hb_syntax syntax = {.usage = "[SUITE]\n-- COMMAND...",
                                     .most_arguments = 1,
                                     .shared = HB_WITH_DB | HB_WITH_OUT | HB_WITH_COMMAND,
                                     .settings = HB_ALL_SETTINGS,
                                     .options = own_options,
                                     .take = take};
    choices chosen = {0};
    hb_measuring *options = &chosen.common;
    hb_run_record *run;
    HB_TRY(hb_measuring_open(call, &syntax, &chosen, options));
    HB_TRY(options->resume ? hb_measuring_resume(call, options, false) : begin(call, &chosen));
    hb_measuring_start(call, options);
    HB_TRY(hb_sweep_measure(&options->sweep, NULL));
    HB_TRY(hb_measuring_stop(call, options, &run));
    call->exit = hb_measuring_exit(run, hb_cases_count(run->cases, HB_CASE_FAILED) +
                                            hb_cases_count(run->cases, HB_CASE_TIMEOUT));
    return hb_measuring_finish(call, options, &(hb_report_subject){.run = run}, (hb_values){0});
}
