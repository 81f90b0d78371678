#include "core/system/process.h"
#include "datasets/catalogue/catalogue.h"
#include "harness/commands/doctor.h"
#include "harness/machine/meters/nvml.h"
#include "harness/machine/meters/sensors.h"
#include "harness/workloads/builtin/placement.h"
#include "variants/opencl_devices.h"

#include <string.h>

typedef struct {
    hb_arena *arena;
    const hb_meter_options *meters;
    char *found; /* a list, for people */
} probe;

static hb_status note(probe *search, const char *name) {
    return search->found ? hb_arena_printf(search->arena, &search->found, "%s, %s", search->found, name)
                         : hb_arena_printf(search->arena, &search->found, "%s", name);
}

static hb_status probe_cuda(probe *search) {
    int count;
    if (hb_gpu_count(&count) != HB_OK) {
        return HB_FAIL(HB_UNAVAILABLE, "%s; %s", hb_error(),
                       HB_HAVE_CUDA ? "nvidia-smi must list a GPU, with a driver as new as the CUDA toolkit"
                                    : "put nvcc (CUDA 12 or later) on the PATH, and build again");
    }
    return hb_arena_printf(search->arena, &search->found, "%d GPU%s", count, count == 1 ? "" : "s");
}

static hb_status probe_mpi(probe *search) {
    if (!hb_comm_library()) {
        return HB_FAIL(HB_UNAVAILABLE, "this build has no MPI; install libopenmpi-dev, and build again");
    }
    HB_TRY(hb_default_launcher_available());
    return note(search, hb_comm_library());
}

static hb_status probe_opencl(probe *search) {
    hb_opencl_device *devices;
    int count;
    if (hb_opencl_list(search->arena, &devices, &count) != HB_OK) {
        return HB_FAIL(HB_UNAVAILABLE, "%s; %s", hb_error(),
                       HB_HAVE_OPENCL ? "install the device's runtime, or pocl-opencl-icd to use the CPU"
                                      : "install ocl-icd-opencl-dev, and build again");
    }
    for (int i = 0; i < count; i++) {
        HB_TRY(note(search, devices[i].name));
    }
    return HB_OK;
}

static hb_status probe_nvml(probe *search) {
    int count;
    if (hb_gpu_count(&count) != HB_OK) {
        return HB_FAIL(HB_UNAVAILABLE, "no GPU to meter");
    }
    for (int index = 0; index < count; index++) {
        hb_gpu gpu;
        hb_nvml *nvml;
        double joules;
        HB_TRY(hb_gpu_describe(index, &gpu));
        HB_TRY(hb_nvml_open(search->arena, search->meters->nvml, &gpu, &nvml));
        HB_TRY(hb_nvml_joules(nvml, &joules));
        HB_TRY(note(search, gpu.uuid));
    }
    return HB_OK;
}

static hb_status note_sensors(probe *search, const hb_sensors *sensors) {
    for (int i = 0; i < sensors->count; i++) {
        HB_TRY(note(search, sensors->each[i].name));
    }
    return HB_OK;
}

static hb_status probe_rapl(probe *search) {
    hb_sensors sensors = {0};
    HB_TRY(hb_sensors_add_rapl(search->arena, search->meters, &sensors));
    return note_sensors(search, &sensors);
}

static hb_status probe_hwmon(probe *search) {
    hb_sensors sensors = {0};
    HB_TRY(hb_sensors_add_hwmon(search->arena, search->meters, &sensors));
    return note_sensors(search, &sensors);
}

static hb_status probe_gnuplot(probe *search) {
    HB_TRY(hb_program_available("gnuplot", "install gnuplot-nox, or reports will have no figures"));
    return note(search, "on the PATH");
}

/* The built-in suites and the tests need this one. */
static hb_status probe_fashion_mnist(probe *search) {
    const hb_catalogue_entry *entry;
    HB_TRY(hb_catalogue_find(search->arena, "fashion-mnist", &entry));
    return entry->missing ? HB_FAIL(HB_UNAVAILABLE, "%s", entry->missing) : note(search, entry->folder);
}

static const struct {
    const char *name;
    hb_status (*look)(probe *search);
} probes[] = {
    {"cuda", probe_cuda},       {"mpi", probe_mpi},
    {"opencl", probe_opencl},   {"nvml", probe_nvml},
    {"rapl", probe_rapl},       {"hwmon", probe_hwmon},
    {"gnuplot", probe_gnuplot}, {"fashion-mnist", probe_fashion_mnist},
};

hb_features hb_doctor_features(hb_arena *arena, const hb_meter_options *meters) {
    hb_features features = {0};
    for (size_t i = 0; i < HB_COUNT(probes); i++) {
        probe search = {.arena = arena, .meters = meters};
        const bool available = probes[i].look(&search) == HB_OK;
        HB_ADD(arena, features,
               {probes[i].name, available, available ? search.found : hb_copy_text(arena, hb_error())});
    }
    return features;
}
