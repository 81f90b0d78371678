/* hetbench compare: two runs, case by case. */
#include "results/compare/compare.h"
#include "harness/command.h"
#include "plots/layout.h"
#include "plots/table.h"
#include "results/exchange.h"

hb_status hb_command_compare(hb_call *call) {
    static const hb_syntax syntax = {
        .usage = "RUN RUN", .least_arguments = 2, .most_arguments = 2, .shared = HB_WITH_DB};
    HB_TRY(hb_parse_options(call, &syntax, NULL));

    json_t *runs[2], *comparison, *sections;
    for (size_t i = 0; i < HB_COUNT(runs); i++) {
        HB_TRY(hb_read_named_run(&call->arena, hb_db_name(call), call->arguments[i], &runs[i]));
    }
    if (hb_json_is(runs[0], "run_id", hb_json_text(runs[1], "run_id"))) {
        hb_tell("%s and %s are the same run", call->arguments[0], call->arguments[1]);
    }
    HB_TRY(hb_compare_runs(&call->arena, runs[0], runs[1], &comparison));
    if (call->json) {
        return hb_print_json(call, json_incref(comparison));
    }
    HB_TRY(hb_layout_comparison(&call->arena, runs[0], runs[1], comparison, &sections));
    return hb_print_sections(stdout, HB_COMPARISON_LEAD, sections);
}
