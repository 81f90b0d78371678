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

/* NaN unless hb_text_to_float sees a number. */
double hb_text_to_double(const char *text);

/* Empty, or a usual way to write "no value" or "no finite value". */
bool hb_text_is_missing(const char *text);

bool hb_text_is_utf8(const char *text);

/* The text, or "..." if it is too long or garbled for a message. */
const char *hb_text_quotable(const char *text);
