#include "datasets/buffer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

hb_status hb_check_memory(double bytes) {
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) {
        memory = fmin(memory, (double)limit.rlim_cur);
    }
    if (bytes > memory) {
        return HB_FAIL(HB_BAD_INPUT, "the values need %.3g GiB, and the memory holds %.3g GiB",
                       bytes * 0x1p-30, memory * 0x1p-30);
    }
    return HB_OK;
}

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
    HB_TRY(hb_check_memory((double)needed));
    /* glibc moves a large block by remapping its pages, so growing by small steps copies nothing. */
    const size_t capacity = needed + needed / 4 + 256;
    char *bytes = realloc(buffer->bytes, capacity);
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
