/* hetbench history: each case over commits, with its steps. */
#include "core/system/git.h"
#include "harness/commands/output.h"
#include "harness/plan/cases.h"
#include "harness/suites/experiment.h"
#include "harness/suites/suite.h"
#include "plots/report/timelines.h"
#include "results/exchange/benchmarks.h"

/* Keeps the timelines of a suite's workloads and variants, and gives the suite's folder. */
static hb_status select_suite(hb_arena *arena, const char *name, hb_timelines *timelines,
                              const char **folder) {
    hb_suite suite;
    hb_cases cases;
    hb_map planned = {0};
    HB_TRY(hb_suite_read(arena, name, &suite));
    HB_TRY(hb_plan_cases(arena, suite.experiments, &cases));
    *folder = hb_experiment_folder(arena, suite.experiments.items[0]);
    HB_EACH (one, cases) {
        hb_group_add(arena, &planned, one->workload, one);
    }
    hb_timelines kept = {0};
    HB_EACH (timeline, *timelines) {
        bool wanted = false;
        HB_EACH (one, cases) { /* only a built program knows its benchmarks' names */
            wanted |= one->plan.program && one->plan.program->format && hb_benchmark_name(timeline->one) &&
                      hb_same(one->variant, timeline->one->variant) &&
                      (!one->plan.experiments.count ||
                       hb_texts_have(timeline->one->plan.experiments, one->plan.experiments.items[0]));
        }
        HB_EACH (one, hb_group(hb_map_get(&planned, timeline->one->workload))) {
            wanted |= one->plan.program || (hb_same(one->variant, timeline->one->variant) &&
                                            hb_same(one->plan.source.data, timeline->one->plan.source.data));
        }
        if (wanted) {
            HB_ADD(arena, kept, timeline);
        }
    }
    *timelines = kept;
    return HB_OK;
}

hb_status hb_command_history(hb_call *call) {
    static const hb_syntax syntax = {
        .usage = "[SUITE]", .most_arguments = 1, .shared = HB_WITH_DB | HB_WITH_OUT};
    hb_arena *arena = &call->arena;
    const char *folder = ".";
    hb_store *store;
    hb_timelines timelines;
    HB_TRY(hb_parse_options(call, &syntax, NULL));
    HB_TRY(call->out ? hb_output_check(call) : HB_OK);
    HB_TRY(hb_store_open(arena, hb_db_name(call), HB_STORE_READ, &store));
    HB_TRY(hb_read_timelines(arena, store, &timelines));
    HB_TRY(hb_argument(call) ? select_suite(arena, hb_argument(call), &timelines, &folder) : HB_OK);
    const char *root;
    folder = hb_git_root(arena, folder, &root) == HB_OK ? folder : ".";
    const hb_map order = hb_commit_order(arena, hb_git_line(arena, folder), hb_git_commits(arena, folder));
    hb_timelines kept = {0};
    HB_EACH (timeline, timelines) {
        hb_timeline_sort(arena, timeline, &order);
        if (timeline->readings.count) {
            HB_ADD(arena, kept, timeline);
        }
    }
    if (!kept.count) {
        return HB_FAIL(HB_BAD_INPUT, "%s has no measurement%s%s", hb_db_name(call),
                       hb_argument(call) ? " of that suite" : "", timelines.count ? " on this branch" : "");
    }
    const hb_history history = hb_history_of(arena, kept);
    hb_values document = call->json ? hb_history_values(arena, history) : (hb_values){0};
    if (!call->json) {
        hb_render_text(stdout, hb_history_heading(arena, history), hb_history_sections(arena, history));
    }
    if (call->out) {
        const char *page;
        HB_TRY(hb_output_page(call, (hb_texts){&call->db, .count = 1}, &page));
        HB_TRY(hb_output_drawn(call, page, hb_write_history(arena, kept, call->out, call->force)));
        HB_ADD(arena, document, hb_text("page", page));
    }
    return call->json ? hb_print_json(call, document) : HB_OK;
}
