#include "plots/report.h"

#include "plots/figure.h"
#include "plots/files.h"
#include "plots/layout.h"
#include "plots/pages.h"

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

static void list_figures(FILE *out, const hb_page *page) {
    for (size_t i = 0; i < json_array_size(page->figures); i++) {
        fprintf(out, "%s\n", hb_json_text(json_array_get(page->figures, i), "name"));
    }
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

hb_status hb_write_report(hb_arena *arena, const json_t *run, const char *folder, json_t **drawn) {
    HB_SCOPED_ARENA(scratch);
    hb_page page = {0};
    HB_TRY(hb_json_own(arena, json_array(), drawn));
    HB_TRY(hb_layout_heading(&scratch, run, &page.heading));
    HB_TRY(hb_layout_results(&scratch, run, &page.results));
    HB_TRY(hb_layout_provenance(&scratch, run, &page.provenance));
    HB_TRY(remove_earlier_figures(folder));
    HB_TRY(hb_figures_write(&scratch, run, folder, &page.figures));
    HB_TRY(save(&page, list_figures, folder, manifest));

    const hb_status drawing = draw_figures(folder, page.figures, *drawn);
    char *failure;
    HB_TRY(hb_arena_printf(&scratch, &failure, "%s", drawing == HB_OK ? "" : hb_error()));
    page.figure_note = json_array_size(page.figures) ? failure : "No case has a verified time to draw.";
    HB_TRY(save(&page, hb_page_html, folder, "index.html"));
    HB_TRY(save(&page, hb_page_markdown, folder, "summary.md"));
    return drawing == HB_OK ? HB_OK : HB_FAIL(drawing, "%s", failure);
}
