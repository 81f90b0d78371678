/* hetbench import: results in from exports and other databases. */
#include "harness/commands/command.h"
#include "results/exchange/exchange.h"

#include <inttypes.h>
#include <limits.h>

static hb_status merge_all(const hb_call *call, hb_store *const *sources, hb_store *store,
                           hb_merge_counts *counts) {
    for (int i = 0; i < call->argument_count; i++) {
        const hb_status status = hb_import(sources[i], store, counts);
        if (status != HB_OK) {
            return HB_FAIL(status, "%s: %s", call->arguments[i], hb_error());
        }
    }
    return HB_OK;
}

/* All the files are read before the database is touched, and go into it in one transaction. */
hb_status hb_command_import(hb_call *call) {
    static const hb_syntax syntax = {
        .usage = "FILE...", .least_arguments = 1, .most_arguments = INT_MAX, .shared = HB_WITH_DB};
    hb_arena *arena = &call->arena;
    HB_TRY(hb_parse_options(call, &syntax, NULL));
    hb_store *store, **sources = hb_allocate(arena, (size_t)call->argument_count, sizeof(void *));
    for (int i = 0; i < call->argument_count; i++) {
        HB_TRY(hb_open_results(arena, call->arguments[i], &sources[i]));
    }
    hb_merge_counts counts = {0};
    HB_TRY(hb_store_open(arena, hb_db_name(call), HB_STORE_WRITE, &store));
    HB_TRY(hb_store_begin(store, HB_STORE_WRITE));
    HB_TRY(hb_store_end(store, merge_all(call, sources, store, &counts)));
    if (call->json) {
        return hb_print_json(call, HB_VALUES(arena, hb_integer("runs_added", counts.runs_added),
                                             hb_integer("cases_added", counts.cases_added),
                                             hb_integer("cases_updated", counts.cases_updated),
                                             hb_integer("cases_known", counts.cases_known)));
    }
    printf("Runs added: %" PRId64 ". Cases added: %" PRId64 ", updated: %" PRId64 ", already there: %" PRId64
           ".\n",
           counts.runs_added, counts.cases_added, counts.cases_updated, counts.cases_known);
    return HB_OK;
}
