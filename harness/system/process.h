/* A child in a session of its own, so that all it starts can be found and ended. A process group would
 * not do: Open MPI gives each rank its own. */
#pragma once

#include "core/status.h"

#include <sys/types.h>

/* Looks words[0] up on the PATH. The child reads nothing, and writes both its streams to `log`.
 * The warden of harness/system/scratch.h watches it from then on. */
hb_status hb_process_start(char *const *words, const char *log, pid_t *pid);

/* Whether the child has exited, after waiting up to this long. It is not reaped, so its id stays taken. */
bool hb_process_wait(pid_t pid, double seconds);

/* Returns once nothing runs in the session. Its leader gets a moment to stop its ranks on other hosts. */
void hb_session_end(pid_t session);
