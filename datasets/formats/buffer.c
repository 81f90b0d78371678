#include "datasets/formats/buffer.h"

#include <stdlib.h>
#include <string.h>

static void release(void *item) {
    hb_buffer *buffer = item;
    free(buffer->bytes);
}

hb_status hb_buffer_new(hb_arena *arena, hb_buffer **buffer) {
    HB_TRY(HB_NEW(arena, *buffer, 1));
    return hb_arena_own(arena, *buffer, release);
}

hb_status hb_buffer_reserve(hb_buffer *buffer, size_t more) {
    const size_t needed = buffer->size + more;
    if (buffer->bytes && needed <= buffer->capacity) {
        return HB_OK;
    }
    /* glibc moves a large block by remapping its pages, so growing by small steps copies nothing. */
    const size_t least = buffer->capacity + buffer->capacity / 8,
                 capacity = (needed > least ? needed : least) + 256;
    char *bytes =
        hb_check_memory((double)(capacity - buffer->size)) == HB_OK ? realloc(buffer->bytes, capacity) : NULL;
    if (!bytes) {
        return HB_FAIL(HB_BAD_INPUT, "the values need over %.3g GiB, more than the memory holds",
                       (double)needed * 0x1p-30);
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return HB_OK;
}

hb_status hb_buffer_append(hb_buffer *buffer, const void *bytes, size_t size) {
    HB_TRY(hb_buffer_reserve(buffer, size));
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return HB_OK;
}

void *hb_buffer_finish(hb_buffer *buffer) {
    char *bytes = buffer->size ? realloc(buffer->bytes, buffer->size) : NULL;
    if (bytes) {
        buffer->bytes = bytes;
        buffer->capacity = buffer->size;
    }
    return buffer->bytes;
}
