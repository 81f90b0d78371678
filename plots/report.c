#include "plots/report.h"

#include "plots/figure.h"
#include "plots/files.h"
#include "plots/layout.h"
#include "plots/overview.h"
#include "plots/pages.h"
#include "plots/words.h"
#include "results/claims/selection.h"

#include <string.h>
#include <unistd.h>

static const char manifest[] = ".hetbench-figures";

/* An earlier report's figures would pass for this one's. Only those that it listed are removed. */
static hb_status remove_earlier_figures(const char *folder) {
    static const char *const extensions[] = {"svg", "png", "pdf", "gp", "dat"};
    HB_SCOPED_ARENA(scratch);
    char *names, *path;
    if (hb_text_load(&scratch, folder, manifest, "", &names) != HB_OK) {
        return HB_OK;
    }
    for (const char *name; (name = strsep(&names, "\n"));) {
        for (size_t i = 0; *name && !strchr(name, '/') && i < HB_COUNT(extensions); i++) {
            HB_TRY(hb_arena_printf(&scratch, &path, "%s/%s.%s", folder, name, extensions[i]));
            unlink(path);
        }
    }
    return HB_OK;
}

static hb_status save_manifest(const json_t *figures, const char *folder) {
    HB_SCOPED_ARENA(scratch);
    hb_draft *draft;
    HB_TRY(hb_draft_open(&scratch, &draft));
    for (size_t i = 0; i < json_array_size(figures); i++) {
        fprintf(draft->stream, "%s\n", hb_json_text(json_array_get(figures, i), "name"));
    }
    return hb_draft_save(draft, folder, manifest, "");
}

static hb_status save(const hb_page *page, void (*put)(FILE *, const hb_page *), const char *folder,
                      const char *name) {
    HB_SCOPED_ARENA(scratch);
    hb_draft *draft;
    HB_TRY(hb_draft_open(&scratch, &draft));
    put(draft->stream, page);
    return hb_draft_save(draft, folder, name, "");
}

static hb_status draw_figures(const char *folder, const json_t *figures, json_t *drawn) {
    for (size_t i = 0; i < json_array_size(figures); i++) {
        HB_SCOPED_ARENA(scratch);
        json_t *figure = json_array_get(figures, i);
        char *svg;
        HB_TRY(hb_gnuplot_run(folder, hb_json_text(figure, "name")));
        HB_TRY(hb_text_load(&scratch, folder, hb_json_text(figure, "name"), ".svg", &svg));
        json_array_append_new(drawn, json_copy(figure));
        json_object_set_new(figure, "svg", json_string_nocheck(svg));
    }
    return HB_OK;
}

typedef struct {
    const char *title;
    hb_status (*lay_out)(hb_arena *arena, const json_t *run, json_t **sections); /* NULL for the figures */
    const char *lead;
} part;

static const part claims = {
    "Claims", hb_layout_claims,
    "A claim is reproduced if the whole 95% interval of its measurement is at or above the threshold, not "
    "reproduced if it is wholly below, and otherwise inconclusive. Where the paper's kind of hardware is "
    "missing, "
    "it is not testable here, and the figure of a stand-in decides nothing."};
static const part results = {
    "Results", hb_layout_results,
    "A time is the median from data in host memory to the answer in host memory; compute leaves out the "
    "transfers. Intervals cover the noise within one process unless they say otherwise. Only a verified "
    "answer "
    "has a speedup."};
static const part contenders = {"Contenders", hb_layout_contenders, ""};
static const part ceilings = {"Ceilings", hb_layout_ceilings,
                              "Each phase's declared operations and bytes over its time, against the rates "
                              "measured on this machine for all "
                              "its cores or for its GPU. The larger of the two shares counts. Data that "
                              "stays in a cache can exceed 100%. "
                              "Phases that declare no work, or take under 1% of the time, are left out."};
static const part remarks = {"Remarks", hb_layout_remarks, ""};
static const part provenance = {"Provenance", hb_layout_provenance, ""};
static const part pictures = {"Figures", NULL, ""};

static hb_status add_run(hb_arena *arena, const json_t *run, hb_gallery *gallery, json_t *parts) {
    static const part *const of_run[] = {&results,  &contenders, &remarks, &pictures,
                                         &ceilings, &provenance, NULL};
    static const part *const of_papers[] = {&claims,     &pictures, &ceilings,   &remarks,
                                            &provenance, &results,  &contenders, NULL};
    HB_TRY(hb_gallery_add_run(gallery, run));
    json_t *note;
    HB_TRY(hb_json_own(
        arena, json_string(json_array_size(gallery->figures) ? "" : "No case has a verified time to draw."),
        &note));
    if (json_string_length(gallery->undrawn)) {
        hb_words_add(note, " ", "This run measured nothing for these: %s.",
                     json_string_value(gallery->undrawn));
    }
    for (const part *const *next = hb_run_papers(run) ? of_papers : of_run; *next; next++) {
        json_t *sections;
        if (!(*next)->lay_out) {
            json_array_append_new(parts, json_pack("{ss sO so}", "title", pictures.title, "lead", note,
                                                   "figures", json_copy(gallery->figures)));
            continue;
        }
        HB_TRY((*next)->lay_out(arena, run, &sections));
        if (json_array_size(sections)) {
            json_array_append_new(parts, json_pack("{ss ss sO}", "title", (*next)->title, "lead",
                                                   (*next)->lead, "sections", sections));
        }
    }
    return HB_OK;
}

static void tell_failure(const json_t *parts, const char *failure) {
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *each = json_array_get(parts, i);
        if (json_array_size(json_object_get(each, "figures"))) {
            hb_words_add(json_object_get(each, "lead"), " ", "%s", failure);
        }
    }
}

hb_status hb_write_report(hb_arena *arena, const hb_report_subject *subject, const char *folder,
                          json_t **drawn) {
    HB_SCOPED_ARENA(scratch);
    hb_gallery gallery = {.folder = folder};
    hb_page page;
    char *heading, *failure;
    HB_TRY(hb_json_own(arena, json_array(), drawn));
    HB_TRY(hb_json_own(&scratch, json_array(), &gallery.figures));
    HB_TRY(hb_json_own(&scratch, json_string(""), &gallery.undrawn));
    HB_TRY(hb_json_own(&scratch, json_array(), &page.parts));
    HB_TRY(remove_earlier_figures(folder));
    if (subject->run) {
        HB_TRY(hb_layout_heading(&scratch, subject->run, &page.heading));
        HB_TRY(add_run(&scratch, subject->run, &gallery, page.parts));
    } else {
        const size_t count = json_array_size(subject->runs);
        HB_TRY(hb_arena_printf(&scratch, &heading, "%zu run%s", count, count == 1 ? "" : "s"));
        page.heading = heading;
    }
    HB_TRY(subject->runs ? hb_overview_add(subject, &gallery, page.parts) : HB_OK);
    HB_TRY(save_manifest(gallery.figures, folder));

    const hb_status drawing = draw_figures(folder, gallery.figures, *drawn);
    HB_TRY(hb_arena_printf(&scratch, &failure, "%s", drawing == HB_OK ? "" : hb_error()));
    tell_failure(page.parts, failure);
    HB_TRY(save(&page, hb_page_html, folder, "index.html"));
    HB_TRY(save(&page, hb_page_markdown, folder, "summary.md"));
    return drawing == HB_OK ? HB_OK : HB_FAIL(drawing, "%s", failure);
}
