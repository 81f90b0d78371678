/* Ties a finished case to the hosts that it ran on. */
#pragma once

#include "results/store.h"

/* Moves the outcome's `hosts` into the run, and sets the machine_id of the case, its ranks and its meters. */
hb_status hb_hosts_record(hb_store *store, const char *run_id, json_t *own_host, json_t *outcome);
