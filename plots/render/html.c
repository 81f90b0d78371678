#include "core/embedded.h"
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

static void put_start(FILE *out, const char *tag, const char *attribute, const char *value) {
    fprintf(out, "<%s", tag);
    if (value) {
        fprintf(out, " %s=\"", attribute);
        put_escaped(out, value);
        fputc('"', out);
    }
    fputc('>', out);
}

static void put_group(FILE *out, const char *outer, const char *class, const char *inner, hb_texts texts) {
    if (texts.count) {
        put_start(out, outer, "class", class);
        HB_EACH (text, texts) {
            put_element(out, inner, text);
        }
        fprintf(out, "</%s>\n", outer);
    }
}

static void put_section(FILE *out, const hb_section *section) {
    put_element(out, "h3", section->title);
    if (section->rows.count) {
        fputs("<div class=\"table\"><table>\n", out);
        put_group(out, "tr", NULL, "th", section->headings);
        HB_EACH (row, section->rows) {
            put_group(out, "tr", row.verdict, "td", row.cells);
        }
        fputs("</table></div>\n", out);
    }
    put_unless_empty(out, "p", section->remark);
    put_group(out, "ul", NULL, "li", section->notes);
    put_unless_empty(out, "pre", section->code);
}

static void put_figure(FILE *out, const hb_figure *figure) {
    const char *picture = strstr(hb_or(figure->svg, ""), "<svg"); /* past the XML declaration */
    if (picture) {
        put_start(out, "figure", "aria-label", figure->caption);
        fprintf(out, "%s<figcaption>%s (.svg .png .pdf .gp .dat)</figcaption></figure>\n", picture,
                figure->name);
    }
}

static void put_parts(FILE *out, const hb_document *document) {
    fputs("<nav>\n", out);
    HB_EACH (part, document->parts) {
        fprintf(out, "<a href=\"#%s\">%s</a>\n", part->title, part->title);
    }
    fputs("</nav>\n", out);
    HB_EACH (part, document->parts) {
        put_start(out, "section", "id", part->title);
        put_element(out, "h2", part->title);
        put_unless_empty(out, "p", part->lead);
        HB_EACH (section, part->sections) {
            put_section(out, section);
        }
        HB_EACH (figure, part->figures) {
            put_figure(out, figure);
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
        } else {
            put_parts(out, document);
        }
    }
    fputs(rest, out);
}
