/* The command that starts MPI ranks. No shell ever reads it. */
#pragma once

#include "core/arena.h"

/* HB_UNAVAILABLE, with the fix, if the default launcher is not on the PATH. */
hb_status hb_default_launcher_available(void);

/* Splits the launcher (NULL for the default) into words, fills in {ranks} and {threads}, and appends
 * `command`. Quotes and backslashes group as in a shell, and nothing is expanded. NULL ends both lists. */
hb_status hb_launcher_words(hb_arena *arena, const char *launcher, int ranks, int threads,
                            char *const *command, char ***words);

/* Lets Open MPI run as root, start more ranks than cores, and leave each rank's threads every core.
 * These are environment variables, which other launchers ignore; the user's own values stay. */
void hb_launcher_set_environment(void);
