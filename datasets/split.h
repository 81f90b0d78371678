/* What a reader or a generator hands to the loader. */
#pragma once

#include "core/arena.h"

enum { HB_MAX_COLUMNS = 1 << 20 };

/* Labels as their source spells them. */
typedef struct {
    int32_t *ids; /* an index into names for each row; NULL without labels */
    const char **names;
    int32_t name_count;
} hb_labels;

/* The training rows or the test rows. */
typedef struct {
    const char *format;
    const float *values;
    int64_t rows, cols;
    hb_labels labels;
    const char **headings; /* of the features; NULL without a header */
    const char *note;      /* how the source was understood, or NULL */
} hb_split;

/* Puts "subject: " before a failure's message. */
static inline hb_status hb_about(const char *subject, hb_status status) {
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s: %s", subject, hb_error());
}
