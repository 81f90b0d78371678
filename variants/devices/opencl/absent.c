/* What a build without OpenCL answers. */
#include "variants/exec/internal.h"

static hb_status absent(void) {
    return HB_FAIL(HB_UNAVAILABLE, "this build has no OpenCL");
}

hb_status hb_opencl_list(hb_arena *arena, hb_opencl_device **devices, int *count) {
    (void)arena, (void)devices;
    *count = 0;
    return absent();
}

hb_status hb_opencl_choose(const hb_opencl_options *options, hb_opencl_device *device) {
    (void)options, (void)device;
    return absent();
}

hb_status hb_opencl_save(const hb_opencl_options *options, const char *path) {
    (void)options, (void)path;
    return absent();
}

hb_status hb_opencl_open(const hb_opencl_options *options, hb_opencl **opencl) {
    (void)options, (void)opencl;
    return absent();
}

void hb_opencl_close(hb_opencl *opencl) {
    (void)opencl;
}

void *hb_opencl_allocate(hb_exec *exec, int64_t bytes) {
    (void)exec, (void)bytes;
    return NULL;
}

void hb_opencl_release(hb_exec *exec, void *buffer) {
    (void)exec, (void)buffer;
}
