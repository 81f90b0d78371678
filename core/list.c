#include "core/list.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_UNMEASURED = 3, FIRST_ROOM = 4 };

_Noreturn void hb_out_of_memory(void) {
    fputs("hetbench: out of host memory\n", stderr);
    exit(EXIT_UNMEASURED);
}

void *hb_allocate(hb_arena *arena, size_t count, size_t size) {
    void *memory;
    if (hb_arena_alloc(arena, (int64_t)count, size, &memory) != HB_OK) {
        hb_out_of_memory();
    }
    return memory;
}

void *hb_duplicate(hb_arena *arena, const void *item, size_t size) {
    return memcpy(hb_allocate(arena, 1, size), item, size);
}

void *hb_list_grow(hb_arena *arena, void *items, size_t count, size_t *room, size_t size) {
    if (count < *room) {
        return items;
    }
    *room = count ? 2 * count : FIRST_ROOM;
    void *larger = hb_allocate(arena, *room, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const hb_map_entry *)a)->key, ((const hb_map_entry *)b)->key);
}

static void keep_entry(void *entry) {
    (void)entry; /* the arena owns it */
}

static void destroy_index(void *index) {
    tdestroy(*(void **)index, keep_entry);
}

static hb_map_entry *find(const hb_map *map, const char *key) {
    hb_map_entry **found = map->index ? tfind(&(hb_map_entry){.key = key}, map->index, compare_keys) : NULL;
    return found ? *found : NULL;
}

hb_map_entry *hb_map_at(hb_arena *arena, hb_map *map, const char *key) {
    hb_map_entry *entry = find(map, key);
    if (entry) {
        return entry;
    }
    if (!map->index) {
        map->index = hb_allocate(arena, 1, sizeof *map->index);
        if (hb_arena_own(arena, map->index, destroy_index) != HB_OK) {
            hb_out_of_memory();
        }
    }
    entry = HB_MAKE(arena, hb_map_entry, .key = key);
    if (!tsearch(entry, map->index, compare_keys)) {
        hb_out_of_memory();
    }
    HB_ADD(arena, *map, entry);
    return entry;
}

void *hb_map_get(const hb_map *map, const char *key) {
    const hb_map_entry *entry = find(map, key);
    return entry ? entry->value : NULL;
}

void *hb_map_ensure(hb_arena *arena, hb_map *map, const char *key, size_t size) {
    hb_map_entry *entry = hb_map_at(arena, map, key);
    entry->value = entry->value ? entry->value : hb_allocate(arena, 1, size);
    return entry->value;
}
