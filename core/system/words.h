/* Commands as users write them: words with quotes and {placeholders}. No shell ever reads one. */
#pragma once

#include "core/value.h"

/* A list of words that lasts as long as the enclosing block. */
#define HB_WORDS(...)                                                                                        \
    ((hb_texts){(const char *[]){__VA_ARGS__},                                                               \
                .count = sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)})

/* Splits at white space. Quotes and backslashes group as in a shell, and nothing is expanded.
 * HB_BAD_INPUT if the command is empty or leaves a quote open. */
hb_status hb_split_words(hb_arena *arena, const char *command, hb_texts *words);

/* The same, and each {NAME} that `values` has becomes that value, within its word. Other braces stay. */
hb_status hb_split_and_fill(hb_arena *arena, const char *command, hb_values values, hb_texts *words);

/* The line that a shell would split into these words. */
const char *hb_quote_words(hb_arena *arena, hb_texts words);
