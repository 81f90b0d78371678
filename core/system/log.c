#include "core/system/log.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { END_BYTES = 400 };

void hb_flatten_output(const char *bytes, size_t count, char *text) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        const char byte = bytes[i];
        const bool blank = byte == ' ' || iscntrl((unsigned char)byte);
        if (!blank || (length && text[length - 1] != ' ')) {
            text[length++] = (char)(blank ? ' ' : byte);
        }
    }
    text[length - (length && text[length - 1] == ' ')] = '\0';
}

static void shorten_rules(char *text) {
    size_t length = 0;
    for (const char *byte = text; *byte; byte++) {
        const bool in_rule =
            length >= 2 && strchr("-=*", *byte) && text[length - 1] == *byte && text[length - 2] == *byte;
        if (!in_rule) {
            text[length++] = *byte;
        }
    }
    text[length] = '\0';
}

static void read_from(const char *path, long offset, int origin, char text[HB_LOG_BYTES]) {
    char bytes[HB_LOG_BYTES - 1];
    size_t count = 0;
    FILE *file = fopen(path, "re");
    if (file) {
        fseek(file, offset, origin); /* a shorter file stays at its start */
        count = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
    }
    hb_flatten_output(bytes, count, text);
    shorten_rules(text);
}

void hb_log_start(const char *path, char text[HB_LOG_BYTES]) {
    read_from(path, 0, SEEK_SET, text);
}

void hb_log_end(const char *path, char text[HB_LOG_BYTES]) {
    read_from(path, -END_BYTES, SEEK_END, text);
}
