#include "plots/figure.h"
#include "plots/pages.h"

#include <string.h>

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

static void put_group(FILE *out, const char *outer, const char *inner, const json_t *texts) {
    if (json_array_size(texts) > 0) {
        fprintf(out, "<%s>", outer);
        for (size_t i = 0; i < json_array_size(texts); i++) {
            put_element(out, inner, json_string_value(json_array_get(texts, i)));
        }
        fprintf(out, "</%s>\n", outer);
    }
}

static void put_sections(FILE *out, const json_t *sections) {
    for (size_t i = 0; i < json_array_size(sections); i++) {
        const json_t *section = json_array_get(sections, i), *rows = json_object_get(section, "rows");
        put_element(out, "h3", hb_json_text(section, "title"));
        if (rows) {
            fputs("<div class=\"table\"><table>\n", out);
            put_group(out, "tr", "th", json_object_get(section, "headings"));
            for (size_t j = 0; j < json_array_size(rows); j++) {
                put_group(out, "tr", "td", json_array_get(rows, j));
            }
            fputs("</table></div>\n", out);
        }
        if (*hb_json_text(section, "lead")) {
            put_element(out, "p", hb_json_text(section, "lead"));
        }
        put_group(out, "ul", "li", json_object_get(section, "notes"));
        if (*hb_json_text(section, "code")) {
            put_element(out, "pre", hb_json_text(section, "code"));
        }
    }
}

static void put_figures(FILE *out, const hb_page *page) {
    if (*page->figure_note) {
        put_element(out, "p", page->figure_note);
    }
    for (size_t i = 0; i < json_array_size(page->figures); i++) {
        const json_t *figure = json_array_get(page->figures, i);
        const char *picture = strstr(hb_json_text(figure, "svg"), "<svg"); /* past the XML declaration */
        if (picture) {
            fputs("<figure aria-label=\"", out);
            put_escaped(out, hb_json_text(figure, "caption"));
            fprintf(out, "\">%s<figcaption>%s (.svg .png .pdf .gp .dat)</figcaption></figure>\n", picture,
                    hb_json_text(figure, "name"));
        }
    }
}

void hb_page_html(FILE *out, const hb_page *page) {
    const char *rest = hb_embedded_find(hb_plots_files, "page.html")->text;
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strchr(slot, '}') + 2) {
        fwrite(rest, 1, (size_t)(slot - rest), out);
        if (slot == strstr(slot, "{{heading}}")) {
            put_escaped(out, page->heading);
        } else if (slot == strstr(slot, "{{figures}}")) {
            put_figures(out, page);
        } else {
            put_sections(out, slot == strstr(slot, "{{results}}") ? page->results : page->provenance);
        }
    }
    fputs(rest, out);
}
