#include "plots/table.h"

#include "plots/layout.h"
#include "plots/words.h"
#include "results/claims/selection.h"

int hb_print_text(FILE *out, const char *text) {
    int characters = 0;
    while (*text) {
        const size_t control = hb_control_length(text);
        if (out) {
            fputc(control ? ' ' : *text, out);
        }
        characters += (*text & 0xC0) != 0x80;
        text += control ? control : 1;
    }
    return characters;
}

static void put_line(FILE *out, const char *indent, const char *text) {
    if (*text) {
        fputs(indent, out);
        hb_print_text(out, text);
        fputc('\n', out);
    }
}

static const char *cell(const json_t *row, size_t column) {
    const char *text = json_string_value(json_array_get(row, column));
    return text ? text : "";
}

static void put_row(FILE *out, const json_t *row, const int *widths) {
    int owed = 2; /* spaces are written only when something follows them */
    for (size_t column = 0; column < json_array_size(row); column++) {
        if (*cell(row, column)) {
            fprintf(out, "%*s", owed, "");
            owed = -hb_print_text(out, cell(row, column));
        }
        owed += widths[column] + 2;
    }
    fputc('\n', out);
}

static hb_status put_table(hb_arena *arena, FILE *out, const json_t *headings, const json_t *rows) {
    int *widths;
    HB_TRY(HB_NEW(arena, widths, (int64_t)json_array_size(headings)));
    for (size_t column = 0; column < json_array_size(headings); column++) {
        widths[column] = hb_print_text(NULL, cell(headings, column));
        for (size_t i = 0; i < json_array_size(rows); i++) {
            widths[column] =
                (int)hb_max(widths[column], hb_print_text(NULL, cell(json_array_get(rows, i), column)));
        }
    }
    put_row(out, headings, widths);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        put_row(out, json_array_get(rows, i), widths);
    }
    return HB_OK;
}

/* Cells too long for a table go below one another. */
static void put_records(FILE *out, const json_t *headings, const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        put_line(out, "\n  ", cell(row, 0));
        for (size_t column = 1; column < json_array_size(row); column++) {
            if (*cell(row, column)) {
                fprintf(out, "    %-21s", cell(headings, column));
                put_line(out, " ", cell(row, column));
            }
        }
    }
    fputc('\n', out);
}

hb_status hb_print_sections(FILE *out, const char *heading, const json_t *sections) {
    HB_SCOPED_ARENA(scratch);
    put_line(out, "", heading);
    for (size_t i = 0; i < json_array_size(sections); i++) {
        const json_t *section = json_array_get(sections, i), *notes = json_object_get(section, "notes");
        put_line(out, "\n", hb_json_text(section, "title"));
        if (json_object_get(section, "classes")) {
            put_records(out, json_object_get(section, "headings"), json_object_get(section, "rows"));
        } else if (json_object_get(section, "rows")) {
            HB_TRY(put_table(&scratch, out, json_object_get(section, "headings"),
                             json_object_get(section, "rows")));
        }
        put_line(out, "  ", hb_json_text(section, "lead"));
        for (size_t j = 0; j < json_array_size(notes); j++) {
            put_line(out, "  ", cell(notes, j));
        }
    }
    return HB_OK;
}

hb_status hb_print_run(FILE *out, const json_t *run) {
    HB_SCOPED_ARENA(scratch);
    const char *heading;
    json_t *sections, *contenders, *remarks;
    HB_TRY(hb_layout_heading(&scratch, run, &heading));
    HB_TRY((hb_run_papers(run) ? hb_layout_claims : hb_layout_results)(&scratch, run, &sections));
    if (hb_run_papers(run)) {
        json_array_remove(sections, 1); /* the citations */
    }
    HB_TRY(hb_layout_contenders(&scratch, run, &contenders));
    json_array_extend(sections, contenders);
    HB_TRY(hb_layout_remarks(&scratch, run, &remarks));
    json_array_extend(sections, remarks);
    return hb_print_sections(out, heading, sections);
}
