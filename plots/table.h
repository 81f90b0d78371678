/* A run as text for a terminal. */
#pragma once

#include "results/json.h"

#include <stdio.h>

/* Control characters become spaces, so that a tag cannot steer the terminal. Returns the characters, and
 * only counts them if `out` is NULL. */
int hb_print_text(FILE *out, const char *text);

/* Prints a table for each problem, or the verdicts of a reproduction, then the warnings.
 * `run` comes from hb_store_read_run. */
hb_status hb_print_run(FILE *out, const json_t *run);

/* Prints a heading, then sections as in plots/layout.h. */
hb_status hb_print_sections(FILE *out, const char *heading, const json_t *sections);
