/* Where a table's data starts, and what stands above it. */
#pragma once

#include "datasets/formats/csv/preview.h"

typedef struct {
    hb_table *table;
    int64_t first_line;        /* of the data */
    int title_rows, unit_rows; /* skipped above the header, and under it */
} hb_layout;

/* Tells titles, header and data apart, and marks margins and row numbers. The table belongs to the arena. */
hb_status hb_layout_find(hb_arena *arena, const hb_preview *preview, const hb_file *file, hb_layout *layout);
