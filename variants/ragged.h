/* Rows of unequal length that passes write. For those that they only read, see hb_rows_adopt_ragged. */
#pragma once

#include "variants/rows.h"

HB_BEGIN_C

/* Only where rows are resident. `offsets` is as for hb_rows_adopt_ragged. The entries are not initialised. */
hb_status hb_rows_create_ragged(hb_exec *exec, int64_t total, const int64_t *offsets, size_t entry_size,
                                hb_rows **rows);

HB_END_C
