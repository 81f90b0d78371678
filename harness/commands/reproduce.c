/* hetbench reproduce: runs papers' experiments, judges their claims, and draws their figures. */
#include "harness/commands/measuring.h"
#include "harness/output.h"
#include "harness/papers/paper.h"
#include "harness/papers/plan.h"
#include "plots/table.h"
#include "results/claims/judge.h"
#include "results/claims/selection.h"

#include <string.h>

enum { KEY_SCALE = HB_AFTER_MEASURING, KEY_NO_CEILINGS };

typedef struct {
    hb_measuring common;
    const char *scale;
    bool no_ceilings;
} choices;

static hb_status take(void *target, int key, const char *text) {
    choices *chosen = target;
    if (key == KEY_NO_CEILINGS) {
        chosen->no_ceilings = true;
        return HB_OK;
    }
    if (key != KEY_SCALE) {
        return hb_measuring_take(&chosen->common, key, text);
    }
    chosen->scale = text;
    return strcmp(text, "quick") == 0 || strcmp(text, "full") == 0
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "--scale: '%s' is neither quick nor full", text);
}

/* The options of `run`, less those that would change what a claim is about. */
static hb_status list_options(hb_arena *arena, const struct argp_option **options) {
    static const struct argp_option own[] = {
        {"scale", KEY_SCALE, "quick|full", 0, "Small problems (the default), or those of the papers' size",
         0},
        {"no-ceilings", KEY_NO_CEILINGS, NULL, 0, "Do not measure the machine's peak rates", 0},
        HB_MEASURING_OPTIONS,
        {0}};
    static const char *const left_out[] = {"algo",          "variant",   "param",    "data",
                                           "rows",          "cols",      "threads",  "ranks",
                                           "device-memory", "contender", "normalize"};
    HB_TRY(hb_experiment_options(arena, own, options));
    struct argp_option *kept = (struct argp_option *)*options;
    for (const struct argp_option *option = kept; option->name; option++) {
        bool keep = true;
        for (size_t i = 0; i < HB_COUNT(left_out); i++) {
            keep = keep && strcmp(option->name, left_out[i]) != 0;
        }
        *kept = *option;
        kept += keep;
    }
    *kept = (struct argp_option){0};
    return HB_OK;
}

static hb_status begin(hb_call *call, choices *chosen, json_t **run) {
    hb_sweep *sweep = &chosen->common.sweep;
    const char *name = call->argument_count ? call->arguments[0] : NULL;
    const char *scale = chosen->scale ? chosen->scale : "quick";
    json_t *papers, *cases;
    HB_TRY(hb_papers_read(&call->arena, name, scale, &papers));
    HB_TRY(hb_output_check(call));
    HB_TRY(hb_papers_plan(&call->arena, sweep->driver.scratch, papers, chosen->common.settings, &cases));
    HB_TRY(hb_measuring_new_run(call, &chosen->common, name, cases, run));
    HB_TRY(
        hb_json_merge(json_object_get(*run, "plan"), json_pack("{ss so sO}", "scale", scale, "out",
                                                               hb_json_string(call->out), "papers", papers)));
    sweep->with_ceilings = !chosen->no_ceilings;
    return hb_sweep_begin(sweep, hb_db_name(call), *run);
}

static hb_status resume(hb_call *call, choices *chosen, json_t **run) {
    HB_TRY(hb_measuring_resume(call, &chosen->common, true, run));
    const json_t *plan = json_object_get(*run, "plan");
    if (chosen->scale && !hb_json_is(plan, "scale", chosen->scale)) {
        return HB_FAIL(HB_BAD_INPUT, "--resume cannot change the run's scale to %s", chosen->scale);
    }
    call->out = call->out ? call->out : hb_json_optional(plan, "out");
    return hb_output_check(call);
}

/* Paper by paper, so that a run which its budget cuts short has some verdicts rather than none. */
static hb_status measure(hb_sweep *sweep, const json_t *papers) {
    for (size_t i = 0; i < json_array_size(papers); i++) {
        const json_t *paper = json_array_get(papers, i);
        HB_TRY(hb_sweep_measure(sweep, hb_json_text(paper, "name")));
        HB_TRY(hb_paper_add_repeats(sweep, paper));
        HB_TRY(hb_sweep_measure(sweep, hb_json_text(paper, "name")));
    }
    return HB_OK;
}

static size_t count_crashes(const json_t *cases) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        count += hb_json_is(record, "status", "failed") && !hb_case_over_cap(record);
    }
    return count;
}

hb_status hb_command_reproduce(hb_call *call) {
    hb_syntax syntax = {
        .usage = "[PAPER]", .most_arguments = 1, .shared = HB_WITH_DB | HB_WITH_OUT, .take = take};
    choices chosen = {0};
    json_t *run, *verdicts;
    HB_TRY(list_options(&call->arena, &syntax.options));
    HB_TRY(hb_measuring_open(call, &syntax, &chosen, &chosen.common));
    HB_TRY(chosen.common.resume ? resume(call, &chosen, &run) : begin(call, &chosen, &run));
    hb_measuring_start(call, &chosen.common);
    HB_TRY(measure(&chosen.common.sweep, hb_run_papers(run)));
    HB_TRY(hb_measuring_stop(call, &chosen.common, &run));
    HB_TRY(call->json ? HB_OK : hb_print_run(stdout, run));
    fflush(stdout);

    const json_t *cases = json_object_get(run, "cases");
    call->exit = hb_measuring_exit(cases, count_crashes(cases));
    HB_TRY(hb_claims_judge(&call->arena, run, &verdicts));
    HB_TRY(hb_json_set(run, "claims", json_incref(verdicts)));
    return hb_measuring_finish(call, &chosen.common, run);
}
