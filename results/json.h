/* Jansson values under an arena, with "not measured" as null in JSON and NaN in C. */
#pragma once

#include "core/arena.h"

#include <jansson.h>

/* Gives a new reference to the arena and stores it in *owned. NULL, from a failed constructor, fails. */
hb_status hb_json_own(hb_arena *arena, json_t *value, json_t **owned);

/* A new real, or null if the value is not finite. For json_pack's "o". */
json_t *hb_json_measured(double value);

/* The object's number of that name, or NaN. */
double hb_json_number(const json_t *object, const char *name);

/* The object's string of that name, or "". */
const char *hb_json_text(const json_t *object, const char *name);

/* Whether the object has that string under that name. */
bool hb_json_is(const json_t *object, const char *name, const char *text);

/* Whether the array holds an equal value. */
bool hb_json_holds(const json_t *array, const json_t *value);

/* Whether the array holds this string. */
bool hb_json_names(const json_t *array, const char *name);

/* Compact JSON with sorted keys, whose numbers are as short as reads back exactly. */
hb_status hb_json_dump(hb_arena *arena, const json_t *value, char **text);
