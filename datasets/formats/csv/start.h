/* Where a table's data starts. A row with bad cells must count as data, and be refused, rather than vanish.
 */
#pragma once

#include "datasets/formats/csv/preview.h"

/* The index of the first record of data, or preview->count if there is none. */
int hb_data_start(const hb_preview *preview, const hb_file *file);
