#include "plots/format.h"
#include "plots/render/document.h"

static void put(FILE *out, const char *before, const char *text, const char *after) {
    fputs(before, out);
    while (*text) {
        const size_t control = hb_control_length(text);
        if (*text == '<' || *text == '&') { /* not every renderer takes a backslash before these */
            fputs(*text == '<' ? "&lt;" : "&amp;", out);
        } else {
            fprintf(out, "%s%c", strchr("\\`*_[]|#$~>", *text) ? "\\" : "", control ? ' ' : *text);
        }
        text += control ? control : 1;
    }
    fputs(after, out);
}

static void put_paragraph(FILE *out, const char *text) {
    if (text && *text) {
        put(out, "", text, "\n\n");
    }
}

static void put_each(FILE *out, const char *before, hb_texts texts, const char *after, const char *end) {
    HB_EACH (text, texts) {
        put(out, before, text, after);
    }
    fputs(texts.count ? end : "", out);
}

static void put_table(FILE *out, const hb_section *section) {
    put_each(out, "| ", section->headings, " ", "|\n");
    for (size_t i = 0; i < section->headings.count; i++) {
        fputs("|---", out);
    }
    fputs("|\n", out);
    HB_EACH (row, section->rows) {
        for (size_t i = 0; i < row.cells.count; i++) {
            put(out, "| ", row.cells.items[i], " ");
            HB_EACH (figure, i + 1 == row.cells.count ? row.figures : (hb_figures){0}) {
                if (figure->svg) {
                    fprintf(out, "[%s](%s.png) ", figure->name, figure->name);
                }
            }
        }
        fputs("|\n", out);
    }
    fputc('\n', out);
}

/* Indented, since no text can end such a block as backticks end a fence. */
static void put_code(FILE *out, const char *code) {
    while (*code) {
        const size_t length = strcspn(code, "\r\n");
        fprintf(out, "    %.*s\n", (int)length, code);
        code += length + (code[length] != '\0');
    }
    fputc('\n', out);
}

static void put_sections(FILE *out, hb_sections sections) {
    HB_EACH (section, sections) {
        put(out, "### ", section->title, "\n\n");
        if (section->rows.count) {
            put_table(out, section);
        }
        put_paragraph(out, section->remark);
        put_each(out, "- ", section->notes, "\n", "\n");
        if (section->code) {
            put_code(out, section->code);
        }
    }
}

static void put_figures(FILE *out, hb_figures figures) {
    HB_SCOPED_ARENA(scratch);
    HB_EACH (figure, figures) {
        if (figure->svg) {
            put(out, "![", figure->caption, "]");
            fprintf(out, "(%s.png)\n\n", figure->name);
            put_paragraph(out, figure->note ? hb_figure_text(&scratch, figure) : NULL);
            put_each(out, "- ", figure->caveats, "\n", "\n");
        }
    }
}

void hb_render_markdown(FILE *out, const hb_document *document) {
    HB_SCOPED_ARENA(scratch);
    put(out, "# hetbench report\n\n", document->heading, "\n\n");
    HB_EACH (part, document->parts) {
        put(out, "## ", part->title, "\n\n");
        if (part->tally.count) {
            put(out, "**", hb_tally_text(&scratch, part), "**\n\n");
            put_figures(out, part->figures);
        }
        put_paragraph(out, part->lead);
        put_sections(out, part->sections);
        put_figures(out, part->tally.count ? (hb_figures){0} : part->figures);
    }
}

void hb_render_markdown_sections(FILE *out, const char *heading, hb_sections sections) {
    put(out, "## ", heading, "\n\n");
    put_sections(out, sections);
}
