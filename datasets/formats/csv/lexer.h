/* Splits text into cells and lines, through libcsv. */
#pragma once

#include "datasets/formats/stream.h"

#include <csv.h>

typedef struct {
    /* Set by the caller. Cells come trimmed, and a line that is blank has none. */
    hb_status (*on_cell)(void *context, const char *text);
    hb_status (*on_line_end)(void *context);
    void *context;

    int64_t line;   /* from 1: where the current record starts */
    int64_t column; /* cells of the current record that were handed over */

    struct csv_parser *parser;
    hb_status status;
    int64_t quoted_lines;
    bool seen_quote; /* until then, no cell need be searched for line breaks */
    bool after_return;
    bool between_records; /* the last feed had a line feed that ended a record */
} hb_lexer;

/* A space as the delimiter stands for any run of spaces. */
hb_status hb_lexer_start(hb_arena *arena, char delimiter, hb_lexer *lexer);
hb_status hb_lexer_feed(hb_lexer *lexer, const char *text, size_t size);
hb_status hb_lexer_finish(hb_lexer *lexer);
