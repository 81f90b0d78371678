#include "plots/report/report.h"

#include "plots/report/parts.h"

typedef struct {
    const char *title;
    hb_run_part *add; /* NULL for the figures */
    const char *lead;
} part;

static void add_claims(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    hb_add_verdicts(arena, run, sections);
    hb_add_papers(arena, run, sections);
}

static const part claims = {
    "Claims", add_claims,
    "A claim is reproduced if the whole 95% interval of its measurement is at or above the "
    "threshold, not reproduced if it is wholly below, and otherwise inconclusive. Where the "
    "paper's kind of hardware is missing, it is not testable here, and the figure of a "
    "stand-in decides nothing."};
static const part results = {
    "Results", hb_add_results,
    "A time is the median from data in host memory to the answer in host memory; compute "
    "leaves out the transfers. Intervals cover the noise within one process unless they say "
    "otherwise. Only a verified answer has a speedup."};
static const part ceilings = {
    "Ceilings", hb_add_ceilings,
    "Each phase's declared operations and bytes over its time, against the rates measured "
    "on this machine for all its cores or for its GPU. The larger of the two shares counts. "
    "A phase under a third of both is bound by latency. "
    "Data that stays in a cache can exceed 100%. Phases that declare no work, or take under "
    "1% of the time, are left out."};
static const part contenders = {"Contenders", hb_add_contenders, NULL},
                  remarks = {"Remarks", hb_add_remarks, NULL},
                  provenance = {"Provenance", hb_add_provenance, NULL}, pictures = {"Figures", NULL, NULL};

static hb_part *figures_of(hb_figure_list *figures, const hb_run_record *run) {
    hb_arena *arena = figures->arena;
    HB_EACH (paper, run->plan.papers) {
        hb_figures_add_paper(figures, run, paper);
    }
    hb_figures_add_cases(figures, run->plan.papers.count ? (hb_cases){0} : run->cases);
    const char *lead = figures->figures.count ? NULL : "No case has a verified time to draw.";
    if (figures->undrawn.count) {
        lead = hb_join(arena, lead, " ",
                       hb_format(arena, "This run measured nothing for these: %s.",
                                 hb_join_all(arena, figures->undrawn, ", ")));
    }
    return HB_MAKE(arena, hb_part, pictures.title, lead, .figures = hb_figures_since(figures, 0));
}

static void add_run(hb_figure_list *figures, const hb_run_record *run, hb_document *document) {
    static const part *const of_run[] = {&results,  &contenders, &remarks, &pictures,
                                         &ceilings, &provenance, NULL};
    static const part *const of_papers[] = {&claims,     &pictures, &ceilings,   &remarks,
                                            &provenance, &results,  &contenders, NULL};
    hb_arena *arena = figures->arena;
    document->heading = hb_run_heading(arena, run);
    for (const part *const *next = run->plan.papers.count ? of_papers : of_run; *next; next++) {
        hb_part made = {(*next)->title, .lead = (*next)->lead};
        if ((*next)->add) {
            (*next)->add(arena, run, &made.sections);
            hb_part_add(arena, document, made);
        } else {
            HB_ADD(arena, document->parts, figures_of(figures, run));
        }
    }
}

static void add_score(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring,
                      hb_document *document) {
    hb_part made = {.title = "Score"};
    hb_add_scoring(arena, run, scoring, &made.sections);
    hb_part_add(arena, document, made);
    const hb_run_record *reference = hb_nearest_reference(arena, run, scoring);
    if (reference && !hb_same(reference->run_id, run->run_id)) {
        hb_comparison comparison = hb_compare_runs(arena, reference, run);
        hb_find_differences(arena, &comparison);
        made = (hb_part){"Against the reference", .lead = HB_COMPARISON_LEAD};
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

hb_status hb_write_document(const hb_figure_list *figures, const hb_document *document, const char *folder) {
    hb_arena *arena = figures->arena;
    HB_TRY(hb_figure_list_save(figures, folder));
    const hb_status drawing = hb_gnuplot_draw(arena, folder, figures->figures);
    const char *failure = drawing == HB_OK ? NULL : hb_copy_text(arena, hb_error());
    HB_EACH (each, document->parts) {
        each->lead = hb_join(arena, each->lead, " ", each->figures.count ? failure : NULL);
    }
    HB_TRY(save(document, hb_render_html, folder, "index.html"));
    HB_TRY(save(document, hb_render_markdown, folder, "summary.md"));
    return failure ? HB_FAIL(drawing, "%s", failure) : HB_OK;
}

hb_status hb_write_report(hb_arena *arena, const hb_report_subject *subject, const char *folder,
                          hb_figures *figures) {
    hb_figure_list list = {.arena = arena};
    hb_document document = {
        .heading = hb_format(arena, "%zu run%s", subject->runs.count, subject->runs.count == 1 ? "" : "s")};
    if (subject->run && subject->scoring) {
        add_score(arena, subject->run, subject->scoring, &document);
    }
    if (subject->run) {
        add_run(&list, subject->run, &document);
    }
    if (subject->runs.count) {
        hb_add_overview(&list, subject->runs, subject->run, subject->apart, &document);
    }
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
