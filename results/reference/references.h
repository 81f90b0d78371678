/* References are stored runs that have a name. Those in the folders of results/reference/ are compiled into
 * the program, and the folder that $HETBENCH_REFERENCES names adds a site's own. */
#pragma once

#include "core/text.h"

/* Before a reference's name, where a command takes a RUN. */
#define HB_REFERENCE_PREFIX "reference:"

/* A score needs only the shipped scores and the site's own. The other runs take long to read. */
typedef enum { HB_ALL_REFERENCES, HB_REFERENCES_FOR_SCORES } hb_reference_choice;

hb_texts hb_reference_names(hb_arena *arena, hb_reference_choice choice);

bool hb_reference_is_shipped(const char *name);

/* A path from which its export can be read, for as long as the arena lasts. */
hb_status hb_reference_path(hb_arena *arena, const char *name, const char **path);
