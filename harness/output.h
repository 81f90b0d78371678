/* The folder that --out names, and what may be overwritten there. */
#pragma once

#include "harness/command.h"

/* Refuses a missing --out, and without --force a folder that holds files and is not hetbench's own
 * earlier output. Changes nothing, so call it before the work. */
hb_status hb_output_check(const hb_call *call);

/* Checks as above, then creates the folder and marks it as hetbench's own. */
hb_status hb_output_create(const hb_call *call);

/* Refuses to write `path` if it is the same file as one of the inputs, of which any may be NULL. */
hb_status hb_output_spares(const char *path, const char *const *inputs, size_t count);
