#include "core/embedded.h"
#include "plots/format.h"
#include "plots/render/document.h"

extern const hb_embedded hb_page_files[];

static void put_escaped(FILE *out, const char *text) {
    static const char marks[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    for (; *text; text++) {
        const char *mark = strchr(marks, *text);
        if (mark) {
            fputs(entities[mark - marks], out);
        } else {
            fputc(*text, out);
        }
    }
}

static void put_element(FILE *out, const char *tag, const char *text) {
    fprintf(out, "<%s>", tag);
    put_escaped(out, text);
    fprintf(out, "</%s>\n", tag);
}

static void put_unless_empty(FILE *out, const char *tag, const char *text) {
    if (text && *text) {
        put_element(out, tag, text);
    }
}

static void put_attribute(FILE *out, const char *name, const char *value) {
    if (value) {
        fprintf(out, " %s=\"", name);
        put_escaped(out, value);
        fputc('"', out);
    }
}

static void put_list(FILE *out, hb_texts texts) {
    if (texts.count) {
        fputs("<ul>\n", out);
        HB_EACH (text, texts) {
            put_element(out, "li", text);
        }
        fputs("</ul>\n", out);
    }
}

static void put_link(FILE *out, const char *anchor, const char *text) {
    fprintf(out, "<a href=\"#%s\">", anchor);
    put_escaped(out, text);
    fputs("</a>\n", out);
}

static void put_verdict_attributes(FILE *out, hb_row row) {
    put_attribute(out, "data-verdict", row.verdict);
    put_attribute(out, "class", row.qualified ? "qualified" : NULL);
}

static void put_row(FILE *out, const hb_section *section, hb_row row) {
    fputs("<tr", out);
    put_attribute(out, "id", row.anchor);
    fputc('>', out);
    for (size_t i = 0; i < row.cells.count; i++) {
        fputs("<td", out);
        if (hb_same(section->headings.items[i], "verdict")) {
            put_verdict_attributes(out, row);
        }
        fputc('>', out);
        if (i == 0 && row.link) {
            put_link(out, row.link, row.cells.items[i]);
        } else {
            put_escaped(out, row.cells.items[i]);
        }
        HB_EACH (figure, i == 0 ? row.figures : (hb_figures){0}) {
            if (figure->svg) {
                fprintf(out, "<a class=\"figure\" href=\"#figure-%s\">%s</a>", figure->name, figure->name);
            }
        }
        fputs("</td>\n", out);
    }
    fputs("</tr>\n", out);
}

static void put_section(FILE *out, const hb_section *section) {
    fprintf(out, "<div class=\"%s\">\n",
            section->records    ? "records"
            : section->of_cases ? "cases"
                                : "plain");
    put_element(out, "h3", section->title);
    if (section->rows.count) {
        fputs("<div class=\"table\"><table>\n<thead><tr>", out);
        HB_EACH (heading, section->headings) {
            put_element(out, "th", heading);
        }
        fputs("</tr></thead>\n<tbody>\n", out);
        HB_EACH (row, section->rows) {
            put_row(out, section, row);
        }
        fputs("</tbody></table></div>\n", out);
    }
    put_unless_empty(out, "p", section->remark);
    put_list(out, section->notes);
    put_unless_empty(out, "pre", section->code);
    fputs("</div>\n", out);
}

static void put_figures(FILE *out, hb_figures figures) {
    HB_SCOPED_ARENA(scratch);
    fputs("<div class=\"figures\">\n", out);
    HB_EACH (figure, figures) {
        const char *picture = strstr(hb_or(figure->svg, ""), "<svg"); /* past the XML declaration */
        if (picture) {
            fprintf(out, "<figure id=\"figure-%s\"", figure->name);
            put_attribute(out, "class", figure->wide ? "wide" : NULL);
            put_attribute(out, "aria-label", figure->caption);
            fprintf(out, ">%s<figcaption>\n", picture);
            put_unless_empty(out, "p", figure->note ? hb_figure_text(&scratch, figure) : NULL);
            put_list(out, figure->caveats);
            fprintf(out, "%s (.svg .png .pdf .gp .dat)</figcaption></figure>\n", figure->name);
        }
    }
    fputs("</div>\n", out);
}

static void put_tally(FILE *out, const hb_part *part) {
    fputs("<div class=\"tally\">\n", out);
    HB_EACH (row, part->tally) {
        fputs("<div", out);
        put_verdict_attributes(out, row);
        fputc('>', out);
        put_element(out, "b", row.cells.items[0]);
        put_escaped(out, row.cells.items[1]);
        fputs("</div>\n", out);
    }
    fputs("</div>\n", out);
}

/* Papers may have any names, so an anchor also has its part's number. */
static const char *anchor_of(hb_arena *arena, const hb_document *document, size_t index) {
    const hb_part *part = document->parts.items[index];
    return part->short_title ? hb_format(arena, "part-%zu-%s", index, hb_slug(arena, part->short_title))
                             : part->title;
}

static void put_parts(FILE *out, const hb_document *document) {
    HB_SCOPED_ARENA(scratch);
    fputs("<nav>\n", out);
    for (size_t i = 0; i < document->parts.count; i++) {
        const hb_part *part = document->parts.items[i];
        put_link(out, anchor_of(&scratch, document, i), hb_or(part->short_title, part->title));
    }
    fputs("</nav>\n", out);
    for (size_t i = 0; i < document->parts.count; i++) {
        const hb_part *part = document->parts.items[i];
        fprintf(out, "<section id=\"%s\">\n", anchor_of(&scratch, document, i));
        put_element(out, "h2", part->title);
        if (part->tally.count) {
            put_tally(out, part);
            put_figures(out, part->figures);
        }
        put_unless_empty(out, "p", part->lead);
        HB_EACH (section, part->sections) {
            put_section(out, section);
        }
        if (!part->tally.count && part->figures.count) {
            put_figures(out, part->figures);
        }
        fputs("</section>\n", out);
    }
}

void hb_render_html(FILE *out, const hb_document *document) {
    const char *rest = hb_embedded_find(hb_page_files, "page.html")->text;
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strchr(slot, '}') + 2) {
        fwrite(rest, 1, (size_t)(slot - rest), out);
        if (hb_after(slot, "{{heading}}")) {
            put_escaped(out, document->heading);
        } else if (hb_after(slot, "{{script}}")) {
            fputs(hb_embedded_find(hb_page_files, "tables.js")->text, out);
        } else {
            put_parts(out, document);
        }
    }
    fputs(rest, out);
}
