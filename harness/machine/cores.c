#include "harness/machine/cores.h"

#include "harness/machine/topology.h"
#include "harness/meters/sysfs.h"

#include <hwloc/glibc-sched.h>
#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>

void hb_affinity(cpu_set_t *cpus) {
    CPU_ZERO(cpus);
    sched_getaffinity(0, sizeof *cpus, cpus);
    /* Under OMP_PROC_BIND the main thread is bound to one place before main, but the team has them all. */
    for (int place = 0; place < omp_get_num_places(); place++) {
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

/* No quota is "max" in version 2 of cgroups, and -1 in version 1. */
static double quota_of(const char *root, bool version2, const char *group) {
    double quota, period;
    if (version2) {
        char line[64], *rest;
        hb_read_line(line, sizeof line, "%s/sys/fs/cgroup%s/cpu.max", root, group);
        quota = strtod(line, &rest);
        period = strtod(rest, NULL);
    } else {
        quota = hb_read_number("%s/sys/fs/cgroup/cpu%s/cpu.cfs_quota_us", root, group);
        period = hb_read_number("%s/sys/fs/cgroup/cpu%s/cpu.cfs_period_us", root, group);
    }
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, "cpu") == 0) {
            return true;
        }
    }
    return false;
}

/* A line of /proc/self/cgroup is number:controllers:group, with no controllers in version 2. */
static double quota_of_line(const char *root, char *line) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (!group) {
        return INFINITY;
    }
    const bool version2 = !*controllers;
    if (!version2 && !lists_cpu(controllers)) {
        return INFINITY;
    }
    double tightest = quota_of(root, version2, group);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        tightest = fmin(tightest, quota_of(root, version2, group));
    }
    return tightest;
}

double hb_cpu_quota(const char *root) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups) {
        return INFINITY;
    }
    double tightest = INFINITY;
    while (fgets(line, sizeof line, groups)) {
        tightest = fmin(tightest, quota_of_line(root, line));
    }
    fclose(groups);
    return tightest;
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
