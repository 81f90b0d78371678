#include "datasets/csv/layout.h"

#include "datasets/text.h"

#include <stdio.h>
#include <string.h>

/* Whether most values of a column are words, in the records from `first` on. */
static bool is_text_column(const hb_preview *preview, int first, int64_t column) {
    int balance = 0;
    for (int i = first; i < preview->count; i++) {
        const hb_cell_kind kind = hb_cell_at(&preview->records[i], column).kind;
        balance += (kind == HB_CELL_TEXT) - (kind == HB_CELL_NUMBER);
    }
    return balance > 0;
}

/* A heading such as `label` marks a header even among numeric headings, unless it is a class: those recur. */
static bool names_the_label(const hb_preview *preview, int index, const char *asked) {
    const hb_record *record = &preview->records[index];
    for (int64_t column = 0; column < record->count; column++) {
        const char *text = record->cells[column].text;
        bool names =
            hb_is_label_heading(text) || (asked && strcmp(asked, "none") != 0 && strcmp(text, asked) == 0);
        for (int i = index + 1; names && i < preview->count; i++) {
            names = strcmp(hb_cell_at(&preview->records[i], column).text, text) != 0;
        }
        if (names) {
            return true;
        }
    }
    return false;
}

/* pandas heads unnamed columns 0, 1, 2. That is a header after an empty corner, or above fractions. */
static bool counts_the_columns(const hb_preview *preview, int index) {
    const hb_record *record = &preview->records[index];
    const bool corner = record->cells[0].kind == HB_CELL_EMPTY;
    if (index != 0 || preview->count < 2 || record->count < (corner ? 2 : 3)) {
        return false;
    }
    for (int64_t column = corner; column < record->count; column++) {
        char number[24];
        snprintf(number, sizeof number, "%d", (int)column - corner);
        if (strcmp(record->cells[column].text, number) != 0) {
            return false;
        }
    }
    return corner ||
           (strpbrk(record[1].cells[0].text, ".,") && strpbrk(hb_cell_at(&record[1], 1).text, ".,"));
}

/* As numpy.savetxt writes them. A spreadsheet's #DIV/0! is no comment. */
static bool is_comment(const hb_record *record) {
    return strcmp(record->cells[0].text, "#") == 0 || strncmp(record->cells[0].text, "# ", 2) == 0;
}

/* A row with a bad cell must count as data, and be refused, rather than vanish as a title. */
static bool is_data(const hb_preview *preview, int index, const hb_file *file) {
    const hb_record *record = &preview->records[index], *last = &preview->records[preview->count - 1];
    const int later_half = (int)hb_max(preview->count / 2, hb_min(index + 1, preview->count - 1));
    int64_t values = 0, words = 0;
    for (int64_t column = 0; column < record->count; column++) {
        const hb_cell_kind kind = record->cells[column].kind;
        values += kind == HB_CELL_NUMBER || kind == HB_CELL_MISSING;
        words += kind == HB_CELL_TEXT && !is_text_column(preview, later_half, column);
    }
    if (names_the_label(preview, index, file->request->label_column) || counts_the_columns(preview, index) ||
        is_comment(record)) {
        return false;
    }
    if (!values) {
        return file->labels_only && !words && record->cells[0].kind != HB_CELL_EMPTY;
    }
    const bool below_header = index > 0 && record[-1].filled == last->filled;
    return values > words || (record->filled == last->filled && (values == words || below_header));
}

/* Of the rows above the data, the last that could head it; but one that names the label beats a row of units.
 */
static const hb_record *find_header(const hb_preview *preview, int first, const hb_file *file) {
    const hb_record *header = NULL, *data = &preview->records[first];
    for (int i = 0; i < first; i++) {
        const hb_record *record = &preview->records[i];
        const bool comment = is_comment(record) && record->count != data->count;
        const bool corner = record->cells[0].kind == HB_CELL_EMPTY && record->filled == data->filled - 1;
        if (!comment && (record->filled > 1 || data->filled == 1 || corner)) {
            header = record;
            if (record->filled >= data->filled - 1 &&
                names_the_label(preview, i, file->request->label_column)) {
                break;
            }
        }
    }
    return header;
}

/* R's write.table leaves out the row names' heading, so its header is one cell short. */
static bool lacks_corner(const hb_preview *preview, int first, const hb_record *header) {
    const hb_record *data = &preview->records[first];
    bool lacks = header->count == data->count - 1 && data->filled == data->count;
    for (int i = first; lacks && i < preview->count; i++) {
        const char *name = preview->records[i].cells[0].text;
        lacks = !name[strspn(name, "0123456789")];
        for (int other = first; lacks && other < i; other++) {
            lacks = strcmp(name, preview->records[other].cells[0].text) != 0;
        }
    }
    return lacks;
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
    const char *heading = layout->columns[left].heading;
    if (layout->header_line && (!*heading || strcmp(heading, "Unnamed: 0") == 0)) {
        layout->columns[left].role = HB_COLUMN_ROW_NUMBER;
    }
}

hb_status hb_layout_find(hb_arena *arena, const hb_preview *preview, const hb_file *file, hb_layout *layout) {
    int first = 0;
    while (first < preview->count && !is_data(preview, first, file)) {
        first++;
    }
    if (first == preview->count) {
        return HB_FAIL(HB_BAD_INPUT, "there is no row of numbers; the first line starts \"%s\"",
                       hb_text_quotable(preview->records[0].cells[0].text));
    }
    const hb_record *header = find_header(preview, first, file), *data = &preview->records[first];
    const int shift = header && lacks_corner(preview, first, header);
    *layout = (hb_layout){.width = header ? header->count + shift : data->count,
                          .header_line = header ? header->line : 0,
                          .first_line = data->line,
                          .title_rows = first - (header != NULL)};
    HB_TRY(HB_NEW(arena, layout->columns, layout->width));
    for (int64_t column = 0; column < layout->width; column++) {
        const char *heading = header ? hb_cell_at(header, column - shift).text : "";
        /* A header may be written as a comment. */
        layout->columns[column].heading = heading + (column == 0 && strncmp(heading, "# ", 2) == 0 ? 2 : 0);
        layout->columns[column].is_text = is_text_column(preview, first, column);
    }
    mark_edges(preview, first, layout);
    return HB_OK;
}
