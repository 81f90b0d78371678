/* hetbench report: a stored run as a page, a summary and figures. */
#include "harness/commands/report.h"

#include "harness/json.h"
#include "harness/output.h"
#include "plots/report.h"
#include "results/claims/judge.h"
#include "results/store.h"

hb_status hb_report_run(hb_call *call, const json_t *run, const char *reference, json_t **written) {
    json_t *figures, *verdicts;
    const char *const inputs[] = {call->db, reference};
    char *page, *summary;
    HB_TRY(hb_arena_printf(&call->arena, &page, "%s/index.html", call->out));
    HB_TRY(hb_arena_printf(&call->arena, &summary, "%s/summary.md", call->out));
    HB_TRY(hb_output_spares(page, inputs, HB_COUNT(inputs)));
    HB_TRY(hb_output_spares(summary, inputs, HB_COUNT(inputs)));
    HB_TRY(hb_output_create(call));
    const hb_status status = hb_write_report(&call->arena, run, call->out, &figures);
    if (status == HB_UNAVAILABLE) {
        hb_tell("%s", hb_error());
    } else if (status != HB_OK) {
        return status;
    }

    if (!call->json) {
        printf("Report: %s\n", page);
    }
    HB_TRY(hb_claims_judge(&call->arena, run, &verdicts));
    return hb_json_own(&call->arena,
                       json_pack("{sssososOsO}", "run_id", hb_json_text(run, "run_id"), "page",
                                 hb_json_string(page), "summary", hb_json_string(summary), "figures", figures,
                                 "claims", verdicts),
                       written);
}

static hb_status take(void *reference, int key, const char *text) {
    (void)key;
    *(const char **)reference = text;
    return HB_OK;
}

hb_status hb_command_report(hb_call *call) {
    static const struct argp_option own[] = {
        {"run", HB_FIRST_KEY, "RUN", 0, "An id, tag:TEXT, latest (the default) or a database file", 0}, {0}};
    static const hb_syntax syntax = {.shared = HB_WITH_DB | HB_WITH_OUT, .options = own, .take = take};
    const char *reference = NULL, *run_id;
    HB_TRY(hb_parse_options(call, &syntax, &reference));
    HB_TRY(hb_output_check(call));

    hb_store *store;
    json_t *run, *written;
    HB_TRY(hb_store_open_run(&call->arena, call->db ? call->db : "none", reference, HB_STORE_READ, &store,
                             &run_id));
    HB_TRY(hb_store_read_run(&call->arena, store, run_id, &run));
    HB_TRY(hb_report_run(call, run, reference, &written));
    return call->json ? hb_print_json(call, json_incref(written)) : HB_OK;
}
