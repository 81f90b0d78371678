/* --against: a stored run as the baseline. */
#pragma once

#include "harness/gate/gate.h"
#include "results/store.h"

/* Gives each of the gate's cases its match in the run, and the spread that the store's runs show for it.
 * Refuses a run from other hardware or of other data. */
hb_status hb_gate_use_run(hb_gate *gate, hb_store *store, const json_t *run);
