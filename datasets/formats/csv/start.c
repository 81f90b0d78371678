#include "datasets/formats/csv/start.h"

#include "datasets/formats/csv/header.h"
#include "datasets/formats/csv/numbered.h"
#include "datasets/formats/text.h"

typedef struct {
    int64_t values;       /* numbers, and the likes of NA */
    int64_t words;        /* in columns of numbers */
    int64_t placeholders; /* among those words */
    int64_t classes;      /* words in columns of text that come again below */
} tally;

static tally count_cells(const hb_preview *preview, int index) {
    const hb_record *record = &preview->records[index];
    const int later_half = (int)hb_max(preview->count / 2, hb_min(index + 1, preview->count - 1));
    tally cells = {0};
    for (int64_t column = 0; column < record->count; column++) {
        const hb_cell cell = record->cells[column];
        if (cell.kind != HB_CELL_TEXT) {
            cells.values += cell.kind != HB_CELL_EMPTY;
        } else if (hb_preview_is_text_column(preview, later_half, column)) {
            cells.classes += hb_preview_recurs(preview, index, column);
        } else {
            cells.words++;
            cells.placeholders += hb_text_is_placeholder(cell.text);
        }
    }
    return cells;
}

static bool is_data(const hb_preview *preview, int index, const hb_file *file) {
    const hb_record *record = &preview->records[index], *last = &preview->records[preview->count - 1];
    const bool below_header = index > 0 && hb_spans(record - 1, last);
    if (hb_names_the_label(preview, index, file) || hb_is_comment(record) ||
        (!below_header && hb_numbers_the_columns(preview, index))) {
        return false;
    }
    const tally cells = count_cells(preview, index);
    if (record->count >= last->filled &&
        ((cells.words && cells.placeholders == cells.words) || (cells.classes && below_header))) {
        return true;
    }
    if (!cells.values) {
        return file->labels_only && !cells.words && record->cells[0].kind != HB_CELL_EMPTY;
    }
    return cells.values > cells.words ||
           (record->filled == last->filled && (cells.values == cells.words || below_header));
}

int hb_data_start(const hb_preview *preview, const hb_file *file) {
    const hb_record *last = &preview->records[preview->count - 1];
    int lone = -1; /* a number alone in its row, such as a year: a title if a header follows it */
    bool headed = false;
    for (int i = 0; i < preview->count; i++) {
        const hb_record *record = &preview->records[i];
        if (!is_data(preview, i, file)) {
            headed = headed || (record->filled > 1 && record->filled >= last->filled - 1);
        } else if (headed || record->filled > 1 || last->filled == 1) {
            return headed || lone < 0 ? i : lone;
        } else if (lone < 0) {
            lone = i;
        }
    }
    return lone < 0 ? preview->count : lone;
}
