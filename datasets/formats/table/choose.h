/* Which column of a table is the label, and which are left out. */
#pragma once

#include "datasets/formats/source.h"
#include "datasets/formats/table/table.h"

/* Columns come as features, unless the reader knows them for margins or row numbers. */
hb_status hb_table_choose(const hb_file *file, hb_table *table);
