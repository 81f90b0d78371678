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

static void put_start(FILE *out, const char *tag, const char *attribute, const char *value) {
    fprintf(out, "<%s", tag);
    if (value) {
        fprintf(out, " %s=\"", attribute);
        put_escaped(out, value);
        fputc('"', out);
    }
    fputc('>', out);
}

static void put_group(FILE *out, const char *outer, const json_t *class, const char *inner,
                      const json_t *texts) {
    if (json_array_size(texts) > 0) {
        put_start(out, outer, "class", json_string_value(class));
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
            put_group(out, "tr", NULL, "th", json_object_get(section, "headings"));
            for (size_t j = 0; j < json_array_size(rows); j++) {
                put_group(out, "tr", json_array_get(json_object_get(section, "classes"), j), "td",
                          json_array_get(rows, j));
            }
            fputs("</table></div>\n", out);
        }
        if (*hb_json_text(section, "lead")) {
            put_element(out, "p", hb_json_text(section, "lead"));
        }
        put_group(out, "ul", NULL, "li", json_object_get(section, "notes"));
        if (*hb_json_text(section, "code")) {
            put_element(out, "pre", hb_json_text(section, "code"));
        }
    }
}

static void put_figures(FILE *out, const json_t *figures) {
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *figure = json_array_get(figures, i);
        const char *picture = strstr(hb_json_text(figure, "svg"), "<svg"); /* past the XML declaration */
        if (picture) {
            put_start(out, "figure", "aria-label", hb_json_text(figure, "caption"));
            fprintf(out, "%s<figcaption>%s (.svg .png .pdf .gp .dat)</figcaption></figure>\n", picture,
                    hb_json_text(figure, "name"));
        }
    }
}

static void put_parts(FILE *out, const json_t *parts) {
    fputs("<nav>\n", out);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *title = hb_json_text(json_array_get(parts, i), "title");
        fprintf(out, "<a href=\"#%s\">%s</a>\n", title, title);
    }
    fputs("</nav>\n", out);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        put_start(out, "section", "id", hb_json_text(part, "title"));
        put_element(out, "h2", hb_json_text(part, "title"));
        if (*hb_json_text(part, "lead")) {
            put_element(out, "p", hb_json_text(part, "lead"));
        }
        put_sections(out, json_object_get(part, "sections"));
        put_figures(out, json_object_get(part, "figures"));
        fputs("</section>\n", out);
    }
}

void hb_page_html(FILE *out, const hb_page *page) {
    const char *rest = hb_embedded_find(hb_plots_files, "page.html")->text;
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strchr(slot, '}') + 2) {
        fwrite(rest, 1, (size_t)(slot - rest), out);
        if (slot == strstr(slot, "{{heading}}")) {
            put_escaped(out, page->heading);
        } else {
            put_parts(out, page->parts);
        }
    }
    fputs(rest, out);
}
