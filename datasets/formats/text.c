#include "datasets/formats/text.h"

#include <float.h>
#include <iconv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_BYTES = 512, EXACT_DIGITS = 19, QUOTABLE_BYTES = 80 };

/* These are exact in float64. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

enum { LARGEST_POWER = HB_COUNT(powers_of_ten) - 1 };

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
        const bool may_group = fraction == 3 && whole && whole <= 3 && *start != '0' && (*end | 32) != 'e';
        if (*mark == '.') {
            notation = may_group ? HB_DOUBTFUL_POINT : HB_POINT;
        } else if (whole && fraction) {
            notation = may_group ? HB_DOUBTFUL_COMMA : HB_COMMA;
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

/* strtod would take most of the reading time. With a short mantissa and an exact power, one operation rounds
   as it does. Otherwise long double settles the result, unless that lies next to a rounding boundary. */
static inline double convert(const decimal *number) {
    const int64_t power = llabs(number->exponent);
    const double sign = 1 - 2 * number->negative;
    if (number->digits > EXACT_DIGITS || power > 2 * (int64_t)LARGEST_POWER) {
        return convert_exactly(*number);
    }
    if (number->mantissa <= UINT64_C(1) << 53 && power <= LARGEST_POWER) {
        const double mantissa = sign * (double)(int64_t)number->mantissa;
        return number->exponent < 0 ? mantissa / powers_of_ten[power] : mantissa * powers_of_ten[power];
    }
    const long double scale = (long double)powers_of_ten[power / 2] * powers_of_ten[power - power / 2],
                      estimate = number->exponent < 0 ? number->mantissa / scale : number->mantissa * scale;
    const double low = (double)(estimate * (1 - 4 * LDBL_EPSILON));
    return low == (double)(estimate * (1 + 4 * LDBL_EPSILON)) ? sign * low : convert_exactly(*number);
}

static size_t read_boolean(const char *text, double *value, hb_notation *notation) {
    *value = (*text | 32) == 't';
    const char *word = *value ? "true" : "false";
    size_t length = 0;
    while (word[length] && (text[length] | 32) == word[length]) {
        length++;
    }
    *notation = word[length] ? HB_NOT_A_NUMBER : HB_BOOLEAN;
    return word[length] ? 0 : length;
}

size_t hb_text_read_any_number(const char *text, bool comma_marks, double *value, hb_notation *notation) {
    decimal number;
    *notation = scan(text, comma_marks, &number);
    if (*notation == HB_NOT_A_NUMBER) {
        return read_boolean(text, value, notation);
    }
    *value = convert(&number);
    return (size_t)(number.end - text);
}

hb_notation hb_text_to_number(const char *text, double *value) {
    hb_notation notation;
    return text[hb_text_read_any_number(text, true, value, &notation)] ? HB_NOT_A_NUMBER : notation;
}

double hb_text_to_double(const char *text) {
    double value;
    const hb_notation notation = hb_text_to_number(text, &value);
    return notation == HB_NOT_A_NUMBER || notation == HB_BOOLEAN ? NAN : value;
}

/* The length of the thousands separator that the text starts with, or 0. */
static size_t separator(const char *text, char decimal_mark) {
    const char *const marks[] = {decimal_mark == '.' ? "," : ".", " ", "'", "\u2019", "\u00a0", "\u202f"};
    for (size_t i = 0; i < HB_COUNT(marks); i++) {
        if (*text == *marks[i] && strncmp(text, marks[i], strlen(marks[i])) == 0) {
            return strlen(marks[i]);
        }
    }
    return 0;
}

bool hb_text_to_grouped_number(const char *text, char decimal_mark, double *value) {
    char plain[NUMBER_BYTES];
    bool negative;
    uint64_t unused = 0;
    const char *digits = read_sign(text, &negative), *next = read_digits(digits, &unused);
    if (next == digits || next - digits > 3 || *digits == '0' || strlen(text) >= sizeof plain) {
        return false;
    }
    char *end = mempcpy(plain, text, (size_t)(next - text));
    for (size_t gap; (gap = separator(next, decimal_mark)); next += gap + 3) {
        if (read_digits(next + gap, &unused) != next + gap + 3) {
            return false;
        }
        end = mempcpy(end, next + gap, 3);
    }
    memcpy(end, next, strlen(next) + 1);
    return (!*next || *next == decimal_mark) && hb_text_to_number(plain, value) != HB_NOT_A_NUMBER;
}

hb_status hb_text_refuse_number(const char *text) {
    double value;
    if (!*text) {
        return HB_FAIL(HB_BAD_INPUT, "the cell is empty");
    }
    if (hb_text_is_missing(text)) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" is a missing or infinite value; fill it in or drop the row",
                       text);
    }
    return HB_FAIL(HB_BAD_INPUT, "\"%s\" is %s", hb_text_quotable(text),
                   hb_text_to_number(text, &value) == HB_NOT_A_NUMBER || hb_fits_float32(value)
                       ? "not a number"
                       : "beyond float32");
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
