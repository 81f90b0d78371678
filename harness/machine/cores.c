#include "harness/machine/cores.h"

#include "harness/machine/topology.h"

#include <hwloc/glibc-sched.h>
#include <math.h>
#include <omp.h>

void hb_affinity(cpu_set_t *cpus) {
    CPU_ZERO(cpus);
    sched_getaffinity(0, sizeof *cpus, cpus);
    /* Under OMP_PROC_BIND the main thread is bound to one place before main, but the team has them all.
     * Without it, LLVM's OpenMP still lists one place: the processors that it had at the start. */
    const int places = omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places();
    for (int place = 0; place < places; place++) {
        int ids[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count <= CPU_SETSIZE) {
            omp_get_place_proc_ids(place, ids);
            for (int i = 0; i < count; i++) {
                CPU_SET(ids[i], cpus);
            }
        }
    }
}

int hb_usable_cpus(void) {
    cpu_set_t cpus;
    hb_affinity(&cpus);
    return (int)fmax(1, fmin(CPU_COUNT(&cpus), hb_cpu_quota("")));
}

int hb_usable_cores(void) {
    HB_SCOPED_ARENA(scratch);
    hwloc_topology_t topology;
    cpu_set_t allowed;
    hb_affinity(&allowed);
    int cores = 0;
    if (hb_topology_load(&scratch, &topology) == HB_OK) {
        for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core));) {
            cpu_set_t threads;
            hwloc_cpuset_to_glibc_sched_affinity(topology, core->cpuset, &threads, sizeof threads);
            CPU_AND(&threads, &threads, &allowed);
            cores += CPU_COUNT(&threads) > 0;
        }
    }
    return cores ? (int)hb_min(cores, hb_usable_cpus()) : hb_usable_cpus();
}
