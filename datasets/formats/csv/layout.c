#include "datasets/formats/csv/layout.h"

#include "datasets/formats/csv/header.h"
#include "datasets/formats/csv/start.h"
#include "datasets/formats/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* pandas reads an unnamed column back as "Unnamed: 0", and a second one as "Unnamed: 0.1". */
static bool is_saved_index(const char *heading) {
    return strcasecmp(heading, "Unnamed: 0") == 0 || strncasecmp(heading, "Unnamed: 0.", 11) == 0;
}

static bool is_margin(const hb_preview *preview, int first, const hb_layout *layout, int64_t column) {
    bool empty = !*layout->columns[column].heading;
    for (int i = first; empty && i < preview->count; i++) {
        empty = hb_cell_at(&preview->records[i], column).kind == HB_CELL_EMPTY;
    }
    return empty;
}

static void mark_edges(const hb_preview *preview, int first, hb_layout *layout) {
    while (layout->width > 1 && is_margin(preview, first, layout, layout->width - 1)) {
        layout->width--;
    }
    int64_t left = 0;
    for (; left < layout->width - 1 && is_margin(preview, first, layout, left); left++) {
        layout->columns[left].role = HB_COLUMN_MARGIN;
    }
    if (layout->header_line && !*layout->columns[left].heading) {
        layout->columns[left++].role = HB_COLUMN_ROW_NUMBER;
    }
    for (; left < layout->width && is_saved_index(layout->columns[left].heading); left++) {
        layout->columns[left].role = HB_COLUMN_ROW_NUMBER;
    }
}

/* Lines such as 5,1 right under one cell are a column with decimal commas, or two columns under a title. */
static hb_status check_split_decimals(const hb_preview *preview, int first) {
    const hb_record *data = &preview->records[first];
    if (preview->delimiter != ',' || !first || data[-1].count != 1 || data[-1].line != data->line - 1 ||
        *data[-1].cells[0].text == '#') {
        return HB_OK;
    }
    const hb_record *split = NULL;
    for (const hb_record *record = preview->records + preview->count - 1; record >= data; record--) {
        char joined[64];
        float value;
        snprintf(joined, sizeof joined, "%s,%s", record->cells[0].text, hb_cell_at(record, 1).text);
        if (record->count > 2 ||
            (record->count == 2 && hb_text_to_float(joined, &value) == HB_NOT_A_NUMBER)) {
            return HB_OK;
        }
        split = record->count == 2 ? record : split;
    }
    if (!split) {
        return HB_OK;
    }
    return HB_FAIL(HB_BAD_INPUT,
                   "line %" PRId64 ": \"%s,%s\" under the one heading \"%s\" could be one number or two; "
                   "use decimal points, or give both columns a heading",
                   split->line, hb_text_quotable(split->cells[0].text),
                   hb_text_quotable(split->cells[1].text), hb_text_quotable(data[-1].cells[0].text));
}

hb_status hb_layout_find(hb_arena *arena, const hb_preview *preview, const hb_file *file, hb_layout *layout) {
    const int first = hb_data_start(preview, file);
    if (first == preview->count) {
        return HB_FAIL(HB_BAD_INPUT, "there is no row of numbers; the first line starts \"%s\"",
                       hb_text_quotable(preview->records[0].cells[0].text));
    }
    HB_TRY(check_split_decimals(preview, first));
    const hb_header header = hb_header_find(preview, first, file);
    const hb_record *data = &preview->records[first];
    *layout = (hb_layout){.width = data->count, .first_line = data->line, .title_rows = first};
    if (header.record) {
        layout->width = header.record->count + header.shift;
        layout->header_line = header.record->line;
        layout->title_rows = (int)(header.record - preview->records);
        layout->unit_rows = first - layout->title_rows - 1;
        layout->commented = header.shift < 0;
    }
    HB_TRY(HB_NEW(arena, layout->columns, layout->width));
    for (int64_t column = 0; column < layout->width; column++) {
        const char *heading = header.record ? hb_cell_at(header.record, column - header.shift).text : "";
        /* A header may be written as a comment. */
        layout->columns[column].heading = heading + (column == 0 && strncmp(heading, "# ", 2) == 0 ? 2 : 0);
        layout->columns[column].is_text = hb_preview_is_text_column(preview, first, column);
    }
    mark_edges(preview, first, layout);
    return HB_OK;
}
