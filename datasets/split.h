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

/* The training rows or the test rows. */
typedef struct {
    const char *format;
    const float *values; /* or the next two, as in an hb_matrix */
    const int64_t *offsets;
    const hb_entry *entries;
    int64_t rows, cols;
    hb_indices indices;
    hb_labels labels;
    bool unmarked;         /* a table in which nothing marks a label column */
    const char **headings; /* of the features; NULL without a header */
    bool commented;        /* the headings come from a comment, which may be only a title */
    const char *note;      /* how the source was understood, or NULL */
} hb_split;

/* Puts "subject: " before a failure's message. */
static inline hb_status hb_about(const char *subject, hb_status status) {
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s: %s", subject, hb_error());
}
