/* What a build without CUDA answers. */
#include "variants/dense/call.h"
#include "variants/devices/device.h"
#include "variants/gpu.h"

static hb_status absent(void) {
    return HB_FAIL(HB_UNAVAILABLE, "this build has no CUDA");
}

hb_status hb_gpu_count(int *count) {
    *count = 0;
    return absent();
}

hb_status hb_gpu_describe(int index, hb_gpu *gpu) {
    (void)index;
    (void)gpu;
    return absent();
}

hb_status hb_open_cuda_device(int index, hb_device **device) {
    (void)index;
    (void)device;
    return absent();
}

hb_status hb_dense_open_on_cuda(hb_device *device, void *workspace, int64_t bytes) {
    (void)device, (void)workspace, (void)bytes;
    return absent();
}

hb_status hb_dense_scratch_on_cuda(hb_device *device, hb_dense_call *call) {
    (void)device, (void)call;
    return absent();
}
