#include "harness/machine/host.h"

#include "core/sysfs.h"
#include "harness/machine/blas.h"
#include "harness/machine/cores.h"
#include "harness/machine/fingerprint.h"
#include "harness/machine/topology.h"
#include "harness/meters/nvml.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

static json_t *describe_cpu(hwloc_topology_t topology, const char *architecture) {
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    hwloc_obj_t described = package ? package : hwloc_get_root_obj(topology);
    /* Arm CPUs give a part number and no name. Virtual machines may give one name to several generations. */
    const char *model = hwloc_obj_get_info_by_name(described, "CPUModel");
    const char *part = hwloc_obj_get_info_by_name(described, model ? "CPUModelNumber" : "CPUPart");
    return json_pack("{ss ss? ss? ss ss si si si si si}", "model", model ? model : architecture, "family",
                     hwloc_obj_get_info_by_name(described, "CPUFamilyNumber"), "part", part, "architecture",
                     architecture, "vectors", hb_vectors_name(hb_cpu_vectors()), "packages",
                     hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE), "cores",
                     hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE), "threads",
                     hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU), "numa_nodes",
                     hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE), "usable_cores",
                     hb_usable_cores());
}

static json_t *describe_gpu(int index, const hb_gpu *gpu) {
    HB_SCOPED_ARENA(scratch);
    hb_nvml *nvml;
    hb_gpu_state state = {0};
    if (hb_nvml_open(&scratch, NULL, gpu, &nvml) == HB_OK) {
        hb_nvml_state(nvml, &state);
    }
    return json_pack("{si ss ss ss sI so si ss?}", "index", index, "name", gpu->name, "uuid", gpu->uuid,
                     "pci_id", gpu->pci_id, "memory_bytes", (json_int_t)gpu->memory, "compute_capability",
                     json_sprintf("%d.%d", gpu->major, gpu->minor), "multiprocessors", gpu->multiprocessors,
                     "driver", *state.driver ? state.driver : NULL);
}

static json_t *describe_gpus(void) {
    json_t *gpus = json_array();
    int count;
    if (hb_gpu_count(&count) != HB_OK) {
        return gpus;
    }
    for (int index = 0; index < count; index++) {
        hb_gpu gpu;
        if (hb_gpu_describe(index, &gpu) == HB_OK) {
            json_array_append_new(gpus, describe_gpu(index, &gpu));
        }
    }
    return gpus;
}

static json_t *describe_system(void) {
    static const char key[] = "PRETTY_NAME=\"";
    json_t *name = NULL;
    FILE *release = fopen("/etc/os-release", "re");
    if (!release) {
        return NULL;
    }
    for (char line[256]; !name && fgets(line, sizeof line, release);) {
        if (strncmp(line, key, strlen(key)) == 0) {
            name = json_stringn(line + strlen(key), strcspn(line + strlen(key), "\"\n"));
        }
    }
    fclose(release);
    return name;
}

/* Takes over `facts`. Sorted keys make the order of GPUs irrelevant. */
static json_t *fingerprint_of(json_t *facts) {
    char *text = json_dumps(facts, JSON_COMPACT | JSON_SORT_KEYS);
    json_t *fingerprint = text ? hb_fingerprint(text, strlen(text)) : NULL;
    free(text);
    json_decref(facts);
    return fingerprint;
}

json_t *hb_hardware_id(const json_t *cpu, const json_t *gpus) {
    static const char *const cpu_keys[] = {"model", "family", "part", "packages", "cores", "threads"};
    json_t *cpu_facts = json_array(), *gpu_counts = json_object(), *gpu;
    for (size_t i = 0; i < HB_COUNT(cpu_keys); i++) {
        json_array_append(cpu_facts, json_object_get(cpu, cpu_keys[i]));
    }
    size_t index;
    json_array_foreach(gpus, index, gpu) {
        const char *name = json_string_value(json_object_get(gpu, "name"));
        json_object_set_new(gpu_counts, name,
                            json_integer(1 + json_integer_value(json_object_get(gpu_counts, name))));
    }
    return fingerprint_of(json_pack("[oo]", cpu_facts, gpu_counts));
}

/* Hosts booted from one image share /etc/machine-id, and many are named localhost, so all that tells hosts
 * apart goes in. Hashing also keeps that file's value, which is confidential, out of shared results. */
static json_t *machine_id(const char *hostname, json_t *hardware_id) {
    char installation[64];
    hb_read_line(installation, sizeof installation, "/etc/machine-id");
    return fingerprint_of(json_pack("[ssO]", installation, hostname, hardware_id));
}

hb_status hb_host_describe(json_t **host) {
    HB_SCOPED_ARENA(scratch);
    hwloc_topology_t topology;
    HB_TRY(hb_topology_load(&scratch, &topology));
    struct utsname system;
    uname(&system);
    json_t *cpu = describe_cpu(topology, system.machine), *gpus = describe_gpus();
    json_t *hardware_id = hb_hardware_id(cpu, gpus);
    json_error_t error;
    *host =
        json_pack_ex(&error, 0, "{so so ss so? ss sI so so}", "machine_id",
                     machine_id(system.nodename, hardware_id), "hardware_id", hardware_id, "hostname",
                     system.nodename, "os", describe_system(), "kernel", system.release, "memory_bytes",
                     (json_int_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), "cpu", cpu, "gpus", gpus);
    return *host ? HB_OK : HB_FAIL(HB_FAILED, "cannot describe this host: %s", error.text);
}
