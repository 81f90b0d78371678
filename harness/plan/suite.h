/* Suites: INI files whose sections are experiments. See docs/suites.md. */
#pragma once

#include "core/embedded.h"
#include "harness/json.h"

/* The built-in suites, each named NAME.ini. */
extern const hb_embedded hb_suites[];

/* Reads a built-in suite or a file as {name, summary, experiments: [experiment]}.
 * Each experiment has its section's name as `experiment`. */
hb_status hb_suite_read(hb_arena *arena, const char *name, json_t **suite);

/* A format that adds sections and keys to a suite's. Its functions see each one first. They may shorten
 * *name or *key, or make it NULL to keep it from the suite; a section's keys then stay out too. */
typedef struct {
    const char *noun;
    const hb_embedded *built_in;
    void *context;
    hb_status (*section)(void *context, int line, const char **name);
    hb_status (*pair)(void *context, const char **key, const char *value);
} hb_dialect;

hb_status hb_suite_read_as(hb_arena *arena, const hb_dialect *dialect, const char *name, json_t **suite);
