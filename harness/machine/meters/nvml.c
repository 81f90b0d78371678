#include "harness/machine/meters/nvml.h"

#include <dlfcn.h>
#include <stdlib.h>

/* NVML's header is not always installed, so the little that is used of it is declared here. Every function
 * returns an enumeration, and a device is an opaque pointer. */
enum { SUCCESS = 0, INSUFFICIENT_SIZE = 7, FUNCTION_NOT_FOUND = 13 };
enum { SM_CLOCK = 1, MEMORY_CLOCK = 2, CLOCK_SET_BY_USER = 0x2 };
enum { HARDWARE_SLOWDOWN = 0x8, SOFTWARE_THERMAL = 0x20, HARDWARE_THERMAL = 0x40, POWER_BRAKE = 0x80 };

struct hb_nvml {
    void *library, *device;
    bool slice; /* `device` is then the whole card */
};

/* Calls the function `name`, whose parameters are `types`. An older driver may lack it. */
#define CALL(library, name, types, ...)                                                                      \
    (dlsym(library, name) ? ((int(*) types)dlsym(library, name))(__VA_ARGS__) : FUNCTION_NOT_FOUND)

static hb_status check(void *library, int result, const char *action) {
    if (result == SUCCESS) {
        return HB_OK;
    }
    const char *(*explain)(int) = (const char *(*)(int))dlsym(library, "nvmlErrorString");
    return HB_FAIL(HB_UNAVAILABLE, "NVML cannot %s: %s", action, explain ? explain(result) : "not NVML");
}

static void shut_down(void *library) {
    (void)CALL(library, "nvmlShutdown", (void), );
}

hb_status hb_nvml_open(hb_arena *arena, const char *library, const hb_gpu *gpu, hb_nvml **nvml) {
    const char *path = library ? library : getenv("HETBENCH_NVML");
    /* Never unloaded, since CUDA and MPI may be using it too. */
    void *loaded = dlopen(path ? path : "libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!loaded) {
        return HB_FAIL(HB_UNAVAILABLE, "NVML cannot be loaded: %s", dlerror());
    }
    HB_TRY(check(loaded, CALL(loaded, "nvmlInit_v2", (void), ), "start"));
    HB_TRY(hb_arena_own(arena, loaded, shut_down));

    /* NVML numbers GPUs differently from CUDA. Only a slice's card reports heat and power limits. */
    void *device = NULL;
    const bool slice = hb_gpu_is_slice(gpu);
    int result = CALL(loaded, "nvmlDeviceGetHandleByUUID", (const char *, void **), gpu->uuid, &device);
    if (result != SUCCESS || slice) {
        result =
            CALL(loaded, "nvmlDeviceGetHandleByPciBusId_v2", (const char *, void **), gpu->pci_id, &device);
    }
    HB_TRY(check(loaded, result, "find the GPU"));
    HB_TRY(HB_NEW(arena, *nvml, 1));
    **nvml = (hb_nvml){loaded, device, slice};
    return HB_OK;
}

hb_status hb_nvml_joules(const hb_nvml *nvml, double *joules) {
    if (nvml->slice) {
        return HB_FAIL(HB_UNAVAILABLE, "a MIG slice has no joules of its own: NVML meters the whole card");
    }
    unsigned long long millijoules = 0;
    const int result = CALL(nvml->library, "nvmlDeviceGetTotalEnergyConsumption",
                            (void *, unsigned long long *), nvml->device, &millijoules);
    *joules = 1e-3 * (double)millijoules;
    return check(nvml->library, result, "read the energy counter (Volta and later GPUs have one)");
}

static unsigned number(const hb_nvml *nvml, const char *function) {
    unsigned value = 0;
    return CALL(nvml->library, function, (void *, unsigned *), nvml->device, &value) == SUCCESS ? value : 0;
}

static double watts(const hb_nvml *nvml, const char *function) {
    return 1e-3 * number(nvml, function);
}

static unsigned long long slowdowns(const hb_nvml *nvml) {
    /* One function under two names: the first from driver 535 on, the second deprecated in 580. */
    static const char *const names[] = {"nvmlDeviceGetCurrentClocksEventReasons",
                                        "nvmlDeviceGetCurrentClocksThrottleReasons"};
    for (size_t i = 0; i < HB_COUNT(names); i++) {
        unsigned long long reasons = 0;
        if (CALL(nvml->library, names[i], (void *, unsigned long long *), nvml->device, &reasons) ==
            SUCCESS) {
            return reasons;
        }
    }
    return 0;
}

void hb_nvml_state(const hb_nvml *nvml, hb_gpu_state *state) {
    const unsigned long long reasons = slowdowns(nvml);
    *state = (hb_gpu_state){
        .hot = (reasons & (SOFTWARE_THERMAL | HARDWARE_THERMAL)) != 0,
        .braked = (reasons & (HARDWARE_SLOWDOWN | POWER_BRAKE)) != 0,
        .watts_limit = watts(nvml, "nvmlDeviceGetEnforcedPowerLimit"),
        .default_watts_limit = watts(nvml, "nvmlDeviceGetPowerManagementDefaultLimit"),
    };
    (void)CALL(nvml->library, "nvmlSystemGetDriverVersion", (char *, unsigned), state->driver,
               sizeof state->driver);

    if (nvml->slice) {
        return; /* the card's processes may be on other slices */
    }

    /* Given no room, it answers with the room that it needs. */
    unsigned processes = 0;
    if (CALL(nvml->library, "nvmlDeviceGetComputeRunningProcesses_v3", (void *, unsigned *, void *),
             nvml->device, &processes, NULL) == INSUFFICIENT_SIZE) {
        state->processes = (int)processes;
    }
    unsigned percent[2] = {0}; /* of the cores, then of memory */
    if (CALL(nvml->library, "nvmlDeviceGetUtilizationRates", (void *, void *), nvml->device, percent) ==
        SUCCESS) {
        state->utilisation = (int)percent[0];
    }
}

static unsigned megahertz(const hb_nvml *nvml, const char *function, int clock) {
    unsigned value = 0;
    return CALL(nvml->library, function, (void *, int, unsigned *), nvml->device, clock, &value) == SUCCESS
               ? value
               : 0;
}

static const char *mode(const hb_nvml *nvml, const char *function) {
    unsigned current = 0, pending = 0;
    const int result =
        CALL(nvml->library, function, (void *, unsigned *, unsigned *), nvml->device, &current, &pending);
    return result != SUCCESS ? NULL : current ? "on" : "off";
}

/* NVML has no query for `nvidia-smi --lock-gpu-clocks`, but gives the user's setting as the reason for the
 * clock. */
static unsigned locked_clock(const hb_nvml *nvml) {
    const unsigned chosen = megahertz(nvml, "nvmlDeviceGetApplicationsClock", SM_CLOCK);
    if (chosen && chosen < megahertz(nvml, "nvmlDeviceGetDefaultApplicationsClock", SM_CLOCK)) {
        return chosen;
    }
    return slowdowns(nvml) & CLOCK_SET_BY_USER ? megahertz(nvml, "nvmlDeviceGetClockInfo", SM_CLOCK) : 0;
}

hb_gpu_settings hb_nvml_settings(const hb_nvml *nvml) {
    return (hb_gpu_settings){.pcie_generation = number(nvml, "nvmlDeviceGetMaxPcieLinkGeneration"),
                             .pcie_width = number(nvml, "nvmlDeviceGetCurrPcieLinkWidth"),
                             .max_clock_mhz = megahertz(nvml, "nvmlDeviceGetMaxClockInfo", SM_CLOCK),
                             .memory_clock_mhz = megahertz(nvml, "nvmlDeviceGetMaxClockInfo", MEMORY_CLOCK),
                             .locked_clock_mhz = locked_clock(nvml),
                             .watts_limit = watts(nvml, "nvmlDeviceGetEnforcedPowerLimit"),
                             .ecc = mode(nvml, "nvmlDeviceGetEccMode"),
                             .mig = mode(nvml, "nvmlDeviceGetMigMode")};
}
