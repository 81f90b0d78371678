/* What a reader or a generator hands to the loader. */
#pragma once

#include "core/arena.h"
#include "core/matrix.h"

enum { HB_MAX_COLUMNS = 1 << 20, HB_MAX_SPARSE_COLUMNS = 1 << 27 };

/* About what it takes to put a class in order. */
enum { HB_CLASS_BYTES = 256 };

/* LIBSVM text numbers its columns. Its `cols` is only as many as its largest index needs. */
typedef enum { HB_NO_INDICES, HB_INDICES_FROM_0, HB_INDICES_FROM_1 } hb_indices;

/* Labels as their source spells them. */
typedef struct {
    int32_t *ids; /* an index into names for each row; NULL without labels */
    const char **names;
    int32_t name_count;
} hb_labels;

/* The columns from which something was subtracted, rising. See formats/origin.h. */
typedef struct {
    int64_t count;
    struct hb_column_origin {
        int64_t column;
        double origin;
    } * columns;
} hb_origins;

/* The training rows or the test rows. */
typedef struct {
    const char *format;
    const float *values; /* or the next two, as in an hb_matrix */
    const int64_t *offsets;
    const hb_entry *entries;
    int64_t rows, cols;
    hb_indices indices;
    hb_labels labels;
    hb_origins origins;
    const struct hb_table *table; /* what each column of a CSV or ARFF file was taken as; else NULL */
    const char *note;             /* how the source was understood, or NULL */
    bool has_test;                /* the same file also holds test rows */
} hb_split;

/* Whether rows that came as a list of non-zeros are worth keeping so. Dense arithmetic is so much faster for
   each value that it wins from a low density on. */
static inline bool hb_stays_sparse(int64_t nonzeros, int64_t rows, int64_t cols) {
    return cols > HB_MAX_COLUMNS || 10 * (double)nonzeros < (double)rows * (double)cols;
}

/* Puts "subject: " before a failure's message. */
static inline hb_status hb_about(const char *subject, hb_status status) {
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s: %s", subject, hb_error());
}
