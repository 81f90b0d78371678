/* Whether a case ran on the kind of hardware that a claim is about. */
#pragma once

#include "results/json.h"

/* A new string that says what was missing, or NULL. `needs` is {hosts, cores, fpga}; `hosts` are the run's.
 */
json_t *hb_needs_unmet(const json_t *needs, const json_t *hosts, const json_t *subject);
