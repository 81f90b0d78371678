/* The driver's scratch folder, and the warden: a process that outlives the driver, however that ends, for
 * just long enough to end the current worker and remove the folder. A process has one of each. */
#pragma once

#include "core/arena.h"

#include <sys/types.h>

/* Makes a private folder under `parent` (NULL for $TMPDIR, else /tmp), until the arena is released.
 * Removes those that killed drivers left there.
 * This forks, so call it before any thread starts and before the database is opened. */
hb_status hb_scratch_open(hb_arena *arena, const char *parent, const char **path);

/* Tells the warden the worker's session, or 0 once it has ended. */
void hb_scratch_watch(pid_t session);

/* What to print on Ctrl-C. The text must stay valid. */
void hb_scratch_set_farewell(const char *text);

void hb_remove_tree(const char *path);
