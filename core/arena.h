/* An owner for memory and handles, so that an early return leaks nothing. Start from {0}. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

typedef struct {
    struct hb_arena_item *newest;
} hb_arena;

/* Stores the address of count × size zeroed bytes in *pointer, which is any kind of pointer. */
hb_status hb_arena_alloc(hb_arena *arena, int64_t count, size_t size, void *pointer);

#define HB_NEW(arena, pointer, count) hb_arena_alloc(arena, count, sizeof *(pointer), &(pointer))

hb_status hb_arena_printf(hb_arena *arena, char **text, const char *format, ...) HB_PRINTF(3);

/* Has the arena call release(item). If that cannot be arranged, releases it at once and fails. */
hb_status hb_arena_own(hb_arena *arena, void *item, void (*release)(void *));

/* Releases everything, newest first. The arena can then be used again. */
void hb_arena_release(hb_arena *arena);

/* HB_SCOPED_ARENA(scratch); declares an arena that is released on leaving the block. */
#define HB_SCOPED_ARENA(name) __attribute__((cleanup(hb_arena_release))) hb_arena name = {0}

HB_END_C
