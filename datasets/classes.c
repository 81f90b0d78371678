#include "datasets/classes.h"

#include "datasets/formats/labels.h"
#include "datasets/formats/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    double value; /* 0 for all when classes go by their bytes */
    int32_t id;   /* the class */
} spelling;

static int compare(const void *left, const void *right) {
    const spelling *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value ? -1 : 1) : strcmp(a->name, b->name);
}

static int compare_folded(const void *left, const void *right) {
    return strcasecmp(((const spelling *)left)->name, ((const spelling *)right)->name);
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
        hb_label_spell(key->value, text);
    }
    return HB_OK;
}

typedef struct {
    spelling *keys;   /* sorted */
    spelling *folded; /* the same, sorted without regard to letter case */
    int32_t count;
    bool by_value;
} class_order;

/* Fills the order's keys, each once. Says whether two spellings were of one number that is not whole. */
static hb_status sort_keys(hb_arena *arena, const hb_labels *labels, const bool *used, class_order *order,
                           bool *merged_fractions) {
    size_t count = 0;
    for (int32_t id = 0; id < labels->name_count; id++) {
        if (used[id]) {
            HB_TRY(make_key(arena, labels->names[id], order->by_value, &order->keys[count++]));
        }
    }
    qsort(order->keys, count, sizeof *order->keys, compare);
    order->count = 0;
    *merged_fractions = false;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare(&order->keys[i], &order->keys[order->count - 1]) != 0) {
            order->keys[i].id = order->count;
            order->keys[order->count++] = order->keys[i];
        } else {
            *merged_fractions |= order->keys[i].value != floor(order->keys[i].value);
        }
    }
    return HB_OK;
}

static hb_status order_classes(hb_arena *arena, const hb_labels *labels, int64_t rows, class_order *order) {
    HB_SCOPED_ARENA(scratch);
    bool *used, merged_fractions;
    HB_TRY(HB_NEW(&scratch, used, labels->name_count));
    HB_TRY(HB_NEW(arena, order->keys, labels->name_count));
    for (int64_t row = 0; row < rows; row++) {
        used[labels->ids[row]] = true;
    }
    order->by_value = true;
    for (int32_t id = 0; id < labels->name_count; id++) {
        order->by_value &= !used[id] || is_number(labels->names[id]);
    }
    HB_TRY(sort_keys(arena, labels, used, order, &merged_fractions));
    if (merged_fractions) { /* 1.1 and 1.10 are codes, such as sections or versions */
        order->by_value = false;
        HB_TRY(sort_keys(arena, labels, used, order, &merged_fractions));
    }
    HB_TRY(HB_NEW(arena, order->folded, order->count));
    memcpy(order->folded, order->keys, order->count * sizeof *order->keys);
    qsort(order->folded, (size_t)order->count, sizeof *order->folded, compare_folded);
    return HB_OK;
}

static int32_t class_of_key(const class_order *order, const spelling *key) {
    const spelling *found = bsearch(key, order->keys, (size_t)order->count, sizeof *key, compare);
    if (found) {
        return found->id;
    }
    found = bsearch(key, order->folded, (size_t)order->count, sizeof *key, compare_folded);
    const bool alone = found && (found == order->folded || compare_folded(found - 1, key) != 0) &&
                       (found + 1 == order->folded + order->count || compare_folded(found + 1, key) != 0);
    return alone ? found->id : HB_UNSEEN_CLASS;
}

static hb_status renumber(const class_order *order, const hb_labels *labels, hb_matrix *matrix) {
    HB_SCOPED_ARENA(scratch);
    int32_t *class_of;
    HB_TRY(HB_NEW(&scratch, class_of, labels->name_count));
    for (int32_t id = 0; id < labels->name_count; id++) {
        spelling key;
        HB_TRY(make_key(&scratch, labels->names[id], order->by_value, &key));
        class_of[id] = class_of_key(order, &key);
    }
    for (int64_t row = 0; row < matrix->rows; row++) {
        labels->ids[row] = class_of[labels->ids[row]];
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

static hb_status relabel(hb_arena *arena, const int32_t *class_of, hb_matrix *matrix) {
    int32_t *labels;
    HB_TRY(HB_NEW(arena, labels, matrix->rows));
    for (int64_t row = 0; row < matrix->rows; row++) {
        labels[row] =
            matrix->labels[row] == HB_UNSEEN_CLASS ? HB_UNSEEN_CLASS : class_of[matrix->labels[row]];
    }
    matrix->labels = labels;
    return HB_OK;
}

hb_status hb_classes_drop_empty(hb_arena *arena, hb_dataset *dataset) {
    if (!dataset->train.labels) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    int64_t *sizes;
    int32_t *class_of, count = 0;
    const char **classes;
    HB_TRY(hb_classes_count_rows(&scratch, dataset, &sizes));
    HB_TRY(HB_NEW(&scratch, class_of, dataset->class_count));
    HB_TRY(HB_NEW(arena, classes, dataset->class_count));
    for (int32_t i = 0; i < dataset->class_count; i++) {
        classes[count] = dataset->classes[i];
        class_of[i] = sizes[i] ? count++ : HB_UNSEEN_CLASS;
    }
    dataset->classes = classes;
    dataset->class_count = count;
    HB_TRY(relabel(arena, class_of, &dataset->train));
    return dataset->test.labels ? relabel(arena, class_of, &dataset->test) : HB_OK;
}
