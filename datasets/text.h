/* What a cell of text holds. */
#pragma once

#include "core/base.h"

typedef enum {
    HB_NOT_A_NUMBER,
    HB_NO_MARK,       /* 12, 1e3 */
    HB_POINT,         /* 1.5 */
    HB_COMMA,         /* 1,5 */
    HB_DOUBTFUL_COMMA /* 1,500: the comma could also group thousands */
} hb_notation;

/* Reads all of `text` as a decimal number. *value is what strtod and then a cast would give, so it is
   infinite beyond float32. */
hb_notation hb_text_to_float(const char *text, float *value);

size_t hb_text_read_any_float(const char *text, bool comma_marks, float *value, hb_notation *notation);

/* The same for the number that `text` starts with, in which a comma is a decimal mark only if `comma_marks`.
   Returns its length. Short whole numbers, where the cost of each counts most, are read on the spot. */
static inline size_t hb_text_read_float(const char *text, bool comma_marks, float *value,
                                        hb_notation *notation) {
    size_t length = 0;
    int32_t whole = 0;
    for (; length < 7 && (unsigned)(text[length] - '0') < 10; length++) {
        whole = whole * 10 + (text[length] - '0');
    }
    const char next = text[length];
    if (!length || length == 7 || next == '.' || (next | 32) == 'e' || (comma_marks && next == ',')) {
        return hb_text_read_any_float(text, comma_marks, value, notation);
    }
    *value = (float)whole;
    *notation = HB_NO_MARK;
    return length;
}

/* NaN unless hb_text_to_float sees a number. */
double hb_text_to_double(const char *text);

/* Empty, or a usual way to write "no value" or "no finite value". */
bool hb_text_is_missing(const char *text);

bool hb_text_is_utf8(const char *text);

/* The text, or "..." if it is too long or garbled for a message. */
const char *hb_text_quotable(const char *text);
