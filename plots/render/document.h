/* A document: what is said, as plain text, for each renderer to set in its own way. */
#pragma once

#include "core/text.h"

typedef struct {
    const char *name; /* of its files */
    const char *caption;
    const char *svg;  /* NULL until it has been drawn */
    const char *note; /* how to read it, where the picture itself does not say */
    hb_texts caveats;
    bool wide; /* it takes both columns of a paper */
} hb_figure;

typedef HB_LIST(hb_figure *) hb_figures;

typedef struct {
    hb_texts cells;
    const char *verdict; /* colours the cell under the heading "verdict" */
    bool qualified;      /* that verdict was reached with something substituted */
    const char *anchor;  /* its name for links, a slug */
    const char *link;    /* the anchor that its first cell leads to */
    hb_figures figures;  /* which show it */
} hb_row;

/* Any part but the title may be missing. They are set in this order. */
typedef struct {
    const char *title;
    hb_texts headings;
    HB_LIST(hb_row) rows;
    const char *remark; /* on the table */
    hb_texts notes;
    const char *code;
    bool records;  /* its cells are long texts, which may hold line breaks */
    bool of_cases; /* a page lets its reader sort and filter the rows */
} hb_section;

typedef HB_LIST(hb_section *) hb_sections;

typedef struct {
    const char *title, *lead;
    hb_sections sections;
    hb_figures figures;
    const char *short_title; /* for a list of contents, or NULL */
    HB_LIST(hb_row)
    tally; /* a count and its words, for each verdict. A part that has one opens with it and its figures. */
} hb_part;

typedef struct {
    const char *heading;
    HB_LIST(hb_part *) parts;
} hb_document;

/* Appends a section. The headings of its table are parted by '|', or NULL without a table. */
hb_section *hb_section_add(hb_arena *arena, hb_sections *sections, const char *title, const char *headings);

/* Appends a section of notes, unless there are none. */
void hb_notes_add(hb_arena *arena, hb_sections *sections, const char *title, hb_texts notes);

/* Takes a cell for each heading. NULL is an empty cell. */
void hb_row_add(hb_arena *arena, hb_section *section, const char *const *cells);
#define HB_ROW(arena, section, ...) hb_row_add(arena, section, (const char *const[]){__VA_ARGS__})

static inline hb_row *hb_last_row(const hb_section *section) {
    return &section->rows.items[section->rows.count - 1];
}

/* A figure's caption and note as sentences. */
const char *hb_figure_text(hb_arena *arena, const hb_figure *figure);

/* "8 reproduced; 1 inconclusive". */
const char *hb_tally_text(hb_arena *arena, const hb_part *part);

/* Drops the columns that are empty, and the tables that have no rows. */
void hb_sections_tidy(hb_sections *sections);

/* For a terminal. Control characters become spaces, so that a tag cannot steer it. */
void hb_render_text(FILE *out, const char *heading, hb_sections sections);
void hb_print_text(FILE *out, const char *text);

void hb_render_html(FILE *out, const hb_document *document);
void hb_render_markdown(FILE *out, const hb_document *document);

/* A heading and its sections alone, to be part of another document. */
void hb_render_markdown_sections(FILE *out, const char *heading, hb_sections sections);
