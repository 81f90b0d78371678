/* Jansson values for what C holds: text that may be absent or not UTF-8, and numbers that may be NaN. */
#pragma once

#include "core/arena.h"

#include <jansson.h>

/* null for NULL. In text that is not UTF-8, such as some paths, each byte beyond ASCII becomes '?'. */
json_t *hb_json_text(const char *text);

/* null for NaN and the infinities. */
json_t *hb_json_real(double value);

/* Hands a new value to the arena. NULL fails as out of memory. */
hb_status hb_json_own(hb_arena *arena, json_t *value);
