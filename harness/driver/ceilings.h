/* The machine's peak rates, for a report to set phases against. */
#pragma once

#include "harness/driver/attempt.h"

/* Sets the host's `ceilings` from `hetbench doctor --ceilings`. That runs in a process of its own, which
 * gets the workers' BLAS kernel and leaves no context on a GPU. */
hb_status hb_driver_add_ceilings(const hb_driver *driver, json_t *host);
