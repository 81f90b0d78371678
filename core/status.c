#include "core/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 8192 }; /* room for a path of PATH_MAX and its explanation */

static _Thread_local char message[MESSAGE_BYTES];

void hb_set_error(const char *format, ...) {
    char next[MESSAGE_BYTES]; /* the old message may be an argument */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next, sizeof next, format, arguments);
    va_end(arguments);
    memcpy(message, next, strlen(next) + 1);
}

const char *hb_error(void) {
    return message;
}

hb_status hb_status_of_creating(int cause) {
    return hb_status_of_writing(cause) == HB_NO_SPACE ? HB_NO_SPACE : HB_BAD_INPUT;
}

hb_status hb_status_of_writing(int cause) {
    return cause == ENOSPC || cause == EDQUOT || cause == EFBIG ? HB_NO_SPACE : HB_FAILED;
}
