#include "core/sysfs.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static bool read_line(char *line, size_t size, const char *format,
                                                            va_list arguments) {
    char path[PATH_MAX];
    vsnprintf(path, sizeof path, format, arguments);
    line[0] = '\0';
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    const bool read = fgets(line, (int)size, file) != NULL;
    fclose(file);
    line[read ? strcspn(line, "\n") : 0] = '\0';
    errno = ENODATA;
    return read;
}

bool hb_read_line(char *line, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const bool read = read_line(line, size, format, arguments);
    va_end(arguments);
    return read;
}

double hb_read_number(const char *format, ...) {
    char line[64], *end;
    va_list arguments;
    va_start(arguments, format);
    read_line(line, sizeof line, format, arguments);
    va_end(arguments);
    const double number = strtod(line, &end);
    return end == line ? NAN : number;
}
