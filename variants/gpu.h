/* The CUDA GPUs of this host. Asking creates no context on them. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

typedef struct {
    char name[256];
    char pci_id[32]; /* domain:bus:device.function, by which NVML finds the same GPU */
    char uuid[41];   /* GPU-... or MIG-..., as nvidia-smi prints it */
    int64_t memory;
    int major, minor; /* compute capability */
    bool lacks_code;  /* this build has no kernels that it can run */
    int multiprocessors;
    int driver_version, runtime_version; /* CUDA's, as 1000 × major + 10 × minor */
} hb_gpu;

/* HB_UNAVAILABLE, with the reason, where there is no GPU, no driver, or no CUDA in this build. */
hb_status hb_gpu_count(int *count);

hb_status hb_gpu_describe(int index, hb_gpu *gpu);

/* A MIG slice has its own UUID, cores and memory. It shares its card's PCI id and meters. */
static inline bool hb_gpu_is_slice(const hb_gpu *gpu) {
    return gpu->uuid[0] == 'M';
}

/* Whether code built for these architectures, a list as in CMake, runs at a capability such as 90. */
bool hb_architectures_serve(const char *architectures, int capability);

HB_END_C
