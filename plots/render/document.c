#include "plots/render/document.h"

hb_section *hb_section_add(hb_arena *arena, hb_sections *sections, const char *title, const char *headings) {
    hb_section *section = HB_MAKE(arena, hb_section, .title = title);
    for (char *rest = hb_copy_text(arena, headings); rest;) {
        HB_ADD(arena, section->headings, strsep(&rest, "|"));
    }
    HB_ADD(arena, *sections, section);
    return section;
}

void hb_notes_add(hb_arena *arena, hb_sections *sections, const char *title, hb_texts notes) {
    if (notes.count) {
        hb_section_add(arena, sections, title, NULL)->notes = notes;
    }
}

void hb_row_add(hb_arena *arena, hb_section *section, const char *const *cells) {
    hb_row row = {0};
    for (size_t i = 0; i < section->headings.count; i++) {
        HB_ADD(arena, row.cells, hb_or(cells[i], ""));
    }
    HB_ADD(arena, section->rows, row);
}

const char *hb_figure_text(hb_arena *arena, const hb_figure *figure) {
    return hb_join(arena, hb_format(arena, "%s.", figure->caption), " ", figure->note);
}

const char *hb_tally_text(hb_arena *arena, const hb_part *part) {
    const char *text = "";
    HB_EACH (row, part->tally) {
        text = hb_join(arena, text, "; ", hb_join_all(arena, row.cells, " "));
    }
    return text;
}

static void remove_text(hb_texts *texts, size_t position) {
    memmove(texts->items + position, texts->items + position + 1,
            (--texts->count - position) * sizeof *texts->items);
}

static void drop_empty_columns(hb_section *section) {
    for (size_t column = section->headings.count; column-- > 0;) {
        bool used = false;
        HB_EACH (row, section->rows) {
            used |= *row.cells.items[column] != '\0';
        }
        for (size_t i = 0; !used && i <= section->rows.count; i++) {
            remove_text(i < section->rows.count ? &section->rows.items[i].cells : &section->headings, column);
        }
    }
}

void hb_sections_tidy(hb_sections *sections) {
    size_t kept = 0;
    HB_EACH (section, *sections) {
        if (section->rows.count || !section->headings.count) {
            drop_empty_columns(section);
            sections->items[kept++] = section;
        }
    }
    sections->count = kept;
}
