/* The folder that --out names and other files that a command writes, and what may be overwritten there. */
#pragma once

#include "harness/commands/command.h"

/* Refuses a missing or unwritable --out, and without --force a folder that holds files and is not hetbench's
 * own earlier output. Changes nothing, so call it before the work. */
hb_status hb_output_check(const hb_call *call);

/* Checks as above, then creates the folder and marks it as hetbench's own. */
hb_status hb_output_create(const hb_call *call);

/* The same for the folder of another option. */
hb_status hb_own_folder(const char *option, const char *path, bool force);

/* Creates --out for a page and its summary, unless those would overwrite one of the inputs. */
hb_status hb_output_page(hb_call *call, hb_texts inputs, const char **page);

/* Takes the status of writing that page, for which a missing gnuplot is no failure, and tells where it is. */
hb_status hb_output_drawn(const hb_call *call, const char *page, hb_status status);

typedef struct {
    const char *path; /* NULL where the user asked for none */
    FILE *stream;
} hb_output_file;

/* Empties the file before the work begins, so that a bad path costs no time and no earlier result outlives an
 * error. Refuses one of the inputs. The arena closes it. */
hb_status hb_output_file_open(hb_arena *arena, hb_texts inputs, hb_output_file *file);

/* Fails if anything that was written to it is lost. */
hb_status hb_output_file_flush(const hb_output_file *file);
