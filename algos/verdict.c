#include "algos/verdict.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void hb_verdict_reject(hb_verdict *verdict, const char *format, ...) {
    if (verdict->wrong[0]) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict->wrong, sizeof verdict->wrong, format, arguments);
    va_end(arguments);
}

bool hb_signatures_agree(const hb_signature *a, const hb_signature *b) {
    if (a->hash && b->hash && a->hash != b->hash) {
        return false;
    }
    return fabs(a->value - b->value) <=
           fmax(a->tolerance, b->tolerance) * fmax(fabs(a->value), fabs(b->value));
}
