/* Short names for content: sixteen hexadecimal digits. */
#pragma once

#include "core/text.h"

const char *hb_fingerprint(hb_arena *arena, const void *bytes, size_t size);

/* Of a regular file's bytes. NULL, with errno set, if it is none or cannot be read. */
const char *hb_file_fingerprint(hb_arena *arena, const char *path);
