/* Finds the slow GPU among several, from cases that differ only in --device. */
#pragma once

#include "results/store/store.h"

/* Adds a warning to each stored case whose GPU was clearly slower than another of the same model. */
hb_status hb_flag_slow_gpus(hb_store *store, const hb_host *host, hb_cases cases);
