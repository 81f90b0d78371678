/* For tests: a library that stands in for NVML, as awkward as an H100's. Its counter ticks ten times a
 * second, holds what was spent one tick late, and takes 3 ms to read.
 *
 * GPU-good has a counter, as has the GPU at 0000:07:00.0. GPU-stuck's stands still, and GPU-old has none.
 * The one at 0000:f3:00.0, the fourth of harness/tests/fake_machine.c, has its clock locked. */
#pragma once

enum { FAKE_NVML_IDLE_WATTS = 10 };

/* Adds to what the GPUs have drawn. */
void fake_nvml_spend(double joules);

/* How often a counter has been read. */
long fake_nvml_reads(void);

int nvmlInit_v2(void);
int nvmlShutdown(void);
const char *nvmlErrorString(int result);
int nvmlDeviceGetHandleByUUID(const char *uuid, void **device);
int nvmlDeviceGetHandleByPciBusId_v2(const char *pci_id, void **device);
int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules);
int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *reasons);
int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, void *processes);
int nvmlDeviceGetEnforcedPowerLimit(void *device, unsigned *milliwatts);
int nvmlDeviceGetMaxPcieLinkGeneration(void *device, unsigned *generation);
int nvmlDeviceGetCurrPcieLinkWidth(void *device, unsigned *lanes);
int nvmlDeviceGetMaxClockInfo(void *device, int clock, unsigned *megahertz);
int nvmlDeviceGetClockInfo(void *device, int clock, unsigned *megahertz);
int nvmlDeviceGetEccMode(void *device, unsigned *current, unsigned *pending);
int nvmlDeviceGetMigMode(void *device, unsigned *current, unsigned *pending);
