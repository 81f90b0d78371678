#include "datasets/formats/csv/numbered.h"

#include "datasets/formats/csv/header.h"
#include "datasets/formats/text.h"

#include <math.h>
#include <string.h>

/* With fewer numbers or rows than these, an order could well be chance. */
enum { FEWEST_EVEN = 3, FEWEST_SORTED = 8, FEWEST_ROWS = 10, FEWEST_COUNTED = 5 };

/* Each is less likely in a row of data than the one before. */
typedef enum {
    NO_ORDER,
    SORTED,   /* only rising, or only falling */
    EVEN,     /* whole numbers at equal steps, or years */
    COUNTING, /* 0, 1, 2 */
} order;

static order order_of(const hb_record *record) {
    int64_t count = 0, rises = 0, falls = 0;
    double previous = 0, step = 0;
    bool even = true, counting = true, years = true;
    for (const hb_cell *cell = record->cells; cell < record->cells + record->count; cell++) {
        if (cell->kind != HB_CELL_NUMBER) {
            continue;
        }
        const double value = hb_text_to_double(cell->text);
        counting = counting && value == (double)count;
        years = years && value == floor(value) && value >= 1800 && value <= 2100;
        even = even && value == floor(value) && (count < 2 || value - previous == step);
        rises += count && value > previous;
        falls += count && value < previous;
        step = value - previous;
        previous = value;
        if (++count > hb_max(rises, falls) + 1) {
            return NO_ORDER;
        }
    }
    if (counting && count > 1) {
        return COUNTING;
    }
    return (even && count >= FEWEST_EVEN) || (years && count > 1) ? EVEN
           : count >= FEWEST_SORTED                               ? SORTED
                                                                  : NO_ORDER;
}

/* Whether the next row has fractions under the record's first two numbers, and those are whole. */
static bool is_above_fractions(const hb_record *record) {
    for (int64_t column = 0, seen = 0; column < record->count && seen < 2; column++) {
        if (record->cells[column].kind == HB_CELL_NUMBER) {
            if (strpbrk(record->cells[column].text, ".,") ||
                !strpbrk(hb_cell_at(record + 1, column).text, ".,")) {
                return false;
            }
            seen++;
        }
    }
    return true;
}

/* The record's words, or -1 if one is a class or stands for a missing value, and so cannot be a heading. */
static int64_t count_headings(const hb_preview *preview, int index) {
    const hb_record *record = &preview->records[index];
    int64_t words = 0;
    for (int64_t column = 0; column < record->count; column++) {
        const hb_cell cell = record->cells[column];
        if (cell.kind == HB_CELL_MISSING ||
            (cell.kind == HB_CELL_TEXT &&
             (hb_text_is_placeholder(cell.text) || hb_preview_recurs(preview, index, column)))) {
            return -1;
        }
        words += cell.kind == HB_CELL_TEXT;
    }
    return words;
}

/* The record's order, unless a later record has as much. */
static order singular_order(const hb_preview *preview, int index) {
    const order own = order_of(&preview->records[index]);
    for (int i = index + 1; own != NO_ORDER && i < preview->count; i++) {
        if (order_of(&preview->records[i]) >= own) {
            return NO_ORDER;
        }
    }
    return own;
}

bool hb_may_number_the_columns(const hb_preview *preview, int index) {
    const hb_record *record = &preview->records[index];
    /* In two columns, 0,1 is as likely the start of a count of the rows. */
    return preview->count - index > FEWEST_ROWS && !count_headings(preview, index) &&
           singular_order(preview, index) != NO_ORDER &&
           (record->count > 2 || strcmp(hb_cell_at(record + 1, 0).text, "1") != 0);
}

bool hb_numbers_the_columns(const hb_preview *preview, int index) {
    const hb_record *record = &preview->records[index];
    const int below = preview->count - index - 1;
    const int64_t words = count_headings(preview, index);
    if (!below || words < 0) {
        return false;
    }
    const order own = order_of(record);
    if (hb_has_corner(record, record + 1)) {
        /* Above row numbers. A frame with one unnamed column has only its 0. */
        return own != NO_ORDER ||
               (record->filled == words + 1 && strcmp(hb_cell_at(record, 1).text, "0") == 0);
    }
    if (!words) {
        return !index && own == COUNTING && record->count > 2 &&
               (is_above_fractions(record) ||
                (record->count >= FEWEST_COUNTED && singular_order(preview, index) == own));
    }
    return singular_order(preview, index) != NO_ORDER && (below >= FEWEST_ROWS || is_above_fractions(record));
}
