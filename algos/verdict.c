#include "algos/verdict.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void hb_verdict_reject(hb_verdict *verdict, const char *format, ...) {
    if (verdict->wrong[0]) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict->wrong, sizeof verdict->wrong, format, arguments);
    va_end(arguments);
}

void hb_verdict_cover(hb_verdict *verdict, const char *format, ...) {
    char words[HB_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    const size_t used = strlen(verdict->covered), room = sizeof verdict->covered - used;
    snprintf(verdict->covered + used, room, "%s%.*s", used ? "; " : "", (int)room, words);
}
