#include "harness/commands/measuring.h"

#include "core/number.h"
#include "harness/commands/report.h"
#include "harness/output.h"
#include "harness/plan/cases.h"
#include "harness/plan/staging.h"
#include "harness/plan/suite.h"
#include "harness/plan/unused.h"
#include "harness/system/scratch.h"

#include <math.h>
#include <unistd.h>

static char how_to_resume[128]; /* a signal handler may read it until the program ends */

hb_status hb_measuring_take(void *measuring, int key, const char *text) {
    hb_measuring *options = measuring;
    switch (key) {
    case HB_KEY_BUDGET:
        return hb_parse_real(text, &options->budget) == HB_OK && options->budget >= 0
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "--budget: '%s' is not a number of seconds", text);
    case HB_KEY_RESUME:
        options->resume = text;
        return HB_OK;
    case HB_KEY_TAG:
        options->tag = text;
        return HB_OK;
    case HB_KEY_SCRATCH:
        options->scratch = text;
        return HB_OK;
    default:
        return hb_experiment_take(options->settings, key, text);
    }
}

/* A resumed run goes back to the folder where it began. */
static hb_status make_out_absolute(hb_call *call) {
    char *here = *call->out != '/' ? getcwd(NULL, 0) : NULL, *absolute;
    if (here) {
        HB_TRY(hb_arena_own(&call->arena, here, free));
        HB_TRY(hb_arena_printf(&call->arena, &absolute, "%s/%s", here, call->out));
        call->out = absolute;
    }
    return HB_OK;
}

hb_status hb_measuring_open(hb_call *call, const hb_syntax *syntax, void *target, hb_measuring *measuring) {
    const double started = hb_now();
    *measuring = (hb_measuring){.budget = INFINITY, .sweep.arena = &call->arena};
    HB_TRY(hb_json_own(&call->arena, json_object(), &measuring->settings));
    HB_TRY(hb_parse_options(call, syntax, target));
    HB_TRY(hb_experiment_take_data(measuring->settings, &call->data));
    if (call->out) {
        HB_TRY(hb_output_check(call));
        HB_TRY(measuring->resume ? make_out_absolute(call) : HB_OK);
    }
    measuring->sweep.deadline = started + measuring->budget;
    return hb_driver_open(&call->arena, measuring->scratch, &measuring->sweep.driver);
}

hb_status hb_measuring_plan(hb_call *call, const hb_measuring *measuring, const char *name, json_t **cases) {
    hb_arena *arena = &call->arena;
    json_t *suite, *experiments;
    HB_TRY(name ? hb_suite_read(arena, name, &suite)
                : hb_json_own(arena, json_pack("{s[{}]}", "experiments"), &suite));
    HB_TRY(hb_experiments_apply(arena, json_object_get(suite, "experiments"), measuring->settings,
                                &experiments));
    HB_TRY(hb_experiments_refuse_sim(experiments));
    HB_TRY(hb_plan_cases(arena, experiments, cases));
    HB_TRY(hb_tell_unused(measuring->settings, *cases));
    return hb_stage_data(measuring->sweep.driver.scratch, *cases);
}

hb_status hb_measuring_new_run(hb_call *call, const hb_measuring *measuring, const char *suite, json_t *cases,
                               json_t **run) {
    return hb_json_own(&call->arena,
                       json_pack("{so sO s{so sO} sO}", "tag", hb_json_string(measuring->tag), "command",
                                 call->words, "plan", "suite", hb_json_string(suite), "options",
                                 measuring->settings, "cases", cases),
                       run);
}

/* Repeating the first command with --resume added is fine. Changing it is not. */
static hb_status check_unchanged(const hb_call *call, const hb_measuring *options, const json_t *run) {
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
        return HB_FAIL(HB_BAD_INPUT, "--resume cannot change the run's %s to %s",
                       json_object_get(plan, "papers") ? "paper" : "suite", call->arguments[0]);
    }
    return HB_OK;
}

hb_status hb_measuring_resume(hb_call *call, hb_measuring *measuring, bool of_papers, json_t **run) {
    hb_sweep *sweep = &measuring->sweep;
    HB_TRY(hb_store_open_run(&call->arena, hb_db_name(call), measuring->resume, HB_STORE_WRITE, &sweep->store,
                             &sweep->run_id));
    HB_TRY(hb_store_read_run(&call->arena, sweep->store, sweep->run_id, run));
    if (of_papers != (json_object_get(json_object_get(*run, "plan"), "papers") != NULL)) {
        return HB_FAIL(HB_BAD_INPUT, "run %s goes on with `hetbench %s --resume`", sweep->run_id,
                       of_papers ? "run" : "reproduce");
    }
    HB_TRY(check_unchanged(call, measuring, *run));
    return hb_sweep_resume(sweep, *run);
}

void hb_measuring_start(const hb_call *call, const hb_measuring *measuring) {
    const hb_sweep *sweep = &measuring->sweep;
    if (hb_store_advice(sweep->store)) {
        hb_tell("%s", hb_store_advice(sweep->store));
    }
    if (call->db) {
        snprintf(how_to_resume, sizeof how_to_resume,
                 "\nhetbench: to go on, run with --resume %s and the same --db\n", sweep->run_id);
        hb_scratch_set_farewell(how_to_resume);
    }
}

hb_status hb_measuring_stop(hb_call *call, const hb_measuring *measuring, json_t **run) {
    hb_scratch_set_farewell(NULL);
    return hb_store_read_run(&call->arena, measuring->sweep.store, measuring->sweep.run_id, run);
}

size_t hb_count_status(const json_t *cases, const char *status) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        count += hb_json_is(json_array_get(cases, i), "status", status);
    }
    return count;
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

bool hb_lacks_named_variant(const json_t *settings, const json_t *cases) {
    const json_t *named = json_object_get(settings, "variant");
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

/* Pending comes first, so that a script can resume until the status is another. That one covers the whole
 * run. */
hb_exit hb_measuring_exit(const json_t *cases, size_t lost) {
    const size_t pending = hb_count_status(cases, "pending");
    const size_t wrong = hb_count_status(cases, "wrong") + hb_count_status(cases, "unconverged");
    const bool nothing = hb_count_status(cases, "skipped") == json_array_size(cases);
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
    return wrong ? HB_EXIT_WRONG : lost || nothing ? HB_EXIT_UNMEASURED : HB_EXIT_DONE;
}

hb_status hb_measuring_finish(hb_call *call, const hb_measuring *measuring, json_t *run) {
    if (call->out) {
        json_t *written;
        HB_TRY(hb_report_run(call, run, measuring->resume, &written));
        HB_TRY(hb_json_set(run, "report", json_incref(json_object_get(written, "page"))));
    }
    HB_TRY(call->json ? hb_print_json(call, json_incref(run)) : HB_OK);
    if (call->exit == HB_EXIT_PENDING && call->db) {
        fputs(how_to_resume + 1, stderr);
    }
    return HB_OK;
}
