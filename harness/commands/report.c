/* hetbench report: stored runs as a page, a summary and figures. */
#include "harness/commands/report.h"

#include "core/system/git.h"
#include "core/system/words.h"
#include "harness/commands/output.h"
#include "plots/report/report.h"
#include "results/claims/evaluate.h"
#include "results/compare/compare.h"
#include "results/exchange/exchange.h"

enum { KEY_RUN = HB_FIRST_KEY, KEY_ALL, KEY_STYLE, KEY_ANONYMOUS, KEY_IDENTIFIERS };

typedef struct {
    hb_arena *arena;
    hb_texts references;
    bool all, paper_style;
    hb_redaction redaction;
} report_options;

static hb_status write_report(hb_call *call, const hb_report_subject *subject, hb_texts inputs,
                              const char **page, hb_figures *figures) {
    HB_TRY(hb_output_page(call, inputs, page));
    return hb_output_drawn(call, *page, hb_write_report(&call->arena, subject, call->out, figures));
}

hb_status hb_write_run_report(hb_call *call, const hb_report_subject *subject, const char *reference,
                              const char **page) {
    hb_figures figures;
    hb_report_subject shown = *subject;
    shown.redaction = HB_REDACT_PLACES;
    shown.force = call->force;
    return write_report(call, &shown, HB_WORDS(call->db, reference), page, &figures);
}

static hb_values report_values(hb_call *call, const hb_report_subject *subject, const char *page,
                               hb_figures figures) {
    hb_arena *arena = &call->arena;
    hb_redactor redactor = {arena, .level = subject->redaction == HB_REDACT_NAMES ? HB_REDACT_NAMES
                                                                                  : HB_REDACT_NOTHING};
    const hb_run_record *run = subject->run ? hb_redact(arena, &redactor, subject->run) : &(hb_run_record){0};
    hb_texts ids = {0};
    hb_values drawn = {0};
    HB_EACH (other, subject->run ? (hb_runs){(hb_run_record **)&run, .count = 1} : subject->runs) {
        HB_ADD(arena, ids, other->run_id);
    }
    HB_EACH (figure, figures) {
        HB_ADD(arena, drawn,
               hb_object(NULL, HB_VALUES(arena, hb_text("name", figure->name),
                                         hb_text("caption", figure->caption))));
    }
    return HB_VALUES(
        arena, hb_text("page", page), hb_text("summary", hb_format(arena, "%s/summary.md", call->out)),
        hb_array_of("figures", drawn), hb_text("run_id", run->run_id), hb_text_array(arena, "run_ids", ids),
        hb_evaluations_value(arena, hb_evaluate_claims(arena, run)),
        hb_contenders_value(arena, hb_compare_contenders(arena, run)));
}

static hb_status take(void *target, int key, const char *text) {
    report_options *options = target;
    if (key == KEY_ALL) {
        options->all = true;
    } else if (key == KEY_STYLE) {
        options->paper_style = hb_same(text, "paper");
        return options->paper_style || hb_same(text, "screen")
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "--style: '%s' is neither screen nor paper", text);
    } else if (key == KEY_ANONYMOUS || key == KEY_IDENTIFIERS) {
        const hb_redaction earlier = options->redaction;
        options->redaction = key == KEY_ANONYMOUS ? HB_REDACT_NAMES : HB_REDACT_NOTHING;
        return earlier == HB_REDACT_PLACES || earlier == options->redaction
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "give either --anonymous or --identifiers");
    } else {
        HB_ADD(options->arena, options->references, text);
    }
    return options->all && options->references.count ? HB_FAIL(HB_BAD_INPUT, "give either --all or --run")
                                                     : HB_OK;
}

static hb_status read_named(hb_arena *arena, const char *database, hb_texts references,
                            hb_report_subject *subject) {
    hb_runs runs = {0};
    hb_run_record *run = NULL;
    HB_EACH (reference, references) {
        HB_TRY(hb_read_named_run(arena, database, reference, &run));
        for (size_t i = 0; i < runs.count; i++) {
            if (hb_same(runs.items[i]->run_id, run->run_id)) {
                return HB_FAIL(HB_BAD_INPUT, "--run %s and --run %s are the same run", references.items[i],
                               reference);
            }
        }
        HB_ADD(arena, runs, run);
    }
    *subject =
        runs.count == 1 ? (hb_report_subject){.run = run} : (hb_report_subject){.runs = runs, .apart = true};
    return HB_OK;
}

static hb_status read_database(hb_arena *arena, const char *database, bool all, hb_report_subject *subject) {
    hb_store *store;
    const char *latest;
    hb_run_record *run = NULL;
    HB_TRY(hb_store_open_run(arena, database, NULL, HB_STORE_READ, &store, &latest));
    HB_TRY(hb_store_read_outlines(arena, store, &subject->runs));
    HB_TRY(all ? HB_OK : hb_store_read_run(arena, store, latest, &run));
    subject->run = run;
    return HB_OK;
}

hb_status hb_command_report(hb_call *call) {
    static const struct argp_option own[] = {
        {"run", KEY_RUN, "RUN", 0,
         "An id, tag:TEXT, latest, a database or an export. Repeat it to draw runs side by side", 0},
        {"all", KEY_ALL, NULL, 0, "Draw the database's machines side by side, and each one's history", 0},
        {"style", KEY_STYLE, "screen|paper", 0,
         "With paper: bare figures of a column's width, and each table as LaTeX", 0},
        {"anonymous", KEY_ANONYMOUS, NULL, 0, "Also leave out host names, user names and commands", 0},
        {"identifiers", KEY_IDENTIFIERS, NULL, 0, "Show folders and the GPUs' UUIDs", 0},
        {0}};
    static const hb_syntax syntax = {.shared = HB_WITH_DB | HB_WITH_OUT, .options = own, .take = take};
    hb_arena *arena = &call->arena;
    report_options options = {arena, .redaction = HB_REDACT_PLACES};
    hb_report_subject subject = {0};
    const char *page;
    hb_figures figures;
    HB_TRY(hb_parse_options(call, &syntax, &options));
    HB_TRY(hb_output_check(call));
    HB_TRY(options.references.count ? read_named(arena, hb_db_name(call), options.references, &subject)
                                    : read_database(arena, hb_db_name(call), options.all, &subject));
    hb_scoring scoring;
    if (subject.run && subject.run->plan.score_version > 0) {
        HB_TRY(hb_scoring_open(arena, subject.run->plan.score_version, NULL, NULL, &scoring));
        subject.scoring = &scoring;
    }
    subject.commit_order = subject.runs.count > 1 ? hb_git_line(arena, ".") : (hb_texts){0};
    subject.redaction = options.redaction;
    subject.paper_style = options.paper_style;
    subject.force = call->force;
    HB_ADD(arena, options.references, call->db);
    HB_TRY(write_report(call, &subject, options.references, &page, &figures));
    return call->json ? hb_print_json(call, report_values(call, &subject, page, figures)) : HB_OK;
}
