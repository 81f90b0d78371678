#include "core/sort.h"

#include <stdlib.h>

static int rising(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static int falling(const void *left, const void *right) {
    return -rising(left, right);
}

void hb_sort_rising(double *values, int64_t count) {
    qsort(values, (size_t)count, sizeof *values, rising);
}

void hb_sort_falling(double *values, int64_t count) {
    qsort(values, (size_t)count, sizeof *values, falling);
}
