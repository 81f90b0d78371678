#include "core/arena.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct hb_arena_item {
    struct hb_arena_item *older;
    void *item;
    void (*release)(void *);
};

hb_status hb_arena_own(hb_arena *arena, void *item, void (*release)(void *)) {
    struct hb_arena_item *entry = malloc(sizeof *entry);
    if (!entry) {
        release(item);
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    *entry = (struct hb_arena_item){arena->newest, item, release};
    arena->newest = entry;
    return HB_OK;
}

hb_status hb_arena_alloc(hb_arena *arena, int64_t count, size_t size, void *pointer) {
    void *memory = count < 0 ? NULL : calloc(count ? (size_t)count : 1, size ? size : 1);
    if (!memory) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory for %" PRId64 " items of %zu bytes", count, size);
    }
    memcpy(pointer, &memory, sizeof memory);
    return hb_arena_own(arena, memory, free);
}

hb_status hb_arena_printf(hb_arena *arena, char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    return hb_arena_own(arena, *text, free);
}

void hb_arena_release(hb_arena *arena) {
    while (arena->newest) {
        struct hb_arena_item *entry = arena->newest;
        arena->newest = entry->older;
        entry->release(entry->item);
        free(entry);
    }
}
