/* An OpenCL device at work: its context, buffers and queue. */
#include "variants/devices/opencl/runtime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void release_context(void *context) {
    clReleaseContext(context);
}

static void release_queue(void *queue) {
    clReleaseCommandQueue(queue);
}

static hb_status set_up(hb_opencl *opencl, const hb_opencl_options *options) {
    HB_TRY(hb_opencl_choose(options, &opencl->device));
    cl_device_id device = opencl->device.handle;
    cl_int error;
    opencl->context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    HB_TRY(hb_opencl_status(error, "creating an OpenCL context"));
    HB_TRY(hb_arena_own(&opencl->arena, opencl->context, release_context));
    cl_command_queue queue = clCreateCommandQueue(opencl->context, device, 0, &error);
    HB_TRY(hb_opencl_status(error, "creating an OpenCL queue"));
    HB_TRY(hb_arena_own(&opencl->arena, queue, release_queue));
    opencl->queue = queue;
    return hb_opencl_load(opencl, options);
}

hb_status hb_opencl_open(const hb_opencl_options *options, hb_opencl **opencl) {
    hb_opencl *opened = calloc(1, sizeof *opened);
    if (!opened) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    const hb_status status = set_up(opened, options);
    if (status != HB_OK) {
        hb_opencl_close(opened);
        return status;
    }
    *opencl = opened;
    return HB_OK;
}

void hb_opencl_close(hb_opencl *opencl) {
    if (opencl) {
        hb_arena_release(&opencl->arena);
        free(opencl);
    }
}

/* Runtimes put off allocating until first use, so their answer here would not show that there is no room. */
void *hb_opencl_allocate(hb_exec *exec, int64_t bytes) {
    return bytes > hb_opencl_room(exec)
               ? NULL
               : clCreateBuffer(exec->opencl->context, CL_MEM_READ_WRITE, (size_t)bytes, NULL, NULL);
}

void hb_opencl_release(hb_exec *exec, void *buffer) {
    clFinish(exec->opencl->queue);
    clReleaseMemObject(buffer);
}

hb_opencl_limits hb_opencl_limits_of(const hb_exec *exec) {
    return exec->opencl->limits;
}

int64_t hb_opencl_room(const hb_exec *exec) {
    const hb_opencl_device *device = &exec->opencl->device;
    const int64_t cap = exec->options.device_memory, all = cap ? hb_min(cap, device->memory) : device->memory;
    return hb_min(device->largest_buffer, all - exec->memory.device_bytes);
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

static hb_status set_arguments(const hb_opencl_kernel *kernel, const hb_opencl_call *call) {
    cl_uint set = 0;
    for (; set < HB_OPENCL_ARGUMENTS && call->buffers[set]; set++) {
        HB_TRY(hb_opencl_status(clSetKernelArg(kernel->handle, set, sizeof(cl_mem), &call->buffers[set]),
                                kernel->name));
    }
    for (int i = 0; i < HB_OPENCL_ARGUMENTS && set < kernel->arguments; i++, set++) {
        const cl_int number = (cl_int)call->numbers[i];
        HB_TRY(hb_opencl_status(clSetKernelArg(kernel->handle, set, sizeof number, &number), kernel->name));
    }
    return HB_OK;
}

hb_status hb_opencl_enqueue(const hb_opencl *opencl, const hb_opencl_call *call) {
    const size_t group = (size_t)opencl->limits.group,
                 items = (size_t)hb_round_up(call->items, opencl->limits.group);
    for (const hb_opencl_kernel *kernel = opencl->kernels; kernel < opencl->kernels + opencl->kernel_count;
         kernel++) {
        if (strcmp(kernel->name, call->kernel) == 0) {
            HB_TRY(set_arguments(kernel, call));
            HB_TRY(hb_opencl_status(
                clEnqueueNDRangeKernel(opencl->queue, kernel->handle, 1, NULL, &items, &group, 0, NULL, NULL),
                kernel->name));
            return hb_opencl_status(clFlush(opencl->queue), kernel->name);
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "the OpenCL program lacks the kernel '%s'", call->kernel);
}

hb_status hb_opencl_run(hb_exec *exec, const hb_opencl_call *call) {
    return hb_opencl_enqueue(exec->opencl, call);
}

hb_status hb_opencl_finish(hb_exec *exec) {
    return hb_opencl_status(clFinish(exec->opencl->queue), "waiting for the OpenCL device");
}
