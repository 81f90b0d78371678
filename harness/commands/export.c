/* hetbench export: results to standard output. */
#include "harness/command.h"
#include "results/exchange.h"

#include <string.h>

enum { KEY_FORMAT = HB_FIRST_KEY, KEY_RUN };

typedef struct {
    bool csv;
    const char *run;
} export_options;

static hb_status take(void *target, int key, const char *text) {
    export_options *options = target;
    if (key == KEY_RUN) {
        options->run = text;
    } else if (strcmp(text, "csv") == 0 || strcmp(text, "json") == 0) {
        options->csv = strcmp(text, "csv") == 0;
    } else {
        return HB_FAIL(HB_BAD_INPUT, "unknown --format '%s'; there are json and csv", text);
    }
    return HB_OK;
}

hb_status hb_command_export(hb_call *call) {
    static const struct argp_option own[] = {
        {"format", KEY_FORMAT, "json|csv", 0, "Everything, for import (the default); or a row for each case",
         0},
        {"run", KEY_RUN, "RUN", 0, "Only this run: an id, tag:TEXT, latest or a database file", 0},
        {0}};
    static const hb_syntax syntax = {.shared = HB_WITH_DB, .options = own, .take = take};
    export_options options = {0};
    HB_TRY(hb_parse_options(call, &syntax, &options));
    if (options.csv && call->json) {
        return HB_FAIL(HB_BAD_INPUT, "--json and --format csv ask for different formats");
    }
    const char *path = call->db ? call->db : "none", *run_id = NULL;
    hb_store *store;
    HB_TRY(options.run ? hb_store_open_run(&call->arena, path, options.run, HB_STORE_READ, &store, &run_id)
                       : hb_store_open(&call->arena, path, HB_STORE_READ, &store));
    if (options.csv) {
        return hb_export_csv(store, run_id, stdout);
    }
    json_t *document;
    HB_TRY(hb_export_json(&call->arena, store, run_id, &document));
    return hb_print_json(call, json_incref(document));
}
