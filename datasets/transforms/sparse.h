/* Between sparse rows and dense ones. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/split.h"

/* Of either kind of rows. */
int64_t hb_matrix_nonzeros(const hb_matrix *matrix);

/* Gives a whole matrix dense rows, unless it has them. HB_BAD_INPUT, with the size, if they do not fit. */
hb_status hb_matrix_make_dense(hb_arena *arena, hb_matrix *matrix);

/* The same for the training rows and the test rows, which must fit together. */
hb_status hb_dataset_make_dense(hb_arena *arena, hb_dataset *dataset);

/* A view of a split's rows, without labels. */
static inline hb_matrix hb_split_matrix(const hb_split *split) {
    hb_matrix matrix = hb_matrix_of(split->values, NULL, split->rows, split->cols);
    matrix.offsets = split->offsets;
    matrix.entries = split->entries;
    return matrix;
}

/* Makes the test rows of the training rows' kind. A LIBSVM file does not state its width, or whether it has
   an index 0, so it takes both from the other split. Other widths that differ are HB_BAD_INPUT. */
hb_status hb_splits_make_alike(hb_arena *arena, hb_split *train, hb_split *test);
