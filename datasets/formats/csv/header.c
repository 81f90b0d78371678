#include "datasets/formats/csv/header.h"

#include <string.h>

enum { UNIT_CELLS = 64 }; /* how many cells of a row are searched for signs of units */

bool hb_names_the_label(const hb_preview *preview, int index, const hb_file *file) {
    const hb_record *record = &preview->records[index];
    const char *asked = file->request->label_column;
    for (int64_t column = 0; column < record->count; column++) {
        const char *text = record->cells[column].text;
        if ((hb_is_label_heading(text) ||
             (asked && strcmp(asked, "none") != 0 && strcmp(text, asked) == 0)) &&
            !hb_preview_recurs(preview, index, column)) {
            return true;
        }
    }
    return false;
}

bool hb_is_comment(const hb_record *record) {
    return strcmp(record->cells[0].text, "#") == 0 || strncmp(record->cells[0].text, "# ", 2) == 0;
}

bool hb_has_corner(const hb_record *record, const hb_record *data) {
    return record->cells[0].kind == HB_CELL_EMPTY && record->filled == data->filled - 1;
}

bool hb_spans(const hb_record *record, const hb_record *data) {
    return record->filled == data->filled || hb_has_corner(record, data);
}

/* Whether the first column holds whole numbers or words, each only once. */
static bool has_row_names(const hb_preview *preview, int first) {
    for (int i = first; i < preview->count; i++) {
        const hb_cell name = preview->records[i].cells[0];
        if ((name.kind != HB_CELL_TEXT && name.text[strspn(name.text, "0123456789")]) ||
            hb_preview_recurs(preview, i, 0)) {
            return false;
        }
    }
    return true;
}

/* R's write.table leaves out the row names' heading, so its header is one cell short. */
static bool lacks_corner(const hb_preview *preview, int first, const hb_record *record) {
    const hb_record *data = &preview->records[first];
    return record->count == data->count - 1 && data->filled == data->count && has_row_names(preview, first);
}

static bool is_unit(const char *text) {
    static const char *const units[] = {"%", "mm", "cm", "km", "mg", "kg", "ml", "ms", "Hz", "°C"};
    for (size_t i = 0; i < HB_COUNT(units); i++) {
        if (strcmp(text, units[i]) == 0) {
            return true;
        }
    }
    return *text == '(' || *text == '[';
}

/* Headings differ from each other, and every column has one but that of the row names. Units need not. */
static bool looks_like_units(const hb_preview *preview, int first, const hb_record *record) {
    for (int64_t column = 0; column < hb_min(record->count, UNIT_CELLS); column++) {
        const char *text = record->cells[column].text;
        for (int64_t other = 0; *text && other < column; other++) {
            if (strcmp(text, record->cells[other].text) == 0) {
                return true;
            }
        }
        if (is_unit(text)) {
            return true;
        }
    }
    const hb_record *data = &preview->records[first];
    return record->filled < data->filled && !lacks_corner(preview, first, record) &&
           !(hb_has_corner(record, data) && has_row_names(preview, first));
}

/* `names` has commas between them, or is NULL. */
static bool has_first_name(const hb_record *record, const char *names) {
    const size_t length = names ? strcspn(names, ",") : 0;
    for (int64_t column = 0; length && column < record->count; column++) {
        const char *text = record->cells[column].text;
        if (strncasecmp(text, names, length) == 0 && (!text[length] || text[length] == ',')) {
            return true;
        }
    }
    return false;
}

/* Whether the record has a heading that an option or the training rows lead one to expect. */
static bool is_expected(const hb_preview *preview, const hb_record *record, const hb_file *file) {
    const hb_table *train = file->train ? file->train->table : NULL;
    return hb_names_the_label(preview, (int)(record - preview->records), file) ||
           has_first_name(record, file->request->ignore_columns) ||
           (train && has_first_name(record, train->columns[train->width / 2].heading));
}

/* Two rows that could head the data are a title and the header, unless something shows header and units. */
static bool upper_is_header(const hb_preview *preview, int first, const hb_record *upper,
                            const hb_record *lower, const hb_file *file) {
    if (!hb_spans(upper, &preview->records[first])) {
        return false;
    }
    const bool expected = is_expected(preview, upper, file);
    if (expected != is_expected(preview, lower, file)) {
        return expected;
    }
    return looks_like_units(preview, first, lower) && !looks_like_units(preview, first, upper);
}

hb_header hb_header_find(const hb_preview *preview, int first, const hb_file *file) {
    const hb_record *header = NULL, *after_mark = NULL, *data = &preview->records[first];
    for (int i = 0; i < first; i++) {
        const hb_record *record = &preview->records[i];
        if (hb_is_comment(record) && record->count != data->count) {
            /* Between spaces, the # that numpy.savetxt puts before a header is a cell of its own. */
            after_mark = preview->delimiter == ' ' && record->count == data->count + 1 ? record : after_mark;
        } else if ((record->filled > 1 || data->filled == 1 || hb_has_corner(record, data)) &&
                   !(header && upper_is_header(preview, first, header, record, file))) {
            header = record;
            if (record->filled >= data->filled - 1 && hb_names_the_label(preview, i, file)) {
                break;
            }
        }
    }
    if (after_mark && (!header || (hb_is_comment(header) && header < after_mark))) {
        return (hb_header){after_mark, -1};
    }
    return (hb_header){header, header && lacks_corner(preview, first, header)};
}
