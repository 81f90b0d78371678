#include "harness/commands/measuring.h"

#include "core/files.h"
#include "core/number.h"
#include "core/system/scratch.h"
#include "harness/commands/output.h"
#include "harness/commands/report.h"
#include "harness/machine/host.h"
#include "harness/plan/cases.h"
#include "harness/plan/unused.h"
#include "harness/suites/experiment.h"
#include "harness/suites/suite.h"
#include "plots/report/report.h"
#include "results/model/record.h"
#include "variants/variant.h"

static char how_to_resume[128]; /* a signal handler may read it until the program ends */

hb_status hb_measuring_take(void *measuring, int key, const char *text) {
    hb_measuring *options = measuring;
    if (key == HB_KEY_BUDGET) {
        return hb_parse_real(text, &options->budget) == HB_OK && options->budget >= 0
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "--budget: '%s' is not a number of seconds", text);
    }
    *(key == HB_KEY_RESUME ? &options->resume : key == HB_KEY_TAG ? &options->tag : &options->scratch) = text;
    return HB_OK;
}

hb_status hb_measuring_open(hb_call *call, const hb_syntax *syntax, void *target, hb_measuring *measuring) {
    const double started = hb_now();
    *measuring = (hb_measuring){.budget = INFINITY, .sweep.arena = &call->arena};
    HB_TRY(hb_parse_options(call, syntax, target));
    HB_TRY(call->out ? hb_output_check(call) : HB_OK);
    if (call->out && *call->out != '/' &&
        measuring->resume) { /* a resumed run goes back to the folder where it began */
        call->out = hb_join(&call->arena, hb_real_path(&call->arena, "."), "/", call->out);
    }
    measuring->sweep.deadline = started + measuring->budget;
    return hb_driver_open(&call->arena, measuring->scratch, &measuring->sweep.driver);
}

const char *hb_suite_name(const hb_call *call, const char *otherwise) {
    const bool own_cases = hb_is_set(&call->settings, HB_SET_DATA) || hb_runs_programs(&call->settings);
    return hb_or(hb_argument(call), own_cases ? NULL : otherwise);
}

hb_status hb_measuring_plan(hb_call *call, const char *name, hb_experiments *experiments, hb_cases *cases) {
    hb_arena *arena = &call->arena;
    hb_suite suite = {.experiments = {&(hb_experiment *){&(hb_experiment){0}}, .count = 1}};
    HB_TRY(name ? hb_suite_read(arena, name, &suite) : HB_OK);
    HB_TRY(hb_experiments_apply(arena, suite.experiments, &call->settings, experiments));
    HB_TRY(hb_experiments_refuse_sim(*experiments));
    HB_TRY(hb_plan_cases(arena, *experiments, cases));
    hb_tell_unused(&call->settings, *cases);
    return HB_OK;
}

hb_run_record *hb_measuring_new_run(hb_call *call, const hb_measuring *measuring, const char *suite,
                                    hb_cases cases) {
    return HB_MAKE(&call->arena, hb_run_record, .tag = measuring->tag, .command = call->words, .cases = cases,
                   .plan = {suite,
                            .options = hb_experiment_values(&call->arena, &call->settings, HB_ALL_SETTINGS),
                            .score_version = HB_NONE});
}

/* Repeating the first command with --resume added is fine. Changing it is not. */
static hb_status check_unchanged(hb_call *call, const hb_measuring *options, const hb_run_record *run) {
    const char *changed = options->tag && !hb_same(run->tag, options->tag) ? "tag" : NULL;
    HB_EACH (value, hb_experiment_values(&call->arena, &call->settings, HB_ALL_SETTINGS)) {
        changed = hb_value_equal(value, hb_values_get(run->plan.options, value.name)) ? changed : value.name;
    }
    if (changed) {
        return HB_FAIL(HB_BAD_INPUT, "--resume goes on with the run's own settings, and cannot change --%s",
                       changed);
    }
    if (hb_argument(call) && !hb_same(run->plan.suite, hb_argument(call))) {
        return HB_FAIL(HB_BAD_INPUT, "--resume cannot change the run's %s to %s",
                       run->plan.papers.count ? "paper" : "suite", hb_argument(call));
    }
    return HB_OK;
}

hb_status hb_measuring_resume(hb_call *call, hb_measuring *measuring, bool of_papers) {
    hb_sweep *sweep = &measuring->sweep;
    const char *run_id;
    hb_run_record *run;
    HB_TRY(hb_store_open_run(&call->arena, hb_db_name(call), measuring->resume, HB_STORE_WRITE, &sweep->store,
                             &run_id));
    HB_TRY(hb_store_read_run(&call->arena, sweep->store, run_id, &run));
    if (of_papers != (run->plan.papers.count > 0)) {
        return HB_FAIL(HB_BAD_INPUT, "run %s goes on with `hetbench %s --resume`", run_id,
                       of_papers ? "run" : "reproduce");
    }
    HB_TRY(check_unchanged(call, measuring, run));
    return hb_sweep_resume(sweep, run);
}

void hb_measuring_start(const hb_call *call, const hb_measuring *measuring) {
    const hb_sweep *sweep = &measuring->sweep;
    if (hb_store_advice(sweep->store)) {
        hb_tell("%s", hb_store_advice(sweep->store));
    }
    if (call->db) {
        snprintf(how_to_resume, sizeof how_to_resume,
                 "\nhetbench: to go on, run with --resume %s and the same --db\n", sweep->run->run_id);
        hb_scratch_set_interrupt_message(how_to_resume);
    }
}

hb_status hb_measuring_stop(hb_call *call, const hb_measuring *measuring, hb_run_record **run) {
    hb_scratch_set_interrupt_message(NULL);
    HB_TRY(hb_store_read_run(&call->arena, measuring->sweep.store, measuring->sweep.run->run_id, run));
    if (!call->json && (*run)->plan.score_version <= 0) {
        hb_print_run(stdout, *run);
        fflush(stdout);
    }
    return HB_OK;
}

static bool needs_gpu(const hb_case *one) {
    const hb_variant *variant;
    return one->plan.program ? one->plan.program->gpu
                             : !one->command && hb_variant_find(one->variant, &variant) == HB_OK &&
                                   variant->device == HB_DEVICE_CUDA;
}

const char *hb_wrongly_skipped(hb_arena *arena, hb_values named_variants, hb_cases cases) {
    hb_texts ran = {0}; /* a variant that only some algorithms have is not lacking if it runs those */
    bool lacks_gpu = false;
    HB_EACH (one, cases) {
        if (!hb_case_is(one, HB_CASE_SKIPPED)) {
            hb_texts_include(arena, &ran, one->variant);
        }
        lacks_gpu |= hb_case_is(one, HB_CASE_SKIPPED) && needs_gpu(one);
    }
    HB_EACH (one, cases) {
        if (!hb_texts_have(ran, one->variant) &&
            hb_values_hold(named_variants, hb_text(NULL, one->variant))) {
            return hb_format(arena, "--variant %s is unavailable: %s", one->variant,
                             hb_or(one->outcome.reason, ""));
        }
    }
    return lacks_gpu ? hb_dead_gpu(arena) : NULL;
}

/* Pending comes first, so that a script can resume until the status is another. That one covers the whole
 * run. */
hb_exit hb_measuring_exit(const hb_run_record *run, size_t lost) {
    HB_SCOPED_ARENA(scratch);
    const hb_cases cases = run->cases;
    const size_t pending = hb_cases_count(cases, HB_CASE_PENDING);
    const size_t wrong = hb_cases_count(cases, HB_CASE_WRONG) + hb_cases_count(cases, HB_CASE_UNCONVERGED);
    const bool nothing = hb_cases_count(cases, HB_CASE_SKIPPED) == cases.count;
    const char *lacking = hb_wrongly_skipped(
        &scratch, hb_value_members(hb_values_get(run->plan.options, hb_settings[HB_SET_VARIANT].name)),
        cases);
    if (lacking) {
        hb_tell("%s", lacking);
    }
    if (wrong || lost) {
        hb_tell("of %zu cases, %zu wrong or unconverged, and %zu failed or timed out", cases.count, wrong,
                lost);
    }
    if (nothing) {
        hb_tell("nothing ran: every case was skipped");
    }
    if (pending) {
        hb_tell("the budget ended with %zu of %zu cases pending", pending, cases.count);
        return HB_EXIT_PENDING;
    }
    return wrong ? HB_EXIT_WRONG : lost || nothing || lacking ? HB_EXIT_UNMEASURED : HB_EXIT_DONE;
}

hb_status hb_measuring_finish(hb_call *call, const hb_measuring *measuring, const hb_report_subject *subject,
                              hb_values more) {
    if (call->out) {
        const char *page;
        HB_TRY(hb_write_run_report(call, subject, measuring->resume, &page));
        HB_ADD(&call->arena, more, hb_text("report", page));
    }
    if (call->json) {
        hb_values document = hb_record_values(&call->arena, &hb_run_record_type, subject->run, 0);
        hb_values_update(&call->arena, &document, more);
        HB_TRY(hb_print_json(call, document));
    }
    if (call->exit == HB_EXIT_PENDING && *how_to_resume) {
        fputs(how_to_resume + 1, stderr);
    }
    return HB_OK;
}
