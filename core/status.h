/* How functions fail: a status for the program, and a message for the user. */
#pragma once

#include "core/base.h"

HB_BEGIN_C

typedef enum {
    HB_OK,
    HB_BAD_INPUT,   /* the user can fix it: an option, a parameter, a file */
    HB_UNAVAILABLE, /* this build or machine lacks something */
    HB_NO_MEMORY,   /* on the host, on the device, or under --device-memory */
    HB_NO_SPACE,    /* a disk is full, or a quota or a file-size limit is reached */
    HB_FAILED,      /* anything else */
} hb_status;

/* Sets this thread's message. hb_error() may be one of the arguments, to add context to it. */
void hb_set_error(const char *format, ...) HB_PRINTF(1);

/* The message of this thread's last failure. */
const char *hb_error(void);

/* return HB_FAIL(HB_BAD_INPUT, "%s: no such column", name); */
#define HB_FAIL(status, ...) (hb_set_error(__VA_ARGS__), (status))

#define HB_TRY(call)                                                                                         \
    do {                                                                                                     \
        const hb_status hb_tried = (call);                                                                   \
        if (hb_tried != HB_OK) {                                                                             \
            return hb_tried;                                                                                 \
        }                                                                                                    \
    } while (0)

/* What an errno from creating a file means: a full disk is no fault of the path that the user gave. */
hb_status hb_status_of_creating(int cause);

/* What an errno from writing to a file means. */
hb_status hb_status_of_writing(int cause);

HB_END_C
