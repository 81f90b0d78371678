/* What an algorithm asks of an OpenCL device: memory, transfers and kernels. */
#include "variants/devices/opencl/runtime.h"

#include <inttypes.h>

hb_opencl_limits hb_opencl_limits_of(const hb_exec *exec) {
    return exec->opencl->limits;
}

hb_status hb_opencl_alloc(hb_exec *exec, int64_t count, size_t size, hb_opencl_buffer **buffer) {
    const hb_opencl_device *device = &exec->opencl->device;
    if (count > device->largest_buffer / (int64_t)size) {
        return HB_FAIL(HB_NO_MEMORY, "needs a buffer of %.0f bytes, but the largest on %s has %" PRId64,
                       (double)count * (double)size, device->name, device->largest_buffer);
    }
    return hb_alloc_on_opencl(exec, count, size, buffer);
}

hb_status hb_opencl_host_alloc(hb_exec *exec, int64_t count, size_t size, void *pointer) {
    /* hb_aligned_memory starts a page or more on a page. */
    return hb_host_alloc(exec, hb_max(count, hb_divide_up(HB_PAGE, (int64_t)size)), size, pointer);
}

static hb_status require_page(const void *host) {
    return (uintptr_t)host % HB_PAGE ? HB_FAIL(HB_FAILED, "an OpenCL transfer must start on a page") : HB_OK;
}

hb_status hb_opencl_write(hb_exec *exec, hb_opencl_buffer *to, int64_t offset, const void *host,
                          int64_t bytes) {
    HB_TRY(require_page(host));
    HB_TRY(hb_opencl_status(clEnqueueWriteBuffer(exec->opencl->queue, (cl_mem)to, CL_TRUE, (size_t)offset,
                                                 (size_t)bytes, host, 0, NULL, NULL),
                            "writing to the OpenCL device"));
    return hb_opencl_finish(exec); /* a blocking write promises only that `host` is free again */
}

hb_status hb_opencl_read(hb_exec *exec, void *host, hb_opencl_buffer *from, int64_t offset, int64_t bytes) {
    HB_TRY(require_page(host));
    return hb_opencl_status(clEnqueueReadBuffer(exec->opencl->queue, (cl_mem)from, CL_TRUE, (size_t)offset,
                                                (size_t)bytes, host, 0, NULL, NULL),
                            "reading from the OpenCL device");
}

hb_status hb_opencl_run(hb_exec *exec, const hb_opencl_call *call) {
    return hb_opencl_enqueue(exec->opencl, call);
}

hb_status hb_opencl_finish(hb_exec *exec) {
    return hb_opencl_status(clFinish(exec->opencl->queue), "waiting for the OpenCL device");
}
