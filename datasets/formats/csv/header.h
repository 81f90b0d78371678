/* Which of the rows above a table's data is its header. */
#pragma once

#include "datasets/formats/csv/preview.h"

typedef struct {
    const hb_record *record; /* NULL without a header */
    int shift;               /* cell i heads column i + shift */
} hb_header;

/* `first` is the first record of the data. */
hb_header hb_header_find(const hb_preview *preview, int first, const hb_file *file);

/* A heading such as `label` marks a header even among numeric headings, unless it is a class: those recur. */
bool hb_names_the_label(const hb_preview *preview, int index, const hb_file *file);

/* As numpy.savetxt writes them. A spreadsheet's #DIV/0! is no comment. */
bool hb_is_comment(const hb_record *record);

/* Whether the record starts with an empty cell, and fills one cell fewer than the data. */
bool hb_has_corner(const hb_record *record, const hb_record *data);

/* Whether the record has a cell for each of the data's, except perhaps for an empty corner. */
bool hb_spans(const hb_record *record, const hb_record *data);
