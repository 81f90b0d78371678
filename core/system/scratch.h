/* The driver's scratch folder, and the watchdog: a process that outlives the driver, however that ends, for
 * just long enough to end the current worker and remove the folder. A process has one of each. */
#pragma once

#include "core/system/process.h"

/* Makes a private folder under `parent` (NULL for $TMPDIR, else /tmp), until the arena is released.
 * Removes those that killed drivers left there.
 * This forks, so call it before any thread starts and before the database is opened. */
hb_status hb_scratch_open(hb_arena *arena, const char *parent, const char **path);

/* That folder, while it is open. */
const char *hb_scratch_path(void);

/* As hb_process_start and hb_process_finish, for a process that gets a session of its own, which the watchdog
 * ends if the driver cannot. There is one such process at a time. */
hb_status hb_watched_start(hb_launch launch, hb_process *process);
void hb_watched_finish(hb_process *process);

/* Both, with a wait of up to this long between them. */
hb_status hb_watched_run(hb_launch launch, double seconds, hb_process *process);

/* What to print on Ctrl-C. The text must stay valid. */
void hb_scratch_set_interrupt_message(const char *text);

void hb_remove_tree(const char *path);
