/* JSON between the driver, its workers and the user. */
#pragma once

#include "results/json.h"

/* null for NULL. In text that is not UTF-8, such as some paths, each byte beyond ASCII becomes '?'. */
json_t *hb_json_string(const char *text);

/* The object's string of that name, or NULL. */
const char *hb_json_optional(const json_t *object, const char *name);

/* The object's integer of that name, or 0. */
int64_t hb_json_integer(const json_t *object, const char *name);

/* Set a field, add to an array, or lay fields over an object's. Each takes the value over; NULL fails. */
hb_status hb_json_set(json_t *object, const char *name, json_t *value);
hb_status hb_json_append(json_t *array, json_t *value);
hb_status hb_json_merge(json_t *object, json_t *fields);

/* Copies those of the fields that `from` has. NULL ends the names. */
hb_status hb_json_copy(json_t *to, const json_t *from, const char *const *names);

/* The file FOLDER/NAME. A reader never sees half of it. */
hb_status hb_json_save(const char *folder, const char *name, const json_t *value);
hb_status hb_json_load(hb_arena *arena, const char *folder, const char *name, json_t **value);
