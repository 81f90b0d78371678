/* A run as text for a terminal. */
#pragma once

#include "results/json.h"

#include <stdio.h>

/* Prints a table for each problem, or the verdicts of a reproduction, then the warnings.
 * `run` comes from hb_store_read_run. */
hb_status hb_print_run(FILE *out, const json_t *run);

/* Prints a heading, then sections as in plots/layout.h. */
hb_status hb_print_sections(FILE *out, const char *heading, const json_t *sections);
