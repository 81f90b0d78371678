/* Linked over the real program, to give it hardware that a test machine lacks.
 *
 * HETBENCH_FAKE_GPUS      a digit for each GPU: the hundredths of a second that it adds to every wait
 * HETBENCH_FAKE_FREE      the bytes that each has free
 * HETBENCH_FAKE_NO_CODE   if set, the build has no code for them
 * HETBENCH_FAKE_OLD_BLAS  if set, the CPU has AVX-512 and OpenBLAS does not recognise it */
#include "harness/machine/blas.h"
#include "variants/devices/device.h"
#include "variants/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

hb_status fake_gpu_count(int *count) __asm__("__wrap_hb_gpu_count");
hb_status fake_gpu_describe(int index, hb_gpu *gpu) __asm__("__wrap_hb_gpu_describe");
hb_status fake_gpu_open(int index, hb_device **device) __asm__("__wrap_hb_open_cuda_device");
hb_vectors fake_vectors(void) __asm__("__wrap_hb_cpu_vectors");
hb_vectors real_vectors(void) __asm__("__real_hb_cpu_vectors");
const char *fake_kernel(void) __asm__("__wrap_openblas_get_corename");
const char *real_kernel(void) __asm__("__real_openblas_get_corename");

static hb_device sim; /* its own functions */
static useconds_t delay;

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

hb_status fake_gpu_count(int *count) {
    *count = (int)strlen(setting("HETBENCH_FAKE_GPUS"));
    return *count ? HB_OK : HB_FAIL(HB_UNAVAILABLE, "no GPU");
}

hb_status fake_gpu_describe(int index, hb_gpu *gpu) {
    struct utsname system;
    uname(&system);
    *gpu = (hb_gpu){.name = "Fake", .lacks_code = getenv("HETBENCH_FAKE_NO_CODE")};
    snprintf(gpu->uuid, sizeof gpu->uuid, "GPU-%.20s-%d", system.nodename, index);
    snprintf(gpu->pci_id, sizeof gpu->pci_id, "0000:%02x:00.0", 0xF0 + index);
    return HB_OK;
}

static hb_status await_slowly(hb_device *device, int event) {
    usleep(delay);
    return sim.await(device, event);
}

static void *allocate_if_free(hb_device *device, int64_t bytes) {
    return bytes <= device->free_bytes ? sim.allocate(device, bytes) : NULL;
}

hb_status fake_gpu_open(int index, hb_device **device) {
    HB_TRY(hb_open_sim_device(1, device));
    sim = **device;
    delay = 10000 * (useconds_t)(setting("HETBENCH_FAKE_GPUS")[index] - '0');
    const int64_t free_bytes = strtoll(setting("HETBENCH_FAKE_FREE"), NULL, 10);
    (*device)->free_bytes = free_bytes ? free_bytes : sim.free_bytes;
    (*device)->await = await_slowly;
    (*device)->allocate = allocate_if_free;
    return HB_OK;
}

hb_vectors fake_vectors(void) {
    return getenv("HETBENCH_FAKE_OLD_BLAS") ? HB_VECTORS_AVX512 : real_vectors();
}

const char *fake_kernel(void) {
    const char *chosen = getenv("OPENBLAS_CORETYPE");
    return getenv("HETBENCH_FAKE_OLD_BLAS") && !(chosen && *chosen) ? "Prescott" : real_kernel();
}
