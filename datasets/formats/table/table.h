/* The columns of a CSV or ARFF file, and what each is for. */
#pragma once

#include "core/arena.h"

typedef enum { HB_CELL_EMPTY, HB_CELL_MISSING, HB_CELL_NUMBER, HB_CELL_BOOLEAN, HB_CELL_TEXT } hb_cell_kind;

typedef struct {
    const char *text;
    hb_cell_kind kind;
} hb_cell;

typedef struct {
    const hb_cell *cells;
    int64_t count, filled; /* cells, and those that are not empty */
    int64_t line;
} hb_record;

/* Past a record's end, cells are empty. */
static inline hb_cell hb_cell_at(const hb_record *record, int64_t column) {
    return column >= 0 && column < record->count ? record->cells[column] : (hb_cell){"", HB_CELL_EMPTY};
}

typedef enum {
    HB_COLUMN_FEATURE,
    HB_COLUMN_COUNTER, /* row numbers known only by their values, so the reader checks that they go on
                          counting */
    HB_COLUMN_LABEL,
    HB_COLUMN_IGNORED,
    HB_COLUMN_ROW_NUMBER, /* or a row's name */
    HB_COLUMN_MARGIN,     /* empty, and at either side of the table */
} hb_column_role;

typedef struct {
    const char *heading; /* "" if it has none */
    hb_column_role role;
    int32_t slot; /* a feature's place in the row. A counter's is after the last feature. */
    bool is_text;
} hb_column;

typedef struct hb_table {
    hb_column *columns;
    int64_t width;       /* columns, without a right margin */
    int64_t header_line; /* 0 without a header */
    bool commented;      /* the headings come from a comment, which may be only a title */

    const hb_record
        *records; /* the first rows of data, while the file is read. ARFF declares its columns instead. */
    int record_count;
    bool last_is_nominal; /* in ARFF, where that makes it the label */

    /* Set by hb_table_choose. */
    int64_t features;
    const hb_column *label, *counter; /* or NULL */
    const char *label_reason;         /* why that column is the label */
    bool unmarked;                    /* neither an option, a heading nor text shows the label */
} hb_table;

/* Whether the heading is `label`, `class` or `target`, in any case. */
bool hb_is_label_heading(const char *heading);

int64_t hb_table_count(const hb_table *table, hb_column_role role);

/* What the first rows show of a column. */
typedef struct {
    int distinct;
    int whole, booleans, texts; /* cells of each kind */
    bool counts;                /* each value is one more than the last */
} hb_column_survey;

hb_column_survey hb_table_survey(const hb_table *table, const hb_column *column);

/* For messages: `column 3 ("age")`. */
typedef struct {
    char text[128];
} hb_column_name;

hb_column_name hb_table_name(const hb_table *table, int64_t column);

/* The same for the column that holds a feature, counted from 0. The table may be NULL. */
hb_column_name hb_feature_name(const hb_table *table, int64_t feature);

/* Says which columns were taken as what. */
hb_status hb_table_describe(hb_arena *arena, const hb_table *table, char **note);
