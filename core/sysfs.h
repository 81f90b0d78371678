/* Reading the one-line files of /sys and /proc. Paths are given as printf formats. */
#pragma once

#include "core/base.h"

/* Stores the first line without its newline. False, with errno set, if there is none. */
bool hb_read_line(char *line, size_t size, const char *format, ...) HB_PRINTF(3);

/* The number that the file begins with, or NaN with errno set. */
double hb_read_number(const char *format, ...) HB_PRINTF(1);
