/* The {NAME}s in a program's command. {{ and }} each stand for one brace. */
#pragma once

#include "core/value.h"

/* Appends the names that a text uses, each once. NULL uses none. */
void hb_placeholders_in(hb_arena *arena, const char *text, hb_texts *names);

/* HB_BAD_INPUT names a placeholder that `values` lacks. NULL stays NULL. */
hb_status hb_fill_text(hb_arena *arena, const char *text, hb_values values, const char **filled);

/* The same for each word of a command, which is then quoted again. A value thus stays within its word. */
hb_status hb_fill_command(hb_arena *arena, const char *command, hb_values values, const char **filled);
