#include "plots/sections.h"

#include <string.h>

json_t *hb_section_add(json_t *sections, const char *title, const char *headings) {
    json_t *section = json_pack("{ss s[] s[] s[]}", "title", title, "headings", "rows", "notes");
    while (*headings) {
        const size_t length = strcspn(headings, "|");
        json_array_append_new(json_object_get(section, "headings"), json_stringn(headings, length));
        headings += length + (headings[length] != '\0');
    }
    return json_array_append_new(sections, section) == 0 ? section : NULL;
}

void hb_section_add_row(json_t *section, json_t *row) {
    json_array_append_new(json_object_get(section, "rows"), row);
}

void hb_section_set_lead(json_t *section, json_t *lead) {
    json_object_set_new(section, "lead", lead);
}

static void drop_empty_columns(json_t *section) {
    json_t *headings = json_object_get(section, "headings"), *rows = json_object_get(section, "rows");
    for (size_t column = json_array_size(headings); column-- > 0;) {
        size_t used = 0;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            used += json_string_length(json_array_get(json_array_get(rows, i), column));
        }
        if (used == 0) {
            json_array_remove(headings, column);
            for (size_t i = 0; i < json_array_size(rows); i++) {
                json_array_remove(json_array_get(rows, i), column);
            }
        }
    }
}

void hb_sections_tidy(json_t *sections) {
    for (size_t i = json_array_size(sections); i-- > 0;) {
        json_t *section = json_array_get(sections, i);
        const json_t *rows = json_object_get(section, "rows");
        if (rows && json_array_size(rows) == 0) {
            json_array_remove(sections, i);
        } else {
            drop_empty_columns(section);
        }
    }
}
