/* Users' regular expressions, in PCRE2's syntax. ^ and $ match at each line. */
#pragma once

#include "core/text.h"

typedef struct hb_pattern hb_pattern;

/* The arena owns it. HB_BAD_INPUT says what is wrong, and where. */
hb_status hb_pattern_compile(hb_arena *arena, const char *text, hb_pattern **pattern);

int hb_pattern_groups(const hb_pattern *pattern);

/* The text of each group of each match, in order, up to `most` texts. A pattern without groups gives its
 * whole matches. The bytes need not be text. */
hb_status hb_pattern_find(hb_arena *arena, const hb_pattern *pattern, const char *bytes, size_t size,
                          size_t most, hb_texts *found);
