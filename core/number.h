/* Numbers as users type them. The whole text must be the number; a failure's message quotes it. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

/* A finite real number. */
hb_status hb_parse_real(const char *text, double *value);

/* A whole number, 0 or more: 12, 1e6, 50k, 1.5M, 2G. The suffixes are powers of 1000, in either case. */
hb_status hb_parse_count(const char *text, int64_t *value);

/* Bytes, rounded down: 4096, 64K, 1.5G, 512MiB, 2GB. The suffixes K, M, G and T are powers of 1024. */
hb_status hb_parse_size(const char *text, int64_t *bytes);

enum { HB_REAL_TEXT = 32 };

/* Writes a text that reads back as `value`, and returns it. 0.1 stays as short as it was typed. */
const char *hb_format_real(double value, char text[HB_REAL_TEXT]);

HB_END_C
