/* How the text of an option, or of a key in a file, becomes a value. */
#pragma once

#include "core/value.h"

typedef hb_status hb_value_reader(hb_arena *arena, const char *text, hb_value *value);

hb_value_reader hb_read_text, hb_read_positive;
hb_status hb_read_between(const char *text, int64_t least, int64_t most, hb_value *value);

/* One of these names, which end with NULL. An empty one is no choice. */
hb_status hb_read_choice(hb_arena *arena, const char *text, const char *const *choices, hb_value *value);

/* A number such as 0.05, or a percentage such as 5%. NaN if it is neither. */
double hb_share_of(const char *text);

typedef enum {
    HB_SINGLE,     /* a later value replaces it */
    HB_REPEATED,   /* each use adds a value */
    HB_COMMA_LIST, /* each use adds the values between its commas */
    HB_PARAMETER,  /* NAME=VALUE,...: a named array */
    HB_COMMAND,    /* NAME=COMMAND: a named text */
} hb_key_shape;

typedef struct {
    const char *name, *argument;
    hb_key_shape shape;
    hb_value_reader *read;
    const char *help;
} hb_key;

/* Takes an option's text into the key's values. A failure names the option. */
hb_status hb_key_take(hb_arena *arena, const hb_key *key, const char *text, hb_values *values);

/* The same for a line of a file, where a single value cannot be given twice. */
hb_status hb_key_set(hb_arena *arena, const hb_key *key, const char *text, hb_values *values);

/* The values as a stored run has them, under the key's name: the one value, an array, or an object. */
hb_value hb_key_value(const hb_key *key, hb_values values);
