#include "datasets/formats/csv/layout.h"

#include "datasets/formats/csv/header.h"
#include "datasets/formats/csv/numbered.h"
#include "datasets/formats/csv/start.h"
#include "datasets/formats/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* pandas reads an unnamed column back as "Unnamed: 0", and a second one as "Unnamed: 0.1". */
static bool is_saved_index(const char *heading) {
    return strcasecmp(heading, "Unnamed: 0") == 0 || strncasecmp(heading, "Unnamed: 0.", 11) == 0;
}

static bool is_margin(const hb_preview *preview, int first, const hb_table *table, int64_t column) {
    bool empty = !*table->columns[column].heading;
    for (int i = first; empty && i < preview->count; i++) {
        empty = hb_cell_at(&preview->records[i], column).kind == HB_CELL_EMPTY;
    }
    return empty;
}

static void mark_edges(const hb_preview *preview, int first, hb_table *table) {
    while (table->width > 1 && is_margin(preview, first, table, table->width - 1)) {
        table->width--;
    }
    int64_t left = 0;
    for (; left < table->width - 1 && is_margin(preview, first, table, left); left++) {
        table->columns[left].role = HB_COLUMN_MARGIN;
    }
    if (table->header_line && !*table->columns[left].heading) {
        table->columns[left++].role = HB_COLUMN_ROW_NUMBER;
    }
    for (; left < table->width && is_saved_index(table->columns[left].heading); left++) {
        table->columns[left].role = HB_COLUMN_ROW_NUMBER;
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
        double value;
        snprintf(joined, sizeof joined, "%s,%s", record->cells[0].text, hb_cell_at(record, 1).text);
        if (record->count > 2 ||
            (record->count == 2 && hb_text_to_number(joined, &value) == HB_NOT_A_NUMBER)) {
            return HB_OK;
        }
        split = record->count == 2 ? record : split;
    }
    if (!split) {
        return HB_OK;
    }
    return HB_FAIL(HB_BAD_INPUT,
                   "line %" PRId64 ": \"%s,%s\" under the one heading \"%s\" could be one number or two; "
                   "give --decimal comma for one, or --decimal point for two",
                   split->line, hb_text_quotable(split->cells[0].text),
                   hb_text_quotable(split->cells[1].text), hb_text_quotable(data[-1].cells[0].text));
}

hb_status hb_layout_find(hb_arena *arena, const hb_preview *preview, const hb_file *file, hb_layout *layout) {
    int first = hb_option_is(file->request->header, "no") ? 0 : hb_data_start(preview, file);
    hb_header header = first < preview->count ? hb_header_find(preview, first, file) : (hb_header){0};
    if (!header.record && first < preview->count && hb_option_is(file->request->header, "yes")) {
        header.record = &preview->records[first++];
    }
    if (first == preview->count) {
        return HB_FAIL(HB_BAD_INPUT, "there is no row of numbers; the first line starts \"%s\"",
                       hb_text_quotable(preview->records[0].cells[0].text));
    }
    const hb_record *data = &preview->records[first];
    if (!header.record && !file->request->header && hb_may_number_the_columns(preview, first)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "line %" PRId64
                       ": these numbers could be headings or data; give --header yes or --header no",
                       data->line);
    }
    HB_TRY(file->request->decimal ? HB_OK : check_split_decimals(preview, first));
    hb_table *table;
    HB_TRY(HB_NEW(arena, table, 1));
    *table = (hb_table){.width = data->count, .records = data, .record_count = preview->count - first};
    *layout = (hb_layout){table, .first_line = data->line, .title_rows = first};
    if (header.record) {
        table->width = header.record->count + header.shift;
        table->header_line = header.record->line;
        table->commented = header.shift < 0;
        layout->title_rows = (int)(header.record - preview->records);
        layout->unit_rows = first - layout->title_rows - 1;
    }
    HB_TRY(HB_NEW(arena, table->columns, table->width));
    for (int64_t i = 0; i < table->width; i++) {
        const char *heading = header.record ? hb_cell_at(header.record, i - header.shift).text : "";
        heading +=
            i == 0 && strncmp(heading, "# ", 2) == 0 ? 2 : 0; /* a header may be written as a comment */
        table->columns[i] = (hb_column){"", .is_text = hb_preview_is_text_column(preview, first, i)};
        HB_TRY(*heading ? hb_arena_printf(arena, (char **)&table->columns[i].heading, "%s", heading) : HB_OK);
    }
    mark_edges(preview, first, table);
    return HB_OK;
}
