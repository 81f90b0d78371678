#include "algos/answer.h"
#include "algos/checking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t hb_type_size(hb_type type) {
    return type == HB_INT32 || type == HB_FLOAT32 ? 4 : 8;
}

hb_status hb_answer_add_array(hb_answer *answer, const char *name, hb_type type, int64_t rows, int64_t cols,
                              void *pointer) {
    if (answer->array_count == HB_MAX_ARRAYS) {
        return HB_FAIL(HB_FAILED, "an answer holds at most %d arrays", HB_MAX_ARRAYS);
    }
    void *data;
    HB_TRY(hb_arena_alloc(answer->arena, rows, (size_t)hb_max(cols, 1) * hb_type_size(type), &data));
    answer->arrays[answer->array_count++] = (hb_array){name, type, rows, cols, data};
    memcpy(pointer, &data, sizeof data);
    return HB_OK;
}

void hb_answer_add_metric(hb_answer *answer, const char *name, hb_metric_kind kind, double value) {
    if (answer->metric_count == HB_MAX_METRICS) {
        abort(); /* an algorithm's metrics are fixed in its code */
    }
    answer->metrics[answer->metric_count++] = (hb_metric){name, kind, value};
}

const hb_array *hb_answer_find(const hb_answer *answer, const char *name) {
    for (int i = 0; i < answer->array_count; i++) {
        if (strcmp(answer->arrays[i].name, name) == 0) {
            return &answer->arrays[i];
        }
    }
    return NULL;
}

void *hb_answer_array(const hb_answer *answer, const char *name, hb_type type, int64_t rows, int64_t cols) {
    const hb_array *array = hb_answer_find(answer, name);
    return array && array->type == type && array->rows == rows && array->cols == cols ? array->data : NULL;
}

double hb_answer_metric(const hb_answer *answer, const char *name) {
    for (int i = 0; i < answer->metric_count; i++) {
        if (strcmp(answer->metrics[i].name, name) == 0) {
            return answer->metrics[i].value;
        }
    }
    return NAN;
}

uint64_t hb_answer_hash(const hb_answer *answer) {
    uint64_t hash = 0;
    for (const hb_array *array = answer->arrays; array < answer->arrays + answer->array_count; array++) {
        hash = 31 * hash + hb_hash(array->data,
                                   array->rows * hb_max(array->cols, 1) * (int64_t)hb_type_size(array->type));
    }
    for (int i = 0; i < answer->metric_count; i++) {
        hash = 31 * hash + hb_hash(&answer->metrics[i].value, sizeof(double));
    }
    return hash;
}
