#include "harness/machine/host.h"

#include "core/fingerprint.h"
#include "core/sysfs.h"
#include "harness/machine/blas.h"
#include "harness/machine/cores.h"
#include "harness/machine/topology.h"
#include "harness/machine/tuning.h"
#include "results/json.h"

#include <glob.h>
#include <sys/utsname.h>
#include <unistd.h>

static hb_cpu_record describe_cpu(hb_arena *arena, hwloc_topology_t topology, const char *architecture) {
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    hwloc_obj_t described = package ? package : hwloc_get_root_obj(topology);
    /* Arm CPUs give a part number and no name. Virtual machines may give one name to several generations. */
    const char *model = hwloc_obj_get_info_by_name(described, "CPUModel");
    const char *part = hwloc_obj_get_info_by_name(described, model ? "CPUModelNumber" : "CPUPart");
    return (hb_cpu_record){.model = hb_copy_text(arena, hb_or(model, architecture)),
                           .family =
                               hb_copy_text(arena, hwloc_obj_get_info_by_name(described, "CPUFamilyNumber")),
                           .part = hb_copy_text(arena, part),
                           .architecture = hb_copy_text(arena, architecture),
                           .vectors = hb_vectors_name(hb_cpu_vectors()),
                           .packages = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE),
                           .cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE),
                           .threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU),
                           .numa_nodes = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE),
                           .usable_cores = hb_usable_cores()};
}

static hb_gpu_record *describe_gpu(hb_arena *arena, int index, const hb_gpu *gpu) {
    HB_SCOPED_ARENA(scratch);
    hb_nvml *nvml = NULL;
    hb_gpu_state state = {0};
    if (hb_nvml_open(&scratch, NULL, gpu, &nvml) == HB_OK) {
        hb_nvml_state(nvml, &state);
    }
    hb_gpu_record *record =
        HB_MAKE(arena, hb_gpu_record, .index = index, .name = hb_copy_text(arena, gpu->name),
                .uuid = hb_copy_text(arena, gpu->uuid), .pci_id = hb_copy_text(arena, gpu->pci_id),
                .compute_capability = hb_format(arena, "%d.%d", gpu->major, gpu->minor),
                .driver = *state.driver ? hb_copy_text(arena, state.driver) : NULL,
                .memory_bytes = gpu->memory, .multiprocessors = gpu->multiprocessors);
    hb_describe_gpu_tuning(arena, nvml, record);
    return record;
}

static const char *describe_system(hb_arena *arena) {
    const char *name = NULL;
    FILE *release = fopen("/etc/os-release", "re");
    if (!release) {
        return NULL;
    }
    for (char line[256]; !name && fgets(line, sizeof line, release);) {
        const char *rest = hb_after(line, "PRETTY_NAME=\"");
        name = rest ? hb_format(arena, "%.*s", (int)strcspn(rest, "\"\n"), rest) : NULL;
    }
    fclose(release);
    return name;
}

/* Stored runs hold these ids, so the text that is hashed can never change. */
static const char *fingerprint_of(hb_arena *arena, hb_values facts) {
    const char *text = hb_json_line(arena, hb_array_of(NULL, facts));
    return hb_fingerprint(arena, text, strlen(text));
}

const char *hb_hardware_id(hb_arena *arena, const hb_host *host) {
    const hb_cpu_record *cpu = &host->cpu;
    hb_values gpu_counts = {0};
    HB_EACH (gpu, host->gpus) {
        hb_values_set(arena, &gpu_counts,
                      hb_integer(gpu->name, 1 + hb_values_get(gpu_counts, gpu->name).integer));
    }
    const hb_values cpu_facts = HB_VALUES(arena, hb_text(NULL, cpu->model), hb_text(NULL, cpu->family),
                                          hb_text(NULL, cpu->part), hb_integer(NULL, cpu->packages),
                                          hb_integer(NULL, cpu->cores), hb_integer(NULL, cpu->threads));
    return fingerprint_of(arena, HB_VALUES(arena, hb_array_of(NULL, cpu_facts), hb_object(NULL, gpu_counts)));
}

/* Hosts booted from one image share /etc/machine-id, and many are named localhost, so all that tells hosts
 * apart goes in. Hashing also keeps that file's value, which is confidential, out of shared results. */
static const char *machine_id(hb_arena *arena, const hb_host *host) {
    char installation[64];
    hb_read_line(installation, sizeof installation, "/etc/machine-id");
    return fingerprint_of(arena, HB_VALUES(arena, hb_text(NULL, installation), hb_text(NULL, host->hostname),
                                           hb_text(NULL, host->hardware_id)));
}

hb_status hb_host_describe(hb_arena *arena, hb_host **described) {
    HB_SCOPED_ARENA(scratch);
    hwloc_topology_t topology;
    HB_TRY(hb_topology_load(&scratch, &topology));
    struct utsname system;
    uname(&system);
    hb_host *host = HB_MAKE(arena, hb_host, .hostname = hb_copy_text(arena, system.nodename),
                            .os = describe_system(arena), .kernel = hb_copy_text(arena, system.release),
                            .memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                            .cpu = describe_cpu(arena, topology, system.machine));
    hb_describe_cpu_tuning(arena, topology, &host->cpu);
    for (int index = 0; index < hb_gpus_here(); index++) {
        hb_gpu gpu;
        if (hb_gpu_describe(index, &gpu) == HB_OK) {
            HB_ADD(arena, host->gpus, describe_gpu(arena, index, &gpu));
        }
    }
    host->hardware_id = hb_hardware_id(arena, host);
    host->machine_id = machine_id(arena, host);
    *described = host;
    return HB_OK;
}

int hb_gpus_here(void) {
    int count;
    return hb_gpu_count(&count) == HB_OK ? count : 0;
}

hb_status hb_gpu_label(hb_arena *arena, int index, bool numbered, const char **label) {
    const int count = hb_gpus_here();
    if (index >= count) {
        return HB_FAIL(HB_BAD_INPUT, "--device %d: this machine's GPUs are numbered from 0 to %d", index,
                       count - 1);
    }
    hb_gpu gpu;
    HB_TRY(hb_gpu_describe(index, &gpu));
    *label =
        count > 1 && numbered ? hb_format(arena, "%s #%d", gpu.name, index) : hb_copy_text(arena, gpu.name);
    return HB_OK;
}

/* The PCI bus lists a card whatever has become of its driver. Class 0x03 is that of display controllers. */
const char *hb_dead_gpu(hb_arena *arena) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES"), *dead = NULL;
    int count;
    if (!HB_HAVE_CUDA || (visible && (!*visible || *visible == '-')) || hb_gpu_count(&count) == HB_OK) {
        return NULL;
    }
    glob_t devices = {0};
    glob(hb_format(arena, "%s/bus/pci/devices/*", hb_or(getenv("HETBENCH_SYSFS"), "/sys")), 0, NULL,
         &devices);
    for (size_t i = 0; i < devices.gl_pathc && !dead; i++) {
        char vendor[16], class[16];
        hb_read_line(vendor, sizeof vendor, "%s/vendor", devices.gl_pathv[i]);
        hb_read_line(class, sizeof class, "%s/class", devices.gl_pathv[i]);
        if (hb_same(vendor, "0x10de") && hb_after(class, "0x03")) {
            dead = hb_format(arena,
                             "this machine lists an NVIDIA GPU at %s, which cannot be used (%s); "
                             "an empty CUDA_VISIBLE_DEVICES goes on without it",
                             basename(devices.gl_pathv[i]), hb_error());
        }
    }
    globfree(&devices);
    return dead;
}
