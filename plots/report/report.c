#include "plots/report/report.h"

#include "plots/report/parts.h"

typedef struct {
    const char *title;
    hb_run_part *add; /* NULL for the figures */
    const char *lead;
} part;

static const part results = {
    "Results", hb_add_results,
    "A time is the median from data in host memory to the answer in host memory; compute "
    "leaves out the transfers. Intervals cover the noise within one process unless they say "
    "otherwise. Only a verified answer has a speedup."};
static const part ceilings = {
    "Ceilings", hb_add_ceilings,
    "Each phase's declared operations and bytes over its time, against the rates measured "
    "on this machine for all its cores or for its GPU. The larger of the two shares counts. "
    "A phase under half of both is bound by latency. "
    "Data that stays in a cache can exceed 100%. Phases that declare no work, or take under "
    "1% of the time, are left out."};
static const part contenders = {"Contenders", hb_add_contenders, NULL},
                  remarks = {"Remarks", hb_add_remarks, NULL},
                  provenance = {"Provenance", hb_add_provenance, NULL},
                  sources = {"Sources", hb_add_papers, NULL}, pictures = {"Figures", NULL, NULL};

/* A reproduction's figures stand with their papers, so its part only says what became of them. */
static hb_part *figures_of(hb_figure_list *figures, const hb_run_record *run) {
    hb_arena *arena = figures->arena;
    const size_t before = figures->figures.count;
    hb_figures_add_cases(figures, run->plan.papers.count ? (hb_cases){0} : run->cases);
    const char *lead =
        !figures->figures.count ? "No case has a verified time to draw."
        : before
            ? "Each stands with its paper. To draw one again, run gnuplot NAME.gp in the report's folder."
            : NULL;
    if (figures->undrawn.count) {
        lead = hb_join(arena, lead, " ",
                       hb_format(arena, "This run measured nothing for these: %s.",
                                 hb_join_all(arena, figures->undrawn, ", ")));
    }
    return HB_MAKE(arena, hb_part, pictures.title, lead, .figures = hb_figures_since(figures, before));
}

static const char *results_lead(hb_arena *arena, const hb_run_record *run) {
    bool programs = false, algorithms = !run->cases.count;
    HB_EACH (one, run->cases) {
        *(one->baseline ? &programs : &algorithms) = true;
    }
    return hb_join(arena, algorithms ? results.lead : NULL, " ",
                   programs ? "A program's time is the median of its own timer, where the suite names one, "
                              "and else of its whole process."
                            : NULL);
}

static void add_run(hb_figure_list *figures, const hb_run_record *run, hb_document *document) {
    static const part *const of_run[] = {&results,  &contenders, &remarks, &pictures,
                                         &ceilings, &provenance, NULL};
    static const part *const of_papers[] = {&sources,    &pictures, &ceilings,   &remarks,
                                            &provenance, &results,  &contenders, NULL};
    hb_arena *arena = figures->arena;
    document->heading = hb_run_heading(arena, run);
    if (run->plan.papers.count) {
        hb_add_reproduction(figures, run, document);
    }
    for (const part *const *next = run->plan.papers.count ? of_papers : of_run; *next; next++) {
        hb_part made = {(*next)->title, .lead = (*next)->lead};
        made.lead = *next == &results ? results_lead(arena, run) : made.lead;
        if ((*next)->add) {
            (*next)->add(arena, run, &made.sections);
            hb_part_add(arena, document, made);
        } else {
            HB_ADD(arena, document->parts, figures_of(figures, run));
        }
    }
}

/* A site is likely to name its references after its hosts. */
static hb_reference_list anonymous_names(hb_arena *arena, hb_reference_list references) {
    hb_reference_list renamed = {0};
    int own = 0;
    HB_EACH (reference, references) {
        HB_ADD(arena, renamed,
               {hb_reference_is_shipped(reference.name) ? reference.name : hb_format(arena, "site%d", ++own),
                reference.run});
    }
    return renamed;
}

static void add_score(hb_arena *arena, hb_redactor *redactor, const hb_run_record *run, hb_scoring scoring,
                      hb_document *document) {
    if (redactor->level == HB_REDACT_NAMES) {
        scoring.references = anonymous_names(arena, scoring.references);
    }
    hb_part made = {.title = "Score"};
    hb_add_scoring(arena, run, &scoring, &made.sections);
    hb_part_add(arena, document, made);
    const hb_reference reference = hb_nearest_reference(arena, run, &scoring);
    if (reference.run && !hb_same(reference.run->run_id, run->run_id)) {
        hb_comparison comparison = hb_compare_runs(arena, hb_redact(arena, redactor, reference.run), run);
        comparison.references[0] = reference.name;
        hb_find_differences(arena, &comparison);
        made = (hb_part){hb_format(arena, "Against the reference %s", reference.name),
                         .lead = HB_COMPARISON_LEAD};
        hb_add_comparison(arena, &comparison, &made.sections);
        hb_part_add(arena, document, made);
    }
}

static hb_status save(const hb_document *document, void (*render)(FILE *, const hb_document *),
                      const char *folder, const char *name) {
    HB_SCOPED_ARENA(scratch);
    hb_string_buffer *buffer = hb_string_buffer_open(&scratch);
    render(buffer->stream, document);
    return hb_string_buffer_save(buffer, hb_format(&scratch, "%s/%s", folder, name));
}

static hb_document compose(hb_figure_list *figures, const hb_report_subject *subject) {
    hb_arena *arena = figures->arena;
    hb_redactor redactor = {arena, .level = subject->redaction};
    hb_report_subject shown = *subject;
    shown.run = hb_redact(arena, &redactor, subject->run);
    shown.runs = (hb_runs){0};
    HB_EACH (run, subject->runs) {
        HB_ADD(arena, shown.runs, hb_redact(arena, &redactor, run));
    }
    hb_document document = {
        .heading = hb_format(arena, "%zu run%s", shown.runs.count, shown.runs.count == 1 ? "" : "s")};
    if (shown.run && shown.scoring) {
        add_score(arena, &redactor, shown.run, *shown.scoring, &document);
    }
    if (shown.run) {
        add_run(figures, shown.run, &document);
    }
    if (shown.runs.count) {
        hb_add_overview(figures, &shown, &document);
    }
    return document;
}

/* Whatever goes wrong, the files that were written are listed, or the next report would take them for the
 * user's. */
static hb_status close_folder(const hb_report_folder *folder, hb_status work) {
    const char *failure = work == HB_OK ? NULL : hb_copy_text(folder->arena, hb_error());
    const hb_status closing = hb_folder_close(folder);
    return failure ? HB_FAIL(work, "%s", failure) : closing;
}

hb_status hb_write_document(const hb_figure_list *figures, const hb_document *document, const char *folder) {
    hb_arena *arena = figures->arena;
    hb_report_folder *files = hb_folder_clear(arena, folder, figures->force);
    HB_TRY(close_folder(files, hb_figure_list_save(figures, files)));
    const hb_status drawing = hb_gnuplot_draw(arena, folder, figures->figures);
    const char *failure = drawing == HB_OK ? NULL : hb_copy_text(arena, hb_error());
    HB_EACH (each, document->parts) {
        each->lead = hb_join(
            arena, each->lead, " ",
            each->title == pictures.title || (each->figures.count && !each->short_title) ? failure : NULL);
    }
    HB_TRY(save(document, hb_render_html, folder, "index.html"));
    HB_TRY(save(document, hb_render_markdown, folder, "summary.md"));
    HB_TRY(figures->bare ? close_folder(files, hb_save_latex(files, document)) : HB_OK);
    if (files->kept.count) {
        hb_tell("kept your edits in %s: %s; --force replaces them", folder,
                hb_join_all(arena, files->kept, ", "));
    }
    return failure ? HB_FAIL(drawing, "%s", failure) : HB_OK;
}

hb_status hb_write_report(hb_arena *arena, const hb_report_subject *subject, const char *folder,
                          hb_figures *figures) {
    hb_figure_list list = {arena, .bare = subject->paper_style, .force = subject->force};
    const hb_document document = compose(&list, subject);
    *figures = list.figures;
    return hb_write_document(&list, &document, folder);
}

void hb_print_run(FILE *out, const hb_run_record *run) {
    HB_SCOPED_ARENA(scratch);
    hb_sections sections = {0};
    (run->plan.papers.count ? hb_add_verdicts : hb_add_results)(&scratch, run, &sections);
    hb_add_contenders(&scratch, run, &sections);
    if (!run->plan.papers.count) {
        hb_add_ceilings(&scratch, run, &sections);
    }
    hb_add_remarks(&scratch, run, &sections);
    hb_sections_tidy(&sections);
    hb_render_text(out, hb_run_heading(&scratch, run), sections);
}

void hb_print_scoring(FILE *out, const hb_run_record *run, const hb_scoring *scoring) {
    HB_SCOPED_ARENA(scratch);
    hb_sections sections = {0};
    hb_add_scoring(&scratch, run, scoring, &sections);
    hb_add_warnings(&scratch, run, "Warnings", &sections);
    hb_sections_tidy(&sections);
    hb_render_text(out, hb_run_heading(&scratch, run), sections);
}
