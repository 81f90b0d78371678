/* Where the readers put their rows. It takes them in float64, subtracts any origins (formats/origin.h), and
 * keeps them in float32. Test rows get the origins of the training rows. */
#pragma once

#include "datasets/formats/held.h"
#include "datasets/formats/source.h"

typedef struct hb_row_list hb_row_list;

/* The rows will belong to `arena`, and all else to `scratch`. */
hb_status hb_row_list_new(hb_arena *arena, hb_arena *scratch, const hb_file *file, hb_row_list **list);

/* Every value must fit float32. Either all rows have indices, or all are dense and of one length. */
hb_status hb_row_list_add(hb_row_list *list, hb_file_row row);

/* Gives the rows to a split that has its `cols`, and any `indices` and `table`. HB_BAD_INPUT, naming the
   column, if float32 cannot tell its values apart with any origin. */
hb_status hb_row_list_finish(hb_row_list *list, hb_split *split);

/* HB_BAD_INPUT for a value that is not finite in float32. The row and column count from 0. */
hb_status hb_refuse_value(int64_t row, int64_t col, double value);
