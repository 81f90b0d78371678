/* What a cell of text holds. */
#pragma once

#include "core/status.h"

#include <math.h>
#include <string.h>

typedef enum {
    HB_NOT_A_NUMBER,
    HB_NO_MARK,        /* 12, 1e3 */
    HB_BOOLEAN,        /* true or false in any case, for 1 or 0 */
    HB_POINT,          /* 1.5 */
    HB_DOUBTFUL_POINT, /* 1.500: the point could also group thousands */
    HB_COMMA,          /* 1,5 */
    HB_DOUBTFUL_COMMA, /* 1,500 */
} hb_notation;

/* Reads all of `text` as a decimal number. *value is what strtod would give. */
hb_notation hb_text_to_number(const char *text, double *value);

/* The same for the number that `text` starts with, in which a comma is a decimal mark only if `comma_marks`.
   Returns its length. */
size_t hb_text_read_any_number(const char *text, bool comma_marks, double *value, hb_notation *notation);

enum { HB_TEXT_PADDING = 8 };

/* The same again, for a text with HB_TEXT_PADDING readable bytes from its NUL on. A whole number of up to
   seven digits is read as one word, since a loop would mispredict its length. */
static inline size_t hb_text_read_number(const char *text, bool comma_marks, double *value,
                                         hb_notation *notation) {
    const uint64_t each_byte = 0x0101010101010101;
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word ^= '0' * each_byte;
    const uint64_t not_digits = ((word + (128 - 10) * each_byte) | word) & 128 * each_byte;
    const size_t length = not_digits ? (size_t)__builtin_ctzll(not_digits) / 8 : 0;
    const char next = text[length];
    if (!length || next == '.' || (next | 32) == 'e' || (comma_marks && next == ',')) {
        return hb_text_read_any_number(text, comma_marks, value, notation);
    }
    word <<= 64 - 8 * length;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *value = (uint32_t)(word * 10000 + (word >> 32));
    *notation = HB_NO_MARK;
    return length;
}

/* NaN unless all of the text is a decimal number. */
double hb_text_to_double(const char *text);

/* Reads a number such as 1.200,5 or 1 200,5, whose decimal mark is known, and says whether it was one. */
bool hb_text_to_grouped_number(const char *text, char decimal_mark, double *value);

static inline bool hb_fits_float32(double value) {
    return isfinite((float)value);
}

/* HB_BAD_INPUT, saying why the text cannot be a feature's value. */
hb_status hb_text_refuse_number(const char *text);

/* Empty, or a usual way to write "no value" or "no finite value". */
bool hb_text_is_missing(const char *text);

/* What stands for a number that is not there, such as None, - or #DIV/0!. As a label it is a class. */
bool hb_text_is_placeholder(const char *text);

bool hb_text_is_utf8(const char *text);

/* The text, or "..." if it is too long or garbled for a message. */
const char *hb_text_quotable(const char *text);
