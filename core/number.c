#include "core/number.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Reads a number and its multiplier, and returns what follows them, or NULL if there is no number. A long
   double holds every 64-bit integer, so a seed is not rounded. */
static const char *read_scaled(const char *text, int base, long double *value) {
    static const char suffixes[] = "kmgt";
    char *rest;
    *value = strtold(text, &rest);
    if (rest == text || !(*value >= 0)) {
        return NULL;
    }
    const char *suffix = *rest ? strchr(suffixes, tolower((unsigned char)*rest)) : NULL;
    if (!suffix) {
        return rest;
    }
    *value *= powl(base, suffix - suffixes + 1);
    return rest + 1;
}

static hb_status narrow(const char *text, long double whole, int64_t *value) {
    if (!(whole < 0x1p63L)) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" is too large", text);
    }
    *value = (int64_t)whole;
    return HB_OK;
}

hb_status hb_parse_real(const char *text, double *value) {
    char *rest;
    const double real = strtod(text, &rest);
    if (rest == text || *rest || !isfinite(real)) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" is not a finite number", text);
    }
    *value = real;
    return HB_OK;
}

hb_status hb_parse_count(const char *text, int64_t *value) {
    long double real;
    const char *rest = read_scaled(text, 1000, &real);
    /* 1.1k is whole, though 1.1 has no exact binary form. */
    if (!rest || *rest || fabsl(real - roundl(real)) > 4 * LDBL_EPSILON * real) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" is not a whole number, 0 or more, such as 12, 50k or 1e6", text);
    }
    return narrow(text, roundl(real), value);
}

hb_status hb_parse_size(const char *text, int64_t *bytes) {
    long double real;
    const char *rest = read_scaled(text, 1024, &real);
    if (!rest || (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0)) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" is not a size such as 4096, 512M or 1.5G", text);
    }
    return narrow(text, floorl(real), bytes);
}

const char *hb_format_real(double value, char text[HB_REAL_TEXT]) {
    snprintf(text, HB_REAL_TEXT, "%.15g", value);
    if (strtod(text, NULL) != value) {
        snprintf(text, HB_REAL_TEXT, "%.17g", value);
    }
    return text;
}
