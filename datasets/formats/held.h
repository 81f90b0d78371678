/* A file's first rows, held in float64 until they have shown which columns need an origin. */
#pragma once

#include "datasets/formats/buffer.h"
#include "datasets/split.h"

/* A row as the file gives it. A dense one has no indices. */
typedef struct {
    const double *values;
    const int32_t *indices; /* rising */
    int64_t count;
} hb_file_row;

typedef struct {
    hb_buffer *values, *indices;
    hb_buffer *ends; /* of each row among the values */
    int64_t rows;
} hb_held_rows;

hb_status hb_held_start(hb_arena *arena, hb_held_rows *held);
hb_status hb_held_add(hb_held_rows *held, hb_file_row row);
hb_file_row hb_held_row(const hb_held_rows *held, int64_t row);

/* Whether the rows are enough to judge the columns by. */
bool hb_held_is_full(const hb_held_rows *held);

/* Chooses the origins, by index. *merged is an index that no origin serves, or else -1. */
hb_status hb_held_choose_origins(hb_arena *arena, const hb_held_rows *held, hb_origins *origins,
                                 int64_t *merged);
