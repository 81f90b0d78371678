/* --against: a stored run as the baseline. */
#pragma once

#include "harness/gate/gate.h"
#include "results/store/store.h"

/* Gives each of the gate's cases its match in the run, and the spread that the store's runs show for it.
 * Refuses a run from other hardware or of other data. With `whole`, each of the run's cases must be compared.
 */
hb_status hb_gate_use_run(hb_gate *gate, hb_store *store, const hb_run_record *run, bool whole);
