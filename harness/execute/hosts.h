/* Ties a finished case to the hosts that it ran on. */
#pragma once

#include "results/store/store.h"

/* Adds its other hosts to its run, and sets the machine_id of the case, its ranks and its meters. */
hb_status hb_hosts_record(hb_arena *arena, hb_store *store, const hb_host *own, hb_hosts others,
                          hb_case *one);
