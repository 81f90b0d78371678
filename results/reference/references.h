/* References are runs of `hetbench score` that have a name. Those in results/reference/scores/ are compiled
 * into the program, and the folder that $HETBENCH_REFERENCES names adds a site's own. */
#pragma once

#include "core/text.h"

/* Before a reference's name, where a command takes a RUN. */
#define HB_REFERENCE_PREFIX "reference:"

hb_texts hb_reference_names(hb_arena *arena);

/* A path from which its export can be read, for as long as the arena lasts. */
hb_status hb_reference_path(hb_arena *arena, const char *name, const char **path);
