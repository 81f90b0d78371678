/* An OpenCL device's context and buffers, and saving its program as a binary. */
#include "variants/devices/opencl/runtime.h"

#include <errno.h>
#include <stdio.h>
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

int64_t hb_opencl_room(const hb_exec *exec) {
    const hb_opencl_device *device = &exec->opencl->device;
    const int64_t cap = exec->options.device_memory, all = cap ? hb_min(cap, device->memory) : device->memory;
    return hb_min(device->largest_buffer, all - exec->memory.device_bytes);
}

static hb_status write_binary(hb_opencl *opencl, const char *path) {
    static const char what[] = "asking for the binary";
    size_t size;
    unsigned char *bytes;
    HB_TRY(hb_opencl_status(
        clGetProgramInfo(opencl->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL), what));
    if (!size) {
        return HB_FAIL(HB_UNAVAILABLE, "the runtime of %s gives out no binaries", opencl->device.name);
    }
    HB_TRY(HB_NEW(&opencl->arena, bytes, (int64_t)size));
    HB_TRY(hb_opencl_status(
        clGetProgramInfo(opencl->program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL), what));
    FILE *file = fopen(path, "wb");
    if (!file) {
        return HB_FAIL(HB_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    }
    const bool written = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written ? HB_OK
                                        : HB_FAIL(HB_FAILED, "cannot write %s: %s", path, strerror(errno));
}

hb_status hb_opencl_save(const hb_opencl_options *options, const char *path) {
    hb_opencl *opencl;
    HB_TRY(hb_opencl_open(options, &opencl));
    const hb_status status = write_binary(opencl, path);
    hb_opencl_close(opencl);
    return status;
}
