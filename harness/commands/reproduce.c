/* hetbench reproduce: runs papers' experiments, judges their claims, and draws their figures. */
#include "harness/commands/measuring.h"
#include "harness/commands/output.h"
#include "harness/plan/papers.h"
#include "results/claims/evaluate.h"

enum { KEY_SCALE = HB_AFTER_MEASURING, KEY_NO_CEILINGS, KEY_STRICT };

static const struct argp_option own_options[] = {
    {"scale", KEY_SCALE, "quick|full", 0, "Small problems (the default), or those of the papers' size", 0},
    {"no-ceilings", KEY_NO_CEILINGS, NULL, 0, "Do not measure the machine's peak rates", 0},
    {"strict", KEY_STRICT, NULL, 0, "Exit 1 unless every claim that can be tested here is reproduced", 0},
    HB_MEASURING_OPTIONS,
    {0}};

/* The settings that would not change what a claim is about. */
#define SETTINGS                                                                                             \
    (HB_ONLY(HB_SET_TOLERANCE) | HB_ONLY(HB_SET_SEED) | HB_ONLY(HB_SET_LAUNCHER) | HB_ONLY(HB_SET_DEVICE) |  \
     HB_ONLY(HB_SET_COMMIT) | HB_FROM(HB_SET_OPENCL_PLATFORM, HB_SET_LABELS))

typedef struct {
    hb_measuring common;
    const char *scale;
    bool no_ceilings, strict;
} choices;

static hb_status take(void *target, int key, const char *text) {
    choices *chosen = target;
    if (key == KEY_NO_CEILINGS || key == KEY_STRICT) {
        *(key == KEY_STRICT ? &chosen->strict : &chosen->no_ceilings) = true;
        return HB_OK;
    }
    if (key != KEY_SCALE) {
        return hb_measuring_take(&chosen->common, key, text);
    }
    chosen->scale = text;
    return hb_same(text, "quick") || hb_same(text, "full")
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "--scale: '%s' is neither quick nor full", text);
}

static hb_status begin(hb_call *call, choices *chosen) {
    hb_sweep *sweep = &chosen->common.sweep;
    const char *scale = hb_or(chosen->scale, "quick");
    hb_paper_suites papers;
    hb_cases cases;
    HB_TRY(hb_papers_read(&call->arena, hb_argument(call), scale, &papers));
    HB_TRY(hb_output_check(call));
    HB_TRY(hb_plan_papers(&call->arena, sweep->driver.scratch, papers, &call->settings, &cases));
    hb_run_record *run = hb_measuring_new_run(call, &chosen->common, hb_argument(call), cases);
    run->plan.scale = scale;
    run->plan.out = call->out;
    HB_EACH (suite, papers) {
        HB_ADD(&call->arena, run->plan.papers, suite.paper);
    }
    sweep->with_ceilings = !chosen->no_ceilings;
    return hb_sweep_begin(sweep, hb_db_name(call), run);
}

static hb_status resume(hb_call *call, choices *chosen) {
    HB_TRY(hb_measuring_resume(call, &chosen->common, true));
    const hb_run_plan *plan = &chosen->common.sweep.run->plan;
    if (chosen->scale && !hb_same(plan->scale, chosen->scale)) {
        return HB_FAIL(HB_BAD_INPUT, "--resume cannot change the run's scale to %s", chosen->scale);
    }
    call->out = hb_or(call->out, plan->out);
    return hb_output_check(call);
}

/* Paper by paper, so that a run which its budget cuts short has some verdicts rather than none. */
static hb_status measure(hb_sweep *sweep) {
    HB_EACH (paper, sweep->run->plan.papers) {
        hb_cases repeats;
        HB_TRY(hb_sweep_measure(sweep, paper->name));
        HB_TRY(hb_plan_repeats(sweep->arena, sweep->driver.scratch, sweep->run, paper, &repeats));
        HB_TRY(hb_store_add_cases(sweep->arena, sweep->store, sweep->run, repeats));
        HB_TRY(hb_sweep_measure(sweep, paper->name));
    }
    return HB_OK;
}

/* Returns whether some claim's time-out is shorter than it needs, which is the paper file's fault. */
static bool tell_short_time_outs(hb_evaluations evaluations) {
    bool found = false;
    HB_EACH (result, evaluations) {
        if (result->timeout_needed > 0) {
            hb_set_error("it cannot pass, as its baseline timed out too early to show %g times the subject's "
                         "time: give it a timeout above %.3g s",
                         result->claim->threshold, result->timeout_needed);
            hb_paper_blame(result->paper, result->claim->line, result->claim->id);
            hb_tell("%s", hb_error());
            found = true;
        }
    }
    return found;
}

/* With nothing to test, nothing has been reproduced. */
static bool meets_strict(hb_arena *arena, hb_evaluations evaluations) {
    hb_texts others = {0};
    bool reproduced = false;
    HB_EACH (result, evaluations) {
        reproduced |= result->verdict == HB_REPRODUCED;
        if (result->verdict != HB_REPRODUCED && result->verdict != HB_NOT_TESTABLE) {
            HB_ADD(arena, others,
                   hb_format(arena, "%s is %s", result->claim->id, hb_claim_verdict_names[result->verdict]));
        }
    }
    if (others.count || !reproduced) {
        hb_tell("--strict: %s",
                others.count ? hb_join_all(arena, others, "; ") : "no claim can be tested here");
    }
    return reproduced && !others.count;
}

hb_status hb_command_reproduce(hb_call *call) {
    static const hb_syntax syntax = {.usage = "[PAPER]",
                                     .most_arguments = 1,
                                     .shared = HB_WITH_DB | HB_WITH_OUT,
                                     .settings = SETTINGS,
                                     .options = own_options,
                                     .take = take};
    hb_arena *arena = &call->arena;
    choices chosen = {0};
    hb_run_record *run;
    HB_TRY(hb_measuring_open(call, &syntax, &chosen, &chosen.common));
    HB_TRY(chosen.common.resume ? resume(call, &chosen) : begin(call, &chosen));
    hb_measuring_start(call, &chosen.common);
    HB_TRY(measure(&chosen.common.sweep));
    HB_TRY(hb_measuring_stop(call, &chosen.common, &run));
    size_t crashes = 0;
    HB_EACH (one, run->cases) {
        crashes += hb_case_is(one, HB_CASE_FAILED) && !hb_case_is_over_cap(one);
    }
    const hb_evaluations evaluations = hb_evaluate_claims(arena, run);
    const bool cannot_pass = tell_short_time_outs(evaluations);
    call->exit = hb_measuring_exit(run, crashes);
    if (chosen.strict && call->exit != HB_EXIT_PENDING && !meets_strict(arena, evaluations)) {
        call->exit = HB_EXIT_WRONG;
    } else if (cannot_pass && call->exit == HB_EXIT_DONE) {
        call->exit = HB_EXIT_USAGE;
    }
    return hb_measuring_finish(call, &chosen.common, &(hb_report_subject){.run = run},
                               HB_VALUES(arena, hb_evaluations_value(arena, evaluations)));
}
