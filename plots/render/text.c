#include "plots/format.h"
#include "plots/render/document.h"

/* Returns the characters, and only counts them if `out` is NULL. */
static int put(FILE *out, const char *text) {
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

void hb_print_text(FILE *out, const char *text) {
    put(out, hb_or(text, ""));
}

static void put_line(FILE *out, const char *indent, const char *text) {
    if (text && *text) {
        fputs(indent, out);
        put(out, text);
        fputc('\n', out);
    }
}

static void put_row(FILE *out, hb_texts cells, const int *widths) {
    int owed = 2; /* spaces are written only when something follows them */
    for (size_t column = 0; column < cells.count; column++) {
        if (*cells.items[column]) {
            fprintf(out, "%*s", owed, "");
            owed = -put(out, cells.items[column]);
        }
        owed += widths[column] + 2;
    }
    fputc('\n', out);
}

static void put_table(FILE *out, const hb_section *section) {
    HB_SCOPED_ARENA(scratch);
    int *widths = hb_allocate(&scratch, section->headings.count, sizeof *widths);
    for (size_t column = 0; column < section->headings.count; column++) {
        widths[column] = put(NULL, section->headings.items[column]);
        HB_EACH (row, section->rows) {
            widths[column] = (int)hb_max(widths[column], put(NULL, row.cells.items[column]));
        }
    }
    put_row(out, section->headings, widths);
    HB_EACH (row, section->rows) {
        put_row(out, row.cells, widths);
    }
}

/* Cells too long for a table go below one another. */
static void put_records(FILE *out, const hb_section *section) {
    HB_EACH (row, section->rows) {
        put_line(out, "\n  ", row.cells.items[0]);
        for (size_t column = 1; column < row.cells.count; column++) {
            if (*row.cells.items[column]) {
                fprintf(out, "    %-21s", section->headings.items[column]);
                put_line(out, " ", row.cells.items[column]);
            }
        }
    }
    fputc('\n', out);
}

void hb_render_text(FILE *out, const char *heading, hb_sections sections) {
    put_line(out, "", heading);
    HB_EACH (section, sections) {
        put_line(out, "\n", section->title);
        if (section->rows.count) {
            (section->records ? put_records : put_table)(out, section);
        }
        put_line(out, "  ", section->remark);
        HB_EACH (note, section->notes) {
            put_line(out, "  ", note);
        }
        put_line(out, "  ", section->code);
    }
}
