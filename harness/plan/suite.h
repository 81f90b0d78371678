/* Suites: INI files whose sections are experiments. See docs/suites.md. */
#pragma once

#include "core/embedded.h"
#include "harness/json.h"

/* The built-in suites, each named NAME.ini. */
extern const hb_embedded hb_suites[];

/* Reads a built-in suite or a file as {name, summary, experiments: [experiment]}.
 * Each experiment has its section's name as `experiment`. */
hb_status hb_suite_read(hb_arena *arena, const char *name, json_t **suite);
