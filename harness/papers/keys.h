/* The keys that a paper file adds to a suite's, and how the text of each is read. */
#pragma once

#include "core/value.h"

typedef enum { HB_OF_PAPER = 1, HB_OF_CLAIM = 2, HB_OF_FIGURE = 4 } hb_key_owner;

bool hb_paper_key_exists(hb_key_owner owner, const char *key);

/* Takes a line into the fields of a paper, a claim or a figure, from which its record is then read. */
hb_status hb_paper_key_set(hb_arena *arena, hb_key_owner owner, hb_values *fields, const char *name,
                           const char *text);
