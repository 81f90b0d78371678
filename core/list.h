/* Growing lists, and maps with text keys, in an arena's memory. Each starts from {0}.
 *
 * They hold the harness's records, which are small. So a failure to allocate ends the program with a
 * message, and callers have no status to check. Anything as large as a dataset uses HB_NEW. */
#pragma once

#include "core/arena.h"

/* Zeroed memory. */
void *hb_allocate(hb_arena *arena, size_t count, size_t size);
void *hb_duplicate(hb_arena *arena, const void *item, size_t size);
_Noreturn void hb_out_of_memory(void);

/* HB_MAKE(arena, point, .x = 1) is a new point. */
#define HB_MAKE(arena, type, ...) ((type *)hb_duplicate(arena, &(type){__VA_ARGS__}, sizeof(type)))

#define HB_LIST(type)                                                                                        \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count, room;                                                                                  \
    }

typedef HB_LIST(const char *) hb_texts;
typedef HB_LIST(double) hb_reals;

/* For HB_ADD: the items, in a block that has room for one more. */
void *hb_list_grow(hb_arena *arena, void *items, size_t count, size_t *room, size_t size);

/* Appends an item. A copy of a list shares its items, so add to only one of the two. */
#define HB_ADD(arena, list, ...)                                                                             \
    do {                                                                                                     \
        __typeof__(*(list).items) hb_added = __VA_ARGS__;                                                    \
        (list).items =                                                                                       \
            hb_list_grow(arena, (list).items, (list).count, &(list).room, sizeof(__typeof__(hb_added)));     \
        (list).items[(list).count++] = hb_added;                                                             \
    } while (0)

/* Loops over a list, with a copy of each item. */
#define HB_EACH(item, ...)                                                                                   \
    for (__typeof__(__VA_ARGS__) item##_list = (__VA_ARGS__), *item##_once = &item##_list; item##_once;      \
         item##_once = NULL)                                                                                 \
        for (__typeof__(*item##_list.items) *item##_place = item##_list.items, item;                         \
             item##_place && item##_place < item##_list.items + item##_list.count &&                         \
             ((item) = *item##_place, true);                                                                 \
             item##_place++)

typedef struct {
    const char *key;
    void *value;
} hb_map_entry;

/* A list of entries, in the order in which their keys came, and an index of it. */
typedef struct {
    hb_map_entry **items;
    size_t count, room;
    void **index;
} hb_map;

/* The key's entry, which is added with a NULL value if it is new. The key must outlive the map. */
hb_map_entry *hb_map_at(hb_arena *arena, hb_map *map, const char *key);

/* The key's value, or NULL. */
void *hb_map_get(const hb_map *map, const char *key);

/* The key's value, which begins as `size` zeroed bytes. */
void *hb_map_ensure(hb_arena *arena, hb_map *map, const char *key, size_t size);
