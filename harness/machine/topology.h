/* hwloc's picture of this host. */
#pragma once

#include "core/arena.h"

#include <hwloc.h>

/* The whole host, with the CPUs that this process may not use. `arena` owns it. */
hb_status hb_topology_load(hb_arena *arena, hwloc_topology_t *topology);
