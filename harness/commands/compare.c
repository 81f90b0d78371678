/* hetbench compare: two runs, case by case. */
#include "results/compare/compare.h"
#include "harness/commands/command.h"
#include "plots/report/parts.h"
#include "results/exchange/exchange.h"

hb_status hb_command_compare(hb_call *call) {
    static const hb_syntax syntax = {
        .usage = "RUN RUN", .least_arguments = 2, .most_arguments = 2, .shared = HB_WITH_DB};
    hb_arena *arena = &call->arena;
    hb_run_record *runs[2];
    HB_TRY(hb_parse_options(call, &syntax, NULL));
    for (size_t i = 0; i < HB_COUNT(runs); i++) {
        HB_TRY(hb_read_named_run(arena, hb_db_name(call), call->arguments[i], &runs[i]));
    }
    if (hb_same(runs[0]->run_id, runs[1]->run_id)) {
        hb_tell("%s and %s are the same run", call->arguments[0], call->arguments[1]);
    }
    const int64_t versions[] = {runs[0]->plan.score_version, runs[1]->plan.score_version};
    if (versions[0] > 0 && versions[1] > 0 && versions[0] != versions[1]) {
        hb_tell("these are runs of two versions of the score suite, so their scores cannot be compared");
    }
    hb_comparison comparison = hb_compare_runs(arena, runs[0], runs[1]);
    for (int side = 0; side < 2; side++) {
        comparison.references[side] = hb_after(call->arguments[side], HB_REFERENCE_PREFIX);
    }
    hb_find_differences(arena, &comparison);
    HB_EACH (unmatched, comparison.unmatched) {
        call->exit = hb_same(unmatched.cause, "answer") ? HB_EXIT_WRONG : call->exit;
    }
    if (call->json) {
        return hb_print_json(call, hb_comparison_values(arena, &comparison));
    }
    hb_sections sections = {0};
    hb_add_comparison(arena, &comparison, &sections);
    hb_sections_tidy(&sections);
    hb_render_text(stdout, HB_COMPARISON_LEAD, sections);
    return HB_OK;
}
