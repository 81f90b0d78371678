#include "datasets/formats/labels.h"

#include "datasets/formats/buffer.h"
#include "datasets/formats/text.h"

#include <search.h>

enum { CLASSES_PER_CHECK = 4096 };

typedef struct {
    const char *name;
    int32_t id;
} spelling;

struct hb_label_list {
    hb_arena *arena;
    void *tree;
    hb_buffer *ids, *names;
};

static int compare(const void *left, const void *right) {
    return strcmp(((const spelling *)left)->name, ((const spelling *)right)->name);
}

static void keep(void *owned_by_the_arena) {
    (void)owned_by_the_arena;
}

static void release(void *list) {
    tdestroy(((hb_label_list *)list)->tree, keep);
}

hb_status hb_label_list_new(hb_arena *arena, hb_label_list **list) {
    HB_TRY(hb_arena_alloc(arena, 1, sizeof(hb_label_list), list));
    (*list)->arena = arena;
    HB_TRY(hb_buffer_new(arena, &(*list)->ids));
    HB_TRY(hb_buffer_new(arena, &(*list)->names));
    return hb_arena_own(arena, *list, release);
}

static const spelling *find(hb_label_list *list, const char *text) {
    spelling *const *known = tfind(&(spelling){.name = text}, &list->tree, compare);
    return known ? *known : NULL;
}

bool hb_label_list_add_known(hb_label_list *list, char *text, size_t size) {
    const char after = text[size];
    text[size] = 0;
    const spelling *known = find(list, text);
    text[size] = after;
    return known && hb_buffer_append(list->ids, &known->id, sizeof known->id) == HB_OK;
}

hb_status hb_label_list_add(hb_label_list *list, const char *text) {
    const spelling *known = find(list, text);
    if (known) {
        return hb_buffer_append(list->ids, &known->id, sizeof known->id);
    }
    if (hb_text_is_missing(text)) {
        return HB_FAIL(HB_BAD_INPUT, "the label is missing (\"%s\")", text);
    }
    if (!hb_text_is_utf8(text)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the label is not UTF-8; name the file's encoding, as in --encoding Windows-1252");
    }
    if (list->names->size / sizeof(char *) % CLASSES_PER_CHECK == CLASSES_PER_CHECK - 1) {
        /* Ordering the classes will take about as much again as gathering them has. */
        HB_TRY(hb_about("with so many different labels",
                        hb_check_memory((double)list->names->size / sizeof(char *) * HB_CLASS_BYTES)));
    }
    spelling *fresh;
    char *name;
    HB_TRY(HB_NEW(list->arena, fresh, 1));
    HB_TRY(hb_arena_printf(list->arena, &name, "%s", text));
    *fresh = (spelling){.name = name, .id = (int32_t)(list->names->size / sizeof name)};
    if (!tsearch(fresh, &list->tree, compare)) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    HB_TRY(hb_buffer_append(list->names, &name, sizeof name));
    return hb_buffer_append(list->ids, &fresh->id, sizeof fresh->id);
}

void hb_label_spell(double value, char text[HB_REAL_TEXT]) {
    hb_format_real(isnan(value) ? NAN : value + 0.0, text);
}

hb_status hb_label_list_add_number(hb_label_list *list, double value) {
    char text[HB_REAL_TEXT];
    hb_label_spell(value, text);
    return hb_label_list_add(list, text);
}

hb_labels hb_label_list_finish(hb_label_list *list) {
    return (hb_labels){hb_buffer_finish(list->ids), hb_buffer_finish(list->names),
                       (int32_t)(list->names->size / sizeof(char *))};
}
