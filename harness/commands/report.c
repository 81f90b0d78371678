/* hetbench report: stored runs as a page, a summary and figures. */
#include "harness/commands/report.h"

#include "harness/json.h"
#include "harness/output.h"
#include "plots/report.h"
#include "results/claims/judge.h"
#include "results/compare/compare.h"
#include "results/exchange.h"

enum { KEY_RUN = HB_FIRST_KEY, KEY_ALL };

typedef struct {
    const char **references; /* room for every word of the command */
    int count;
    bool all;
} report_options;

static hb_status spare_inputs(const hb_call *call, const char *path, const report_options *options) {
    HB_TRY(hb_output_spares(path, &call->db, 1));
    return hb_output_spares(path, options->references, options->count);
}

static hb_status describe(hb_arena *arena, const hb_report_subject *subject, json_t *written) {
    json_t *verdicts, *contenders, *ids;
    HB_TRY(hb_claims_judge(arena, subject->run, &verdicts));
    HB_TRY(hb_compare_contenders(arena, subject->run, &contenders));
    HB_TRY(hb_json_own(arena, json_array(), &ids));
    for (size_t i = 0; !subject->run && i < json_array_size(subject->runs); i++) {
        json_array_append(ids, json_object_get(json_array_get(subject->runs, i), "run_id"));
    }
    json_array_append(ids, json_object_get(subject->run, "run_id"));
    return hb_json_merge(written,
                         json_pack("{sO? sO sO sO}", "run_id", json_object_get(subject->run, "run_id"),
                                   "run_ids", ids, "claims", verdicts, "contenders", contenders));
}

static hb_status write_report(hb_call *call, const hb_report_subject *subject, const report_options *options,
                              json_t **written) {
    json_t *figures;
    char *page, *summary;
    HB_TRY(hb_arena_printf(&call->arena, &page, "%s/index.html", call->out));
    HB_TRY(hb_arena_printf(&call->arena, &summary, "%s/summary.md", call->out));
    HB_TRY(spare_inputs(call, page, options));
    HB_TRY(spare_inputs(call, summary, options));
    HB_TRY(hb_output_create(call));
    const hb_status status = hb_write_report(&call->arena, subject, call->out, &figures);
    if (status == HB_UNAVAILABLE) {
        hb_tell("%s", hb_error());
    } else if (status != HB_OK) {
        return status;
    }

    if (!call->json) {
        printf("Report: %s\n", page);
    }
    HB_TRY(hb_json_own(&call->arena,
                       json_pack("{so so sO}", "page", hb_json_string(page), "summary",
                                 hb_json_string(summary), "figures", figures),
                       written));
    return describe(&call->arena, subject, *written);
}

hb_status hb_report_run(hb_call *call, const json_t *run, const char *reference, json_t **written) {
    return write_report(call, &(hb_report_subject){.run = run},
                        &(report_options){.references = &reference, .count = 1}, written);
}

static hb_status take(void *target, int key, const char *text) {
    report_options *options = target;
    if (key == KEY_ALL) {
        options->all = true;
    } else {
        options->references[options->count++] = text;
    }
    return options->all && options->count ? HB_FAIL(HB_BAD_INPUT, "give either --all or --run") : HB_OK;
}

static hb_status read_named(hb_arena *arena, const char *database, const report_options *options,
                            hb_report_subject *subject) {
    json_t *runs, *run = NULL;
    HB_TRY(hb_json_own(arena, json_array(), &runs));
    for (int i = 0; i < options->count; i++) {
        HB_TRY(hb_read_named_run(arena, database, options->references[i], &run));
        for (int j = 0; j < i; j++) {
            if (hb_json_is(json_array_get(runs, j), "run_id", hb_json_text(run, "run_id"))) {
                return HB_FAIL(HB_BAD_INPUT, "--run %s and --run %s are the same run", options->references[j],
                               options->references[i]);
            }
        }
        HB_TRY(hb_json_append(runs, json_incref(run)));
    }
    *subject = options->count == 1 ? (hb_report_subject){.run = run}
                                   : (hb_report_subject){.runs = runs, .apart = true};
    return HB_OK;
}

static hb_status read_database(hb_arena *arena, const char *database, bool all, hb_report_subject *subject) {
    hb_store *store;
    const char *latest;
    json_t *runs, *run = NULL;
    HB_TRY(hb_store_open_run(arena, database, NULL, HB_STORE_READ, &store, &latest));
    HB_TRY(hb_store_read_outlines(arena, store, &runs));
    HB_TRY(all ? HB_OK : hb_store_read_run(arena, store, latest, &run));
    *subject = (hb_report_subject){.run = run, .runs = runs};
    return HB_OK;
}

hb_status hb_command_report(hb_call *call) {
    static const struct argp_option own[] = {
        {"run", KEY_RUN, "RUN", 0,
         "An id, tag:TEXT, latest, a database or an export. Repeat it to draw runs side by side", 0},
        {"all", KEY_ALL, NULL, 0, "Draw the database's machines side by side, and each one's history", 0},
        {0}};
    static const hb_syntax syntax = {.shared = HB_WITH_DB | HB_WITH_OUT, .options = own, .take = take};
    report_options options = {0};
    HB_TRY(HB_NEW(&call->arena, options.references, call->argc));
    HB_TRY(hb_parse_options(call, &syntax, &options));
    HB_TRY(hb_output_check(call));

    const char *database = hb_db_name(call);
    hb_report_subject subject;
    json_t *written;
    HB_TRY(options.count ? read_named(&call->arena, database, &options, &subject)
                         : read_database(&call->arena, database, options.all, &subject));
    HB_TRY(write_report(call, &subject, &options, &written));
    return call->json ? hb_print_json(call, json_incref(written)) : HB_OK;
}
