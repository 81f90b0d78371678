/* hetbench bisect: finds the first commit at which a suite regressed. */
#include "harness/gate/bisect.h"
#include "core/system/git.h"
#include "harness/commands/gating.h"
#include "harness/plan/cases.h"
#include "plots/render/document.h"

static const char *const state_names[] = {
    [HB_COMMIT_GOOD] = "good", [HB_COMMIT_BAD] = "bad", [HB_COMMIT_UNTESTABLE] = "untestable"};

static hb_values bisection_values(hb_arena *arena, const hb_bisection *found) {
    const bool exact = found->suspects.count == 1;
    hb_values trials = {0};
    HB_EACH (trial, found->trials) {
        HB_ADD(arena, trials,
               hb_object(NULL, HB_VALUES(arena, hb_text("commit", trial.commit),
                                         hb_text("verdict", state_names[trial.state]),
                                         hb_text("reason", trial.detail))));
    }
    return HB_VALUES(arena, hb_text("commit", exact ? found->suspects.items[0] : NULL),
                     exact ? hb_null("range") : hb_text_array(arena, "range", found->suspects),
                     hb_text("last_good", found->last_good), hb_real("explained", found->explained),
                     hb_array_of("trials", trials));
}

static void print_bisection(hb_arena *arena, const hb_bisection *found) {
    hb_sections sections = {0};
    hb_texts suspects = {0};
    HB_EACH (commit, found->suspects) {
        HB_ADD(arena, suspects, hb_join(arena, commit, " ", hb_git_subject(arena, found->root, commit)));
    }
    hb_section *table = hb_section_add(arena, &sections, "Commits tried", "commit|verdict|why");
    HB_EACH (trial, found->trials) {
        HB_ROW(arena, table, hb_format(arena, "%.12s", trial.commit), state_names[trial.state], trial.detail);
    }
    hb_notes_add(arena, &sections,
                 suspects.count == 1 ? "The first bad commit"
                                     : "The first bad commit is one of these, which could not all be tested",
                 suspects);
    if (found->explained < 0.5) {
        sections.items[1]->remark = hb_format(
            arena, "It explains only %.0f%% of the regression. Bisect again, with it as GOOD, for the rest.",
            100 * found->explained);
    }
    hb_render_text(stdout, hb_format(arena, "The last good commit is %s.", found->last_good), sections);
}

hb_status hb_command_bisect(hb_call *call) {
    static const struct argp_option own_options[] = {HB_GATING_OPTIONS, {0}};
    static const hb_syntax syntax = {.usage = "SUITE GOOD BAD",
                                     .least_arguments = 3,
                                     .most_arguments = 3,
                                     .settings = HB_ALL_SETTINGS,
                                     .options = own_options,
                                     .take = hb_gating_take};
    const double started = hb_now();
    hb_gating options = {0};
    hb_experiments experiments;
    hb_cases cases;
    hb_bisection found;
    HB_TRY(hb_gating_open(call, &syntax, &options, &options));
    HB_TRY(hb_measuring_plan(call, hb_argument(call), &experiments, &cases));
    HB_TRY(hb_stage_cases(&call->arena, options.gate.scratch, cases));
    options.gate.setup_seconds = hb_now() - started;
    HB_TRY(hb_bisect(&options.gate, experiments, cases, options.checkouts, call->arguments[1],
                     call->arguments[2], &found));
    if (call->json) {
        return hb_print_json(call, bisection_values(&call->arena, &found));
    }
    print_bisection(&call->arena, &found);
    return HB_OK;
}
