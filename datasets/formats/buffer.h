/* Memory that grows with what has been read, so that a file's header alone never causes a large allocation.
 */
#pragma once

#include "core/arena.h"
#include "datasets/memory.h"

typedef struct {
    char *bytes; /* moves as the buffer grows */
    size_t size, capacity;
} hb_buffer;

hb_status hb_buffer_new(hb_arena *arena, hb_buffer **buffer);

/* Makes room for `more` bytes past size. */
hb_status hb_buffer_reserve(hb_buffer *buffer, size_t more);

hb_status hb_buffer_append(hb_buffer *buffer, const void *bytes, size_t size);

/* Gives back the spare room, and returns the bytes. */
void *hb_buffer_finish(hb_buffer *buffer);
