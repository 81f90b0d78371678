/* hetbench score: measures the score suite, and sets the run beside the references. */
#include "core/number.h"
#include "harness/commands/measuring.h"
#include "harness/plan/cases.h"
#include "plots/report/report.h"
#include "results/exchange/exchange.h"
#include "results/statistics/summary.h"

enum { KEY_PRICE = HB_AFTER_MEASURING, KEY_REFERENCE, KEY_RUN };

static const struct argp_option own_options[] = {
    {"price-per-hour", KEY_PRICE, "X", 0, "What the machine costs, for a score per price", 0},
    {"reference", KEY_REFERENCE, "RUN", 0, "The scored run that is 100, in place of the shipped one", 0},
    {"run", KEY_RUN, "RUN", 0, "Score a stored run of this command, and measure nothing", 0},
    HB_MEASURING_OPTIONS,
    {0}};

/* The settings that leave the suite's work as it is. */
#define SETTINGS                                                                                             \
    (HB_ONLY(HB_SET_VARIANT) | HB_ONLY(HB_SET_LAUNCHER) | HB_ONLY(HB_SET_DEVICE) |                           \
     HB_ONLY(HB_SET_CPU_WATTS) | HB_ONLY(HB_SET_POWER_SENSOR) | HB_ONLY(HB_SET_TIMEOUT))

typedef struct {
    hb_measuring common;
    const char *reference, *stored;
    double price;
} choices;

static hb_status take(void *target, int key, const char *text) {
    choices *chosen = target;
    if (key == KEY_PRICE) {
        return hb_parse_real(text, &chosen->price) == HB_OK && chosen->price > 0
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "--price-per-hour: '%s' is not a number above 0", text);
    }
    if (key == KEY_REFERENCE || key == KEY_RUN) {
        *(key == KEY_RUN ? &chosen->stored : &chosen->reference) = text;
        return HB_OK;
    }
    return hb_measuring_take(&chosen->common, key, text);
}

static hb_status check_options(hb_call *call, const choices *chosen) {
    if (chosen->stored &&
        (chosen->common.resume || hb_experiment_values(&call->arena, &call->settings, SETTINGS).count)) {
        return HB_FAIL(HB_BAD_INPUT, "--run scores a run as it was stored, and takes no option of measuring");
    }
    HB_EACH (variant, call->settings.of[HB_SET_VARIANT]) {
        if (hb_position(hb_score_variants, variant.text) < 0) {
            return HB_FAIL(HB_BAD_INPUT,
                           "--variant: %s has no score; single, openmp, cuda, mpi-cuda and streaming do",
                           variant.text);
        }
    }
    return call->settings.of[HB_SET_DEVICE].count > 1
               ? HB_FAIL(HB_BAD_INPUT, "--device: score one GPU at a time")
               : HB_OK;
}

static hb_status require_score_run(const hb_run_record *run) {
    return run->plan.score_version > 0
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "run %s was not made by `hetbench score`", run->run_id);
}

static hb_status begin(hb_call *call, hb_measuring *options) {
    hb_experiments experiments;
    hb_cases cases;
    HB_TRY(hb_measuring_plan(call, "score", &experiments, &cases));
    HB_TRY(hb_prepare_cases(&call->arena, options->sweep.driver.scratch, experiments, &cases));
    HB_EACH (one, cases) {
        one->plan.processes = HB_FEWEST_FOR_INTERVAL;
        one->plan.metered_once = true;
    }
    hb_run_record *run = hb_measuring_new_run(call, options, "score", cases);
    run->plan.score_version = HB_SCORE_VERSION;
    options->sweep.with_ceilings = hb_now() < options->sweep.deadline;
    return hb_sweep_begin(&options->sweep, hb_db_name(call), run);
}

/* The references are read first: a bad one then costs no time, and `latest` is not yet this run. */
static hb_status measure(hb_call *call, choices *chosen, hb_scoring *scoring, hb_run_record **run) {
    hb_measuring *options = &chosen->common;
    HB_TRY(hb_scoring_open(&call->arena, HB_SCORE_VERSION, hb_db_name(call), chosen->reference, scoring));
    HB_TRY(options->resume ? hb_measuring_resume(call, options, false) : begin(call, options));
    HB_TRY(require_score_run(options->sweep.run));
    hb_measuring_start(call, options);
    HB_TRY(hb_sweep_measure(&options->sweep, NULL));
    return hb_measuring_stop(call, options, run);
}

static hb_status read_stored(hb_call *call, const choices *chosen, hb_scoring *scoring, hb_run_record **run) {
    HB_TRY(hb_read_named_run(&call->arena, hb_db_name(call), chosen->stored, run));
    HB_TRY(require_score_run(*run));
    return hb_scoring_open(&call->arena, (*run)->plan.score_version, hb_db_name(call), chosen->reference,
                           scoring);
}

static hb_exit exit_status(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring) {
    hb_exit status = hb_measuring_exit(run, hb_cases_count(run->cases, HB_CASE_FAILED) +
                                                hb_cases_count(run->cases, HB_CASE_TIMEOUT));
    HB_EACH (score, status == HB_EXIT_DONE ? hb_score_run(arena, run, scoring->base) : (hb_scores){0}) {
        if (score.reason && !score.skipped) {
            hb_tell("%s has no score: %s", score.variant, score.reason);
            status = HB_EXIT_UNMEASURED;
        }
    }
    return status;
}

hb_status hb_command_score(hb_call *call) {
    static const hb_syntax syntax = {
        .shared = HB_WITH_DB | HB_WITH_OUT, .settings = SETTINGS, .options = own_options, .take = take};
    hb_arena *arena = &call->arena;
    choices chosen = {.price = NAN};
    hb_scoring scoring;
    hb_run_record *run;
    HB_TRY(hb_measuring_open(call, &syntax, &chosen, &chosen.common));
    HB_TRY(check_options(call, &chosen));
    HB_TRY(chosen.stored ? read_stored(call, &chosen, &scoring, &run)
                         : measure(call, &chosen, &scoring, &run));
    scoring.price = chosen.price;
    if (!call->json) {
        hb_print_scoring(stdout, run, &scoring);
        fflush(stdout);
    }
    call->exit = exit_status(arena, run, &scoring);
    return hb_measuring_finish(call, &chosen.common, &(hb_report_subject){.run = run, .scoring = &scoring},
                               hb_scoring_values(arena, run, &scoring));
}
