#include "harness/machine/tuning.h"

#include "core/sysfs.h"
#include "harness/machine/cores.h"

#include <ctype.h>
#include <hwloc/glibc-sched.h>
#include <stdlib.h>

static const char *sysfs(void) {
    return hb_or(getenv("HETBENCH_SYSFS"), "/sys");
}

static int64_t known(double amount) {
    return amount > 0 ? llround(amount) : HB_NONE;
}

static hwloc_bitmap_t usable_cpus(void) {
    cpu_set_t allowed;
    hb_affinity(&allowed);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(NULL, cpus, &allowed, sizeof allowed);
    return cpus;
}

void hb_describe_cpu_tuning(hb_arena *arena, hwloc_topology_t topology, hb_cpu_record *cpu) {
    hwloc_bitmap_t cpus = usable_cpus();
    const char *policy =
        hb_format(arena, "%s/devices/system/cpu/cpu%d/cpufreq", sysfs(), hwloc_bitmap_first(cpus));
    char governor[32];
    cpu->governor = hb_read_line(governor, sizeof governor, "%s/scaling_governor", policy)
                        ? hb_copy_text(arena, governor)
                        : NULL;
    cpu->max_clock_mhz = known(1e-3 * hb_read_number("%s/scaling_max_freq", policy));
    cpu->usable_numa_nodes = 0;
    for (hwloc_obj_t node = NULL; (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
        cpu->usable_numa_nodes += hwloc_bitmap_intersects(node->cpuset, cpus);
    }
    hwloc_bitmap_free(cpus);
}

/* Whether this process's CPUs are those beside the GPU's PCIe slot. */
static const char *numa_placement(hb_arena *arena, const char *pci_id) {
    char *device = hb_copy_text(arena, pci_id), list[1024];
    for (char *letter = device; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    if (!hb_read_line(list, sizeof list, "%s/bus/pci/devices/%s/local_cpulist", sysfs(), device)) {
        return NULL;
    }
    hwloc_bitmap_t cpus = usable_cpus(), near = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(near, list);
    const char *placement = hwloc_bitmap_isincluded(cpus, near)   ? "local"
                            : hwloc_bitmap_intersects(cpus, near) ? "mixed"
                                                                  : "remote";
    hwloc_bitmap_free(cpus);
    hwloc_bitmap_free(near);
    return placement;
}

void hb_describe_gpu_tuning(hb_arena *arena, const hb_nvml *nvml, hb_gpu_record *gpu) {
    const hb_gpu_settings settings = nvml ? hb_nvml_settings(nvml) : (hb_gpu_settings){0};
    gpu->pcie_generation = known(settings.pcie_generation);
    gpu->pcie_width = known(settings.pcie_width);
    gpu->max_clock_mhz = known(settings.max_clock_mhz);
    gpu->memory_clock_mhz = known(settings.memory_clock_mhz);
    gpu->locked_clock_mhz = known(settings.locked_clock_mhz);
    gpu->power_limit_watts = known(settings.watts_limit);
    gpu->ecc = settings.ecc;
    gpu->mig = settings.mig;
    gpu->numa_placement = numa_placement(arena, gpu->pci_id);
}
