/* hetbench import: results in from exports and other databases. */
#include "harness/command.h"
#include "harness/json.h"
#include "results/exchange.h"

#include <inttypes.h>
#include <limits.h>

hb_status hb_command_import(hb_call *call) {
    static const hb_syntax syntax = {
        .usage = "FILE...", .least_arguments = 1, .most_arguments = INT_MAX, .shared = HB_WITH_DB};
    HB_TRY(hb_parse_options(call, &syntax, NULL));

    json_t *files;
    HB_TRY(hb_json_own(&call->arena, json_array(), &files));
    for (int i = 0; i < call->argument_count; i++) {
        json_t *runs;
        HB_TRY(hb_import_read(&call->arena, call->arguments[i], &runs));
        HB_TRY(hb_json_append(files,
                              json_pack("{sosO}", "path", hb_json_string(call->arguments[i]), "runs", runs)));
    }
    hb_store *store;
    hb_import_counts counts;
    HB_TRY(hb_store_open(&call->arena, hb_db_name(call), HB_STORE_WRITE, &store));
    HB_TRY(hb_import_merge(store, files, &counts));

    if (call->json) {
        return hb_print_json(call, json_pack("{sIsIsIsI}", "runs_added", (json_int_t)counts.runs_added,
                                             "cases_added", (json_int_t)counts.cases_added, "cases_updated",
                                             (json_int_t)counts.cases_updated, "cases_known",
                                             (json_int_t)counts.cases_known));
    }
    printf("Runs added: %" PRId64 ". Cases added: %" PRId64 ", updated: %" PRId64 ", already there: %" PRId64
           ".\n",
           counts.runs_added, counts.cases_added, counts.cases_updated, counts.cases_known);
    return HB_OK;
}
