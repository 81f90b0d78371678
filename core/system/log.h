/* What another process printed, made fit for a one-line message. */
#pragma once

#include <stddef.h>

enum { HB_LOG_BYTES = 1000 };

/* A run of blanks and controls becomes one space. `text` takes up to count + 1 bytes. */
void hb_flatten_output(const char *bytes, size_t count, char *text);

/* Workers and launchers name the cause first; a traceback names it last. A missing file gives no text.
 * The text is flattened, and a rule of -, = or * is cut to two characters. */
void hb_log_start(const char *path, char text[HB_LOG_BYTES]);
void hb_log_end(const char *path, char text[HB_LOG_BYTES]);
