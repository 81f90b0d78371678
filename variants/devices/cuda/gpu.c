#include "variants/gpu.h"
#include "cuda_architectures.h"
#include "variants/cuda_context.h"

#include <stdio.h>
#include <string.h>

hb_status hb_gpu_count(int *count) {
    *count = 0;
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
        return HB_FAIL(HB_UNAVAILABLE, "no NVIDIA driver is installed");
    }
    const cudaError_t error = cudaGetDeviceCount(count);
    if (error != cudaSuccess) {
        *count = 0;
        return HB_FAIL(HB_UNAVAILABLE, "no usable GPU: %s", cudaGetErrorString(error));
    }
    return HB_OK;
}

hb_status hb_gpu_describe(int index, hb_gpu *gpu) {
    int count;
    HB_TRY(hb_gpu_count(&count));
    if (index < 0 || index >= count) {
        return HB_FAIL(HB_UNAVAILABLE, "there is no GPU %d: this host has %d, numbered from 0", index, count);
    }
    struct cudaDeviceProp properties;
    HB_TRY_CUDA(cudaGetDeviceProperties(&properties, index));
    *gpu = (hb_gpu){
        .memory = (int64_t)properties.totalGlobalMem,
        .major = properties.major,
        .minor = properties.minor,
        .lacks_code =
            !hb_architectures_serve(HB_CUDA_ARCHITECTURES, 10 * properties.major + properties.minor),
        .multiprocessors = properties.multiProcessorCount,
    };
    snprintf(gpu->name, sizeof gpu->name, "%s", properties.name);
    char *end = stpcpy(gpu->uuid, strstr(properties.name, " MIG ") ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++) {
        const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        end += sprintf(end, "%s%02x", starts_group ? "-" : "", (unsigned char)properties.uuid.bytes[i]);
    }
    HB_TRY_CUDA(cudaDeviceGetPCIBusId(gpu->pci_id, sizeof gpu->pci_id, index));
    HB_TRY_CUDA(cudaDriverGetVersion(&gpu->driver_version));
    HB_TRY_CUDA(cudaRuntimeGetVersion(&gpu->runtime_version));
    return HB_OK;
}
