/* The LaTeX files of `--style paper`. */
#include "plots/format.h"
#include "plots/render/latex.h"
#include "plots/report/parts.h"

/* Returns through `name` the one that the text got. */
static hb_status put_file(hb_report_folder *folder, hb_string_buffer *text, const char **name) {
    for (hb_file_outcome outcome = HB_FILE_TAKEN; outcome == HB_FILE_TAKEN;) {
        HB_TRY(hb_folder_put(folder, hb_format(folder->arena, "%s.tex", *name), text, &outcome));
        *name = outcome == HB_FILE_TAKEN ? hb_format(folder->arena, "%s-new", *name) : *name;
    }
    return HB_OK;
}

static hb_status save_tables(hb_report_folder *folder, hb_map *names, hb_latex_part *made) {
    hb_arena *arena = folder->arena;
    const hb_part *part = made->part;
    HB_EACH (section, part->sections) {
        if (!section->rows.count) {
            continue;
        }
        const char *stem =
            hb_slug(arena, hb_format(arena, "table %.30s %.*s", hb_or(part->short_title, part->title),
                                     (int)hb_min((int64_t)strcspn(section->title, ":"), 40), section->title));
        const int uses = ++*(int *)hb_map_ensure(arena, names, stem, sizeof(int));
        const char *name =
            uses > 1 ? hb_format(arena, "%s--%d", stem, uses) : stem; /* no slug has two hyphens together */
        hb_string_buffer *text = hb_string_buffer_open(arena);
        hb_render_latex_table(text->stream, section, name);
        HB_TRY(put_file(folder, text, &name));
        HB_ADD(arena, made->floats, name);
    }
    return HB_OK;
}

static hb_status save_figures(hb_report_folder *folder, hb_latex_part *made) {
    HB_EACH (figure, made->part->figures) {
        const char *name = hb_format(folder->arena, "figure-%s", figure->name);
        hb_string_buffer *text = hb_string_buffer_open(folder->arena);
        hb_render_latex_figure(text->stream, figure);
        HB_TRY(put_file(folder, text, &name));
        if (figure->svg) {
            HB_ADD(folder->arena, made->floats, name);
        }
    }
    return HB_OK;
}

hb_status hb_save_latex(hb_report_folder *folder, const hb_document *document) {
    hb_latex_part *parts = hb_allocate(folder->arena, document->parts.count, sizeof *parts);
    hb_map names = {0};
    for (size_t i = 0; i < document->parts.count; i++) {
        parts[i].part = document->parts.items[i];
        HB_TRY(save_tables(folder, &names, &parts[i]));
        HB_TRY(save_figures(folder, &parts[i]));
    }
    const char *name = "report";
    hb_string_buffer *text = hb_string_buffer_open(folder->arena);
    hb_render_latex_document(text->stream, document->heading, parts, document->parts.count);
    return put_file(folder, text, &name);
}
