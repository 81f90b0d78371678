/* The first rows of a table, split at the delimiter that suits them. Its layout is judged from these. */
#pragma once

#include "datasets/formats/stream.h"

typedef enum { HB_CELL_EMPTY, HB_CELL_MISSING, HB_CELL_NUMBER, HB_CELL_TEXT } hb_cell_kind;

typedef struct {
    const char *text;
    hb_cell_kind kind;
} hb_cell;

typedef struct {
    const hb_cell *cells;
    int64_t count, filled; /* cells, and those that are not empty */
    int64_t line;
} hb_record;

enum { HB_PREVIEW_RECORDS = 200 };

typedef struct {
    char delimiter;
    size_t start;                          /* bytes of byte-order mark */
    hb_record records[HB_PREVIEW_RECORDS]; /* none is blank */
    int count;
} hb_preview;

/* Consumes nothing. Without `split_at_spaces`, spaces are never taken for the delimiter. */
hb_status hb_preview_read(hb_arena *arena, hb_stream *stream, bool split_at_spaces, hb_preview *preview);

/* Whether most values of a column are words, in the records from `first` on. */
bool hb_preview_is_text_column(const hb_preview *preview, int first, int64_t column);

/* Whether a later record has the same text in that column, as it does for a class. */
bool hb_preview_recurs(const hb_preview *preview, int index, int64_t column);

/* Past a record's end, cells are empty. */
static inline hb_cell hb_cell_at(const hb_record *record, int64_t column) {
    return column >= 0 && column < record->count ? record->cells[column] : (hb_cell){"", HB_CELL_EMPTY};
}
