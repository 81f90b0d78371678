/* hetbench export: results to standard output. */
#include "harness/commands/command.h"
#include "results/exchange/exchange.h"
#include "results/exchange/redact.h"

#include <inttypes.h>
#include <string.h>

enum { KEY_FORMAT = HB_FIRST_KEY, KEY_RUN, KEY_ANONYMOUS };

enum { FORMAT_JSON, FORMAT_CSV, FORMAT_GBENCH };

typedef struct {
    size_t format;
    const char *run;
    bool anonymous;
} export_options;

static hb_status take(void *target, int key, const char *text) {
    static const char *const formats[] = {
        [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv", [FORMAT_GBENCH] = "gbench"};
    export_options *options = target;
    if (key == KEY_ANONYMOUS) {
        options->anonymous = true;
        return HB_OK;
    }
    if (key == KEY_RUN) {
        options->run = text;
        return HB_OK;
    }
    for (options->format = 0; options->format < HB_COUNT(formats); options->format++) {
        if (strcmp(text, formats[options->format]) == 0) {
            return HB_OK;
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "unknown --format '%s'; there are json, csv and gbench", text);
}

static hb_status export_gbench(hb_call *call, const char *database, export_options options) {
    hb_run_record *run;
    int64_t left_out;
    HB_TRY(hb_read_named_run(&call->arena, database, options.run, &run));
    run = hb_redact(
        &call->arena,
        &(hb_redactor){&call->arena, .level = options.anonymous ? HB_REDACT_NAMES : HB_REDACT_NOTHING}, run);
    const hb_values document = hb_export_gbench(&call->arena, run, &left_out);
    if (left_out) {
        hb_tell("cases left out, as they have no verified time: %" PRId64, left_out);
    }
    return hb_print_json(call, document);
}

hb_status hb_command_export(hb_call *call) {
    static const struct argp_option own[] = {
        {"format", KEY_FORMAT, "json|csv|gbench", 0,
         "Everything, for import (the default); a row for each case; or one run, for Google Benchmark's "
         "tools",
         0},
        {"run", KEY_RUN, "RUN", 0, "Only this run: an id, tag:TEXT, latest, a database or an export", 0},
        {"anonymous", KEY_ANONYMOUS, NULL, 0, "Leave out host names, user names, folders, UUIDs and commands",
         0},
        {0}};
    static const hb_syntax syntax = {.shared = HB_WITH_DB, .options = own, .take = take};
    export_options options = {0};
    HB_TRY(hb_parse_options(call, &syntax, &options));
    if (options.format == FORMAT_CSV && call->json) {
        return HB_FAIL(HB_BAD_INPUT, "--json and --format csv ask for different formats");
    }
    const char *path = hb_db_name(call), *run_id = NULL;
    if (options.format == FORMAT_GBENCH) {
        return export_gbench(call, path, options);
    }
    hb_store *store;
    HB_TRY(options.run ? hb_open_named_run(&call->arena, path, options.run, &store, &run_id)
                       : hb_store_open(&call->arena, path, HB_STORE_READ, &store));
    hb_texts ids = {&run_id, .count = 1};
    HB_TRY(run_id ? HB_OK : hb_store_run_ids(&call->arena, store, &ids));
    HB_TRY(options.anonymous ? hb_anonymous_copy(&call->arena, store, ids, &store) : HB_OK);
    call->printed = true;
    return (options.format == FORMAT_CSV ? hb_export_csv : hb_export_json)(store, ids, stdout);
}
