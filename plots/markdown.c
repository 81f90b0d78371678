#include "plots/pages.h"
#include "plots/words.h"

#include <string.h>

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

static void put_each(FILE *out, const char *before, const json_t *texts, const char *after, const char *end) {
    for (size_t i = 0; i < json_array_size(texts); i++) {
        put(out, before, json_string_value(json_array_get(texts, i)), after);
    }
    fputs(json_array_size(texts) ? end : "", out);
}

static void put_table(FILE *out, const json_t *headings, const json_t *rows) {
    put_each(out, "| ", headings, " ", "|\n");
    for (size_t i = 0; i < json_array_size(headings); i++) {
        fputs("|---", out);
    }
    fputs("|\n", out);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        put_each(out, "| ", json_array_get(rows, i), " ", "|\n");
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
}

static void put_sections(FILE *out, const json_t *sections) {
    for (size_t i = 0; i < json_array_size(sections); i++) {
        const json_t *section = json_array_get(sections, i);
        put(out, "### ", hb_json_text(section, "title"), "\n\n");
        if (json_object_get(section, "rows")) {
            put_table(out, json_object_get(section, "headings"), json_object_get(section, "rows"));
        }
        if (*hb_json_text(section, "lead")) {
            put(out, "", hb_json_text(section, "lead"), "\n\n");
        }
        put_each(out, "- ", json_object_get(section, "notes"), "\n", "\n");
        put_code(out, hb_json_text(section, "code"));
        fputs(*hb_json_text(section, "code") ? "\n" : "", out);
    }
}

static void put_figures(FILE *out, const json_t *figures) {
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *figure = json_array_get(figures, i);
        if (json_object_get(figure, "svg")) {
            put(out, "![", hb_json_text(figure, "caption"), "]");
            fprintf(out, "(%s.png)\n\n", hb_json_text(figure, "name"));
        }
    }
}

void hb_page_markdown(FILE *out, const hb_page *page) {
    put(out, "# hetbench report\n\n", page->heading, "\n\n");
    for (size_t i = 0; i < json_array_size(page->parts); i++) {
        const json_t *part = json_array_get(page->parts, i);
        put(out, "## ", hb_json_text(part, "title"), "\n\n");
        put(out, "", hb_json_text(part, "lead"), *hb_json_text(part, "lead") ? "\n\n" : "");
        put_sections(out, json_object_get(part, "sections"));
        put_figures(out, json_object_get(part, "figures"));
    }
}

void hb_sections_markdown(FILE *out, const char *heading, const json_t *sections) {
    put(out, "## ", heading, "\n\n");
    put_sections(out, sections);
}
