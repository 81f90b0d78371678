#include "datasets/formats/csv/plain.h"

#include "datasets/formats/text.h"

static char *skip_spaces(char *text) {
    while (*text == ' ') {
        text++;
    }
    return text;
}

/* A cell of padding alone is empty to the lexer. No-break spaces and byte-order marks are padding too. */
static bool may_be_padding(unsigned char first) {
    return first <= ' ' || first == 0xc2 || first == 0xef;
}

/* Returns the end of a cell that is not a feature, or NULL. */
static char *read_text(char *text, char delimiter, bool is_label, hb_plain_row *row) {
    const bool quoted = *text == '"';
    char *start = text + quoted, *end = start;
    while ((unsigned char)*end >= ' ' && *end != '"' && (quoted || *end != delimiter)) {
        end++;
    }
    if (end == start || (*end == '"') != quoted || may_be_padding(*start)) {
        return NULL;
    }
    if (is_label) {
        row->label = start;
        row->label_size = (size_t)(end - start);
    }
    return end + quoted;
}

char *hb_plain_row_read(const hb_table *table, char delimiter, char *text, hb_plain_row *row) {
    unsigned notations = 0;
    for (const hb_column *column = table->columns, *last = column + table->width - 1;; column++) {
        text = skip_spaces(text);
        if (column->role <= HB_COLUMN_COUNTER) {
            double *value = &row->features[column->slot];
            hb_notation notation;
            const bool quoted = *text == '"';
            text += quoted + hb_text_read_number(text + quoted, quoted || delimiter != ',', value, &notation);
            if (notation == HB_NOT_A_NUMBER || !hb_fits_float32(*value) || (quoted && *text++ != '"')) {
                return NULL;
            }
            notations |= 1U << notation;
        } else if (column->role == HB_COLUMN_MARGIN ||
                   !(text = read_text(text, delimiter, column->role == HB_COLUMN_LABEL, row))) {
            return NULL;
        }
        if (column == last) {
            break;
        }
        if (*text++ != delimiter) {
            return NULL;
        }
    }
    row->notations = notations;
    text = skip_spaces(text + (*text == delimiter));
    text += *text == '\r';
    return *text == '\n' ? text + 1 : NULL;
}
