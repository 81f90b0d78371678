#include "harness/machine/meters/fake_nvml.h"

#include "core/base.h"

#include <string.h>
#include <unistd.h>

enum { SUCCESS = 0, UNINITIALIZED = 1, NOT_SUPPORTED = 3, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7 };
enum { TICKS_PER_SECOND = 10, MEMORY_CLOCK = 2 };

static char good, stuck, old, locked;
static int users;
static long reads;
static int64_t tick;
static double spent, spent_by_tick, spent_by_tick_before;

static void advance(void) {
    const int64_t now = (int64_t)(hb_now() * TICKS_PER_SECOND);
    if (now > tick) {
        spent_by_tick_before = now > tick + 1 ? spent : spent_by_tick;
        spent_by_tick = spent;
        tick = now;
    }
}

void fake_nvml_spend(double joules) {
    advance();
    spent += joules;
}

long fake_nvml_reads(void) {
    return reads;
}

int nvmlInit_v2(void) {
    users++;
    return SUCCESS;
}

int nvmlShutdown(void) {
    users--;
    return SUCCESS;
}

const char *nvmlErrorString(int result) {
    return result == NOT_SUPPORTED ? "Not Supported" : "Not Found";
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device) {
    *device = !strcmp(uuid, "GPU-good")    ? &good
              : !strcmp(uuid, "GPU-stuck") ? &stuck
              : !strcmp(uuid, "GPU-old")   ? &old
                                           : NULL;
    return *device ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *pci_id, void **device) {
    *device = !strcmp(pci_id, "0000:07:00.0") ? &good : !strcmp(pci_id, "0000:f3:00.0") ? &locked : NULL;
    return *device ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules) {
    if (users == 0 || device == &old) {
        return users ? NOT_SUPPORTED : UNINITIALIZED;
    }
    usleep(3000);
    advance();
    reads++;
    const double idle = FAKE_NVML_IDLE_WATTS * (double)tick / TICKS_PER_SECOND;
    *millijoules = device == &stuck ? 1234 : (unsigned long long)(1e3 * (idle + spent_by_tick_before));
    return SUCCESS;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *reasons) {
    *reasons = device == &old      ? 0x48
               : device == &locked ? 0x2
                                   : 0x4; /* too hot; or merely at its power limit */
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, void *processes) {
    (void)processes;
    *count = device == &old ? 2 : 0;
    return *count ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetEnforcedPowerLimit(void *device, unsigned *milliwatts) {
    (void)device;
    *milliwatts = 250000;
    return SUCCESS;
}

int nvmlDeviceGetMaxPcieLinkGeneration(void *device, unsigned *generation) {
    (void)device;
    *generation = 4;
    return SUCCESS;
}

int nvmlDeviceGetCurrPcieLinkWidth(void *device, unsigned *lanes) {
    (void)device;
    *lanes = 8;
    return SUCCESS;
}

int nvmlDeviceGetMaxClockInfo(void *device, int clock, unsigned *megahertz) {
    (void)device;
    *megahertz = clock == MEMORY_CLOCK ? 2619 : 1980;
    return SUCCESS;
}

int nvmlDeviceGetClockInfo(void *device, int clock, unsigned *megahertz) {
    (void)device;
    *megahertz = clock == MEMORY_CLOCK ? 2619 : 1200;
    return SUCCESS;
}

int nvmlDeviceGetEccMode(void *device, unsigned *current, unsigned *pending) {
    (void)device;
    *current = 1;
    *pending = 0;
    return SUCCESS;
}

int nvmlDeviceGetMigMode(void *device, unsigned *current, unsigned *pending) {
    (void)device;
    *current = 0;
    *pending = 1;
    return SUCCESS;
}
