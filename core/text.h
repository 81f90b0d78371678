/* Short texts in an arena. NULL is a text that is missing. As in core/list.h, allocating cannot fail. */
#pragma once

#include "core/list.h"

#include <stdio.h>
#include <string.h>

char *hb_format(hb_arena *arena, const char *format, ...) HB_PRINTF(2);

/* NULL for NULL. */
char *hb_copy_text(hb_arena *arena, const char *text);

/* The two with the separator between them, or whichever is neither missing nor empty, or "". */
const char *hb_join(hb_arena *arena, const char *first, const char *separator, const char *second);
const char *hb_join_all(hb_arena *arena, hb_texts texts, const char *separator);

static inline const char *hb_or(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

/* Whether two texts are equal, or both missing. */
static inline bool hb_same(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* What follows the prefix, or NULL if the text does not begin with it. */
static inline const char *hb_after(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Without the white space around it. */
char *hb_trim(char *text);

/* The position of a text among names that end with NULL, or -1. */
int hb_position(const char *const *names, const char *text);

bool hb_texts_have(hb_texts texts, const char *text);

/* Appends a text, unless the list has it. */
void hb_texts_include(hb_arena *arena, hb_texts *texts, const char *text);

/* A stream into memory. `text` is current after each fflush. */
typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} hb_string_buffer;

hb_string_buffer *hb_string_buffer_open(hb_arena *arena);

/* Writes what the buffer holds as a file. */
hb_status hb_string_buffer_save(hb_string_buffer *buffer, const char *path);

/* Prints a line for the user on standard error. */
void hb_tell(const char *format, ...) HB_PRINTF(1);
