/* A contender's process, and the lines that pass to and from it. It stays in the worker's session, so the
 * driver's time-out ends it and all that it started. */
#pragma once

#include "core/system/process.h"

enum { HB_LINE_BYTES = 400 };

typedef struct {
    hb_process process;
    int to, from;    /* its standard input and output; -1 once closed */
    const char *log; /* the file that takes its standard error */
    char unread[HB_LINE_BYTES];
    size_t unread_bytes;
} hb_child;

/* Releasing the arena kills it. */
hb_status hb_child_start(hb_arena *arena, hb_texts words, const char *folder, hb_child **started);

/* Fails if the child has said something since it was last listened to. */
hb_status hb_child_tell(hb_child *child, const char *request);

/* Waits for a line, and drops its line end. If the child ends first, the message says how, and what it wrote
 * last to standard error. */
hb_status hb_child_listen(hb_child *child, char line[HB_LINE_BYTES]);

/* Closes its input and waits for it to exit, which must be with status 0. One that lingers is killed. */
hb_status hb_child_finish(hb_child *child);
