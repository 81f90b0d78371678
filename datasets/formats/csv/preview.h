/* The first rows of a table, split at the delimiter that suits them. Its layout is judged from these. */
#pragma once

#include "datasets/formats/source.h"
#include "datasets/formats/stream.h"
#include "datasets/formats/table/table.h"

enum { HB_PREVIEW_RECORDS = 200 };

typedef struct {
    char delimiter;
    size_t start;                          /* bytes of byte-order mark */
    hb_record records[HB_PREVIEW_RECORDS]; /* none is blank */
    int count;
} hb_preview;

/* Consumes nothing. */
hb_status hb_preview_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_preview *preview);

/* Whether most values of a column are words, in the records from `first` on. */
bool hb_preview_is_text_column(const hb_preview *preview, int first, int64_t column);

/* Whether a later record has the same text in that column, as it does for a class. */
bool hb_preview_recurs(const hb_preview *preview, int index, int64_t column);
