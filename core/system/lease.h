/* A lock in a scratch folder, which the driver and its watchdog hold for as long as either lives. If both are
 * killed at once, as by a scheduler or a power cut, it tells workers to end and the next driver to tidy up.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* How the names of the lease's files begin. */
#define HB_LEASE_PREFIX "lease-"

/* Returns a descriptor that holds the lease, or -1 on a file system without locks. */
int hb_lease_take(const char *scratch);

/* Notes the session of the worker that the driver has started. */
void hb_lease_note(int lease, pid_t session);

/* Whether a driver on this host took the folder's lease, and it has lapsed. */
bool hb_lease_lapsed(const char *scratch);

/* For a worker: kills this process, its children and its launcher when the lease lapses. On another host than
 * the driver's this does nothing, and the launcher ends its ranks. */
void hb_lease_bind(const char *scratch);
