/* Headers made of numbers, such as pandas' 0,1,2,species or the wavelengths of a spectrum. */
#pragma once

#include "datasets/formats/csv/preview.h"

/* Whether the record's numbers head the columns, and are not values in them. */
bool hb_numbers_the_columns(const hb_preview *preview, int index);

/* Whether a record that passed for data stands out from the rows below as headings would. */
bool hb_may_number_the_columns(const hb_preview *preview, int index);
