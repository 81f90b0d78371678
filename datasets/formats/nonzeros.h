/* Rows that come as lists of non-zeros. Only at the end is it known how wide they are and whether they stay
 * sparse. Until then the values are kept in one run, and their indices as gaps of mostly one byte. */
#pragma once

#include "datasets/formats/buffer.h"
#include "datasets/split.h"

typedef struct {
    hb_buffer *values; /* float32; becomes the split's values or entries */
    hb_buffer *gaps;   /* from each non-zero's index to the next's, 7 bits to a byte; 0 ends a row */
} hb_nonzeros;

/* Adds a row, whose indices rise. Values that round to zero are left out. */
hb_status hb_nonzeros_add(hb_nonzeros *list, const int32_t *indices, const double *values, int64_t count);

/* Gives a split that has its shape the rows, sparse or dense as hb_stays_sparse says. */
hb_status hb_nonzeros_finish(hb_arena *arena, const hb_nonzeros *list, int64_t first_index, hb_split *split);
