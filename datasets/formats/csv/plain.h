/* A shortcut past libcsv, which would take most of the time on a table of short numbers. */
#pragma once

#include "datasets/formats/table/table.h"

typedef struct {
    double *features; /* set by the caller, with room for every slot */
    char *label;      /* within the line, and not trimmed; NULL without a label column */
    size_t label_size;
    unsigned notations; /* a bit for each hb_notation among the features */
} hb_plain_row;

/* Reads a line that has just the table's columns, all valid and none needing more than its quotes or leading
   spaces dropped. Returns where the next line starts, or NULL for any other line, which libcsv must then
   read. The text starts a line and ends in HB_TEXT_PADDING NULs. */
char *hb_plain_row_read(const hb_table *table, char delimiter, char *text, hb_plain_row *row);
