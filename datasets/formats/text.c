#include "datasets/formats/text.h"

#include <float.h>
#include <iconv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_BYTES = 512, EXACT_DIGITS = 19, LARGEST_POWER = 38, QUOTABLE_BYTES = 80 };

static const double powers_of_ten[LARGEST_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12,
    1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24, 1e25,
    1e26, 1e27, 1e28, 1e29, 1e30, 1e31, 1e32, 1e33, 1e34, 1e35, 1e36, 1e37, 1e38};

/* A number as ±mantissa × 10^exponent. The mantissa has wrapped if digits is above EXACT_DIGITS. */
typedef struct {
    bool negative;
    uint64_t mantissa;
    int64_t digits, exponent;
    const char *unsigned_text, *end;
} decimal;

static inline const char *read_digits(const char *text, uint64_t *value) {
    for (; (unsigned)(*text - '0') < 10; text++) {
        *value = *value * 10 + (unsigned)(*text - '0');
    }
    return text;
}

/* Typeset tables use U+2212 for minus. */
static inline const char *read_sign(const char *text, bool *negative) {
    if (*text == '\xe2' && text[1] == '\x88' && text[2] == '\x92') {
        *negative = true;
        return text + 3;
    }
    *negative = *text == '-';
    return text + (*negative | (*text == '+'));
}

static inline const char *read_exponent(const char *text, decimal *number) {
    bool negative;
    uint64_t power = 0;
    const char *digits = read_sign(text + 1, &negative), *end = read_digits(digits, &power);
    if (end == digits || end - digits > 9) {
        return text;
    }
    number->exponent += negative ? -(int64_t)power : (int64_t)power;
    return end;
}

static inline __attribute__((always_inline)) hb_notation scan(const char *text, bool comma_marks,
                                                              decimal *number) {
    *number = (decimal){0};
    const char *start = number->unsigned_text = read_sign(text, &number->negative);
    const char *end = read_digits(start, &number->mantissa);
    const int64_t whole = end - start;
    int64_t fraction = 0;
    hb_notation notation = HB_NO_MARK;
    if (*end == '.' || (comma_marks && *end == ',')) {
        const char *mark = end;
        end = read_digits(mark + 1, &number->mantissa);
        fraction = end - mark - 1;
        if (*mark == '.') {
            notation = HB_POINT;
        } else if (whole && fraction) {
            notation = whole <= 3 && *start != '0' && fraction == 3 && (*end | 32) != 'e' ? HB_DOUBTFUL_COMMA
                                                                                          : HB_COMMA;
        } else {
            return HB_NOT_A_NUMBER;
        }
    }
    number->digits = whole + fraction;
    number->exponent = -fraction;
    if (*end == 'e' || *end == 'E') {
        end = read_exponent(end, number);
    }
    number->end = end;
    if (!number->digits || end - start >= NUMBER_BYTES) {
        return HB_NOT_A_NUMBER;
    }
    for (; number->digits > EXACT_DIGITS && start < end && *start < '1'; start++) {
        number->digits -= *start == '0'; /* leading zeros add nothing to the mantissa */
    }
    return notation;
}

static double convert_exactly(decimal number) {
    char digits[NUMBER_BYTES], text[NUMBER_BYTES + 32];
    size_t length = 0;
    for (const char *next = number.unsigned_text; next < number.end && *next != 'e' && *next != 'E'; next++) {
        if (*next >= '0') {
            digits[length++] = *next;
        }
    }
    snprintf(text, sizeof text, "%s%.*se%lld", number.negative ? "-" : "", (int)length, digits,
             (long long)number.exponent);
    return strtod(text, NULL);
}

/* strtod would take most of the reading time. One product in float64 is within three units in its last place,
   which settles the float32 unless it lies next to a rounding boundary; only those go to strtod. */
size_t hb_text_read_any_float(const char *text, bool comma_marks, float *value, hb_notation *notation) {
    decimal number;
    *notation = scan(text, comma_marks, &number);
    if (*notation == HB_NOT_A_NUMBER) {
        return 0;
    }
    if (number.digits <= EXACT_DIGITS && llabs(number.exponent) <= LARGEST_POWER) {
        const double mantissa = (double)number.mantissa, power = powers_of_ten[llabs(number.exponent)];
        const double estimate = number.exponent < 0 ? mantissa / power : mantissa * power;
        uint64_t bits;
        memcpy(&bits, &estimate, sizeof bits);
        const int64_t from_boundary = (int64_t)(bits & 0x1fffffff) - 0x10000000;
        if (llabs(from_boundary) > 8 && (estimate >= FLT_MIN || estimate == 0)) {
            *value = (float)estimate * (float)(1 - 2 * number.negative);
            return (size_t)(number.end - text);
        }
    }
    *value = (float)convert_exactly(number);
    return (size_t)(number.end - text);
}

hb_notation hb_text_to_float(const char *text, float *value) {
    hb_notation notation;
    return text[hb_text_read_any_float(text, true, value, &notation)] ? HB_NOT_A_NUMBER : notation;
}

double hb_text_to_double(const char *text) {
    decimal number;
    return scan(text, true, &number) == HB_NOT_A_NUMBER || *number.end ? NAN : convert_exactly(number);
}

bool hb_text_is_missing(const char *text) {
    static const char *const words[] = {"",     "?",   "NA",   "N/A",      "n/a",      "#N/A",
                                        "<NA>", "NaN", "nan",  "NAN",      "NULL",     "inf",
                                        "-inf", "Inf", "-Inf", "Infinity", "-Infinity"};
    for (size_t i = 0; i < HB_COUNT(words); i++) {
        if (*text == *words[i] && strcmp(text, words[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool hb_text_is_placeholder(const char *text) {
    static const char *const words[] = {"none", "null", "nil", "missing", "n.a.", "-", "--", "–", "—", "."};
    for (size_t i = 0; i < HB_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            return true;
        }
    }
    /* Spreadsheets translate their errors, and keep the marks round them. */
    return (*text == '#' && !strchr(text, ' ') && strchr("!?", text[strlen(text) - 1])) ||
           strncmp(text, "Err:", 4) == 0;
}

bool hb_text_is_utf8(const char *text) {
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    char *input = (char *)text;
    size_t left = strlen(text);
    for (size_t before = 0; left && left != before;) {
        char decoded[256], *output = decoded;
        size_t room = sizeof decoded;
        before = left;
        iconv(decoder, &input, &left, &output, &room);
    }
    iconv_close(decoder);
    return left == 0;
}

const char *hb_text_quotable(const char *text) {
    return strlen(text) <= QUOTABLE_BYTES && !strpbrk(text, "\r\n\033") && hb_text_is_utf8(text) ? text
                                                                                                 : "...";
}
