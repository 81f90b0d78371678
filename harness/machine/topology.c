#include "harness/machine/topology.h"

#include <errno.h>
#include <string.h>

static void destroy(void *topology) {
    hwloc_topology_destroy(topology);
}

hb_status hb_topology_load(hb_arena *arena, hwloc_topology_t *topology) {
    if (hwloc_topology_init(topology) != 0) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    HB_TRY(hb_arena_own(arena, *topology, destroy));
    hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(*topology) != 0) {
        return HB_FAIL(HB_FAILED, "hwloc cannot read this host's topology: %s", strerror(errno));
    }
    return HB_OK;
}
