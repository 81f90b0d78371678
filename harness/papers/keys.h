/* The keys that a paper file adds to a suite's, and how the text of each is read. */
#pragma once

#include "harness/json.h"

typedef enum { HB_OF_PAPER = 1, HB_OF_CLAIM = 2, HB_OF_FIGURE = 4 } hb_key_owner;

bool hb_paper_key_exists(hb_key_owner owner, const char *key);

/* Takes a line into a paper, a claim or a figure. */
hb_status hb_paper_key_set(hb_key_owner owner, json_t *item, const char *key, const char *text);
