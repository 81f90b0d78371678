/* Suites: INI files whose sections are experiments. See docs/suites.md. */
#pragma once

#include "core/embedded.h"
#include "harness/suites/settings.h"

/* The built-in suites, each named NAME.ini. */
extern const hb_embedded hb_suite_files[];

typedef struct {
    const char *name, *summary;
    hb_experiments experiments;
} hb_suite;

/* Reads a built-in suite or a file. */
hb_status hb_suite_read(hb_arena *arena, const char *name, hb_suite *suite);

/* A format that adds sections and keys to a suite's. Its functions see each one first. They may shorten
 * *name or *key, or make it NULL to keep it from the suite; a section's keys then stay out too. */
typedef struct {
    const char *noun;
    const hb_embedded *built_in;
    void *context;
    hb_status (*section)(void *context, int line, const char **name);
    hb_status (*pair)(void *context, const char **key, const char *value);
} hb_dialect;

hb_status hb_suite_read_as(hb_arena *arena, const hb_dialect *dialect, const char *name, hb_suite *suite);

/* A file's name without its folder and its extension. */
const char *hb_file_stem(hb_arena *arena, const char *path);
