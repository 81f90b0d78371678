/* A table of test rows takes its columns' roles from the table of training rows. */
#pragma once

#include "datasets/formats/table/table.h"

typedef enum {
    HB_FOLLOWS_NOTHING,  /* the table is unchanged */
    HB_FOLLOWS_HEADINGS, /* it has every feature's heading. Columns with other headings still need a role. */
    HB_FOLLOWS_PLACES,   /* it has no header, and the same columns in the same order */
} hb_following;

/* Gives the features that it finds their slots. */
hb_status hb_table_follow(const hb_table *train, hb_table *test, hb_following *following);

/* HB_BAD_INPUT if both tables have headings, and those of a feature differ. They have equally many features.
 */
hb_status hb_table_check_headings(const hb_table *train, const hb_table *test);
