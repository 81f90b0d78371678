#include "harness/benchmark/tests/fake_cuda.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t device_bit = 1ull << 62;
static double clock_seconds;
static bool cached, faulted;

void fake_cuda_kernel(double seconds) {
    clock_seconds += cached ? seconds / 2 : seconds;
    cached = true;
}

void fake_cuda_fault(void) {
    faulted = true;
}

const void *fake_cuda_device_address(const void *memory) {
    return (const void *)((uintptr_t)memory | device_bit); /* NOLINT(performance-no-int-to-ptr) */
}

/* These succeed and do nothing, so they need not name their arguments. */
#define SUCCEED(name)                                                                                        \
    int name(void) {                                                                                         \
        return 0;                                                                                            \
    }
SUCCEED(cuInit)
SUCCEED(cuCtxSetCurrent)
SUCCEED(cuDevicePrimaryCtxRetain)
SUCCEED(cuMemAlloc_v2)
SUCCEED(cuMemFree_v2)
SUCCEED(cuModuleLoadData)
SUCCEED(cuModuleGetFunction)
SUCCEED(cuModuleUnload)

int cuGetErrorString(int error, const char **text) {
    *text = error ? "an illegal memory access was encountered" : "no error";
    return 0;
}

int cuCtxGetCurrent(void **context) {
    *context = NULL;
    return 0;
}

int cuCtxGetDevice(int *device) {
    return *device = 0;
}

int cuDeviceGetAttribute(int *value) {
    *value = 50 << 20;
    return 0;
}

int cuDeviceGetUuid(unsigned char *uuid) {
    for (int i = 0; i < 16; i++) {
        uuid[i] = (unsigned char)(17 * i);
    }
    return 0;
}

int cuPointerGetAttribute(unsigned *type, int attribute, uint64_t address) {
    *type = (unsigned)attribute; /* which for the memory's type is also the code of device memory */
    return !(address & device_bit);
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes) {
    memcpy(to, (const void *)(from & ~device_bit), bytes); /* NOLINT(performance-no-int-to-ptr) */
    return 0;
}

int cuLaunchKernel(void) {
    clock_seconds += 60e-6;
    cached = false;
    return 0;
}

int cuEventCreate(double **event) {
    *event = malloc(sizeof **event);
    return !*event;
}

int cuEventDestroy_v2(double *event) {
    free(event);
    return 0;
}

int cuEventRecord(double *event) {
    *event = clock_seconds += 2e-6;
    return 0;
}

int cuEventElapsedTime(float *milliseconds, const double *start, const double *end) {
    *milliseconds = (float)(1e3 * (*end - *start));
    return 0;
}

int cuStreamSynchronize(void) {
    const bool failed = faulted;
    faulted = false;
    return failed;
}
