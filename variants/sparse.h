/* Sparse features: ragged rows of hb_entry, whose shape's width is the dataset's columns. */
#pragma once

#include "variants/rows.h"

HB_BEGIN_C

bool hb_rows_are_sparse(const hb_rows *rows);

/* For kernels: a row of a tile. */
HB_INLINE hb_sparse_row hb_view_row(const hb_view *view, int64_t row) {
    const hb_sparse_row found = {(const hb_entry *)view->data + (view->offsets[row] - view->base),
                                 view->offsets[row + 1] - view->offsets[row]};
    return found;
}

/* The next two give every rank the same rows in host memory, until hb_sparse_free. */

/* The rows with these global indices. */
hb_status hb_sparse_fetch(hb_exec *exec, const hb_rows *rows, const int64_t *indices, int64_t count,
                          hb_matrix *fetched);

/* At most `most_rows` from the global row `first` on. */
hb_status hb_sparse_block(hb_exec *exec, const hb_rows *rows, int64_t first, int64_t most_rows,
                          hb_matrix *block);

void hb_sparse_free(hb_exec *exec, hb_matrix *matrix);

/* What a block may cost, and what its rows and their entries do. */
typedef struct {
    int64_t bytes, row_bytes, entry_bytes;
} hb_block_budget;

/* Lowers `most_rows` until each block that starts at a multiple of it is within the budget, or is one row. */
hb_status hb_sparse_block_rows(hb_exec *exec, const hb_rows *rows, hb_block_budget budget,
                               int64_t *most_rows);

HB_END_C
