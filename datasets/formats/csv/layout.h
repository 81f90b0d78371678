/* Where a table's data starts, and what each column is for. */
#pragma once

#include "datasets/formats/csv/preview.h"
#include "datasets/formats/file.h"

typedef enum {
    HB_COLUMN_FEATURE,
    HB_COLUMN_LABEL,
    HB_COLUMN_IGNORED,
    HB_COLUMN_ROW_NUMBER,
    HB_COLUMN_MARGIN, /* empty, and at either side of the table */
} hb_column_role;

typedef struct {
    hb_column_role role;
    const char *heading; /* "" if it has none */
    bool is_text;
} hb_column;

typedef struct {
    hb_column *columns;
    int64_t width;             /* columns, without a right margin */
    int64_t header_line;       /* 0 without a header */
    int64_t first_line;        /* of the data */
    int title_rows, unit_rows; /* skipped above the header, and under it */
    bool commented;            /* the header is the words after a # */
    int64_t features;
    const char *label_reason; /* why that column is the label; NULL without one */
    bool unmarked;            /* neither an option, a heading nor text shows the label */
} hb_layout;

/* Tells titles, header and data apart, and marks margins and row numbers. */
hb_status hb_layout_find(hb_arena *arena, const hb_preview *preview, const hb_file *file, hb_layout *layout);

/* Marks the ignored columns and the label, and counts the features. */
hb_status hb_layout_choose_columns(const hb_file *file, hb_layout *layout);

/* Says which columns were taken as what. */
hb_status hb_layout_describe(hb_arena *arena, const hb_layout *layout, const char **note);

/* Whether the heading is `label`, `class` or `target`, in any case. */
bool hb_is_label_heading(const char *heading);
