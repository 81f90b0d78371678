#include "datasets/classes.h"

#include "core/number.h"
#include "datasets/formats/text.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { CLASSES_PER_CHECK = 4096 };

typedef struct {
    const char *name;
    double value; /* 0 for all when classes go by their bytes */
    int32_t id;
} spelling;

struct hb_label_list {
    hb_arena *arena;
    void *tree;
    hb_buffer *ids, *names;
};

static int compare(const void *left, const void *right) {
    const spelling *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value ? -1 : 1) : strcmp(a->name, b->name);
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
        return HB_FAIL(HB_BAD_INPUT, "the label is not UTF-8; save the file as CSV in UTF-8");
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

/* Zero and NaN have one spelling each, whatever their sign. */
static void spell(double value, char text[HB_REAL_TEXT]) {
    hb_format_real(isnan(value) ? NAN : value + 0.0, text);
}

hb_status hb_label_list_add_number(hb_label_list *list, double value) {
    char text[HB_REAL_TEXT];
    spell(value, text);
    return hb_label_list_add(list, text);
}

hb_labels hb_label_list_finish(hb_label_list *list) {
    return (hb_labels){hb_buffer_finish(list->ids), hb_buffer_finish(list->names),
                       (int32_t)(list->names->size / sizeof(char *))};
}

/* Past 2^53 neighbouring whole numbers share a double, so such labels stay text. */
static bool is_number(const char *text) {
    return fabs(hb_text_to_double(text)) < 0x1p53;
}

static hb_status make_key(hb_arena *arena, const char *name, bool by_value, spelling *key) {
    *key = (spelling){.name = name};
    if (by_value && is_number(name)) {
        char *text;
        HB_TRY(HB_NEW(arena, text, HB_REAL_TEXT));
        *key = (spelling){.name = text, .value = hb_text_to_double(name)};
        spell(key->value, text);
    }
    return HB_OK;
}

typedef struct {
    spelling *keys; /* sorted */
    int32_t count;
    bool by_value;
} class_order;

static hb_status order_classes(hb_arena *arena, const hb_labels *labels, int64_t rows, class_order *order) {
    HB_SCOPED_ARENA(scratch);
    bool *used;
    HB_TRY(HB_NEW(&scratch, used, labels->name_count));
    HB_TRY(HB_NEW(arena, order->keys, labels->name_count));
    for (int64_t row = 0; row < rows; row++) {
        used[labels->ids[row]] = true;
    }
    order->by_value = true;
    for (int32_t id = 0; id < labels->name_count; id++) {
        order->by_value &= !used[id] || is_number(labels->names[id]);
    }
    size_t count = 0;
    for (int32_t id = 0; id < labels->name_count; id++) {
        if (used[id]) {
            HB_TRY(make_key(arena, labels->names[id], order->by_value, &order->keys[count++]));
        }
    }
    qsort(order->keys, count, sizeof *order->keys, compare);
    order->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare(&order->keys[i], &order->keys[order->count - 1]) != 0) {
            order->keys[order->count++] = order->keys[i];
        }
    }
    return HB_OK;
}

static hb_status renumber(const class_order *order, const hb_labels *labels, hb_matrix *matrix) {
    HB_SCOPED_ARENA(scratch);
    int32_t *class_of;
    HB_TRY(HB_NEW(&scratch, class_of, labels->name_count));
    for (int32_t id = 0; id < labels->name_count; id++) {
        spelling key;
        HB_TRY(make_key(&scratch, labels->names[id], order->by_value, &key));
        const spelling *found = bsearch(&key, order->keys, (size_t)order->count, sizeof key, compare);
        class_of[id] = found ? (int32_t)(found - order->keys) : HB_UNSEEN_CLASS;
    }
    for (int64_t row = 0; row < matrix->rows; row++) {
        labels->ids[row] = labels->ids[row] == HB_UNSEEN_CLASS ? HB_UNSEEN_CLASS : class_of[labels->ids[row]];
    }
    matrix->labels = labels->ids;
    return HB_OK;
}

hb_status hb_classes_assign(hb_arena *arena, const hb_labels *train, const hb_labels *test,
                            hb_dataset *dataset) {
    if (!train->ids) {
        return HB_OK;
    }
    class_order order;
    const char **classes;
    HB_TRY(order_classes(arena, train, dataset->train.rows, &order));
    HB_TRY(HB_NEW(arena, classes, order.count));
    for (int32_t i = 0; i < order.count; i++) {
        classes[i] = order.keys[i].name;
    }
    dataset->classes = classes;
    dataset->class_count = order.count;
    HB_TRY(renumber(&order, train, &dataset->train));
    return test->ids ? renumber(&order, test, &dataset->test) : HB_OK;
}

hb_status hb_classes_count_rows(hb_arena *arena, const hb_dataset *dataset, int64_t **sizes) {
    HB_TRY(HB_NEW(arena, *sizes, dataset->class_count));
    for (int64_t row = 0; dataset->train.labels && row < dataset->train.rows; row++) {
        (*sizes)[dataset->train.labels[row]]++;
    }
    return HB_OK;
}
