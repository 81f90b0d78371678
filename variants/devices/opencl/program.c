/* The program: compiled from source or loaded from a binary, and its kernels. */
#include "core/files.h"
#include "variants/devices/opencl/runtime.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void release_program(void *program) {
    clReleaseProgram(program);
}

static void release_kernel(void *kernel) {
    clReleaseKernel(kernel);
}

static void release_buffer(void *buffer) {
    clReleaseMemObject(buffer);
}

static hb_status read_binary(hb_arena *arena, const char *path, unsigned char **bytes, size_t *size) {
    struct stat facts;
    if (stat(path, &facts) == 0 && (!S_ISREG(facts.st_mode) || facts.st_size == 0)) {
        return HB_FAIL(HB_BAD_INPUT, "it is %s", S_ISREG(facts.st_mode) ? "empty" : "not a file");
    }
    FILE *file = fopen(path, "rb");
    if (!file) {
        return HB_FAIL(HB_BAD_INPUT, "%s", strerror(errno));
    }
    HB_TRY(hb_arena_own_file(arena, file));
    *size = (size_t)facts.st_size;
    /* Runtimes look for their header, or for the end of a text, without regard to the size. */
    HB_TRY(HB_NEW(arena, *bytes, facts.st_size + HB_PAGE));
    return fread(*bytes, 1, *size, file) == *size ? HB_OK : HB_FAIL(HB_BAD_INPUT, "it cannot be read");
}

static hb_status create(hb_opencl *opencl, const char *binary, const char *source) {
    HB_SCOPED_ARENA(scratch);
    cl_device_id device = opencl->device.handle;
    cl_int error;
    if (binary) {
        unsigned char *bytes;
        size_t size;
        HB_TRY(read_binary(&scratch, binary, &bytes, &size));
        opencl->program = clCreateProgramWithBinary(opencl->context, 1, &device, &size,
                                                    (const unsigned char **)&bytes, NULL, &error);
    } else if (opencl->device.compiler) {
        opencl->program = clCreateProgramWithSource(opencl->context, 1, &source, NULL, &error);
    } else {
        return HB_FAIL(HB_UNAVAILABLE, HB_OPENCL_NO_COMPILER, opencl->device.name);
    }
    HB_TRY(hb_opencl_status(error, "the runtime refuses it"));
    return hb_arena_own(&opencl->arena, opencl->program, release_program);
}

static hb_status build(const hb_opencl *opencl, const char *options) {
    cl_device_id device = opencl->device.handle;
    const hb_status status = hb_opencl_status(
        clBuildProgram(opencl->program, 1, &device, options, NULL, NULL), "building the OpenCL program");
    if (status == HB_OK) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    size_t size = 0;
    char *log;
    clGetProgramBuildInfo(opencl->program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    HB_TRY(HB_NEW(&scratch, log, (int64_t)size + 1));
    clGetProgramBuildInfo(opencl->program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    for (size_t end = strlen(log); end && log[end - 1] == '\n'; end--) {
        log[end - 1] = '\0';
    }
    return HB_FAIL(status, "%s%s%s", hb_error(), *log ? ": " : "", log);
}

static hb_status create_kernels(hb_opencl *opencl) {
    static const char what[] = "creating the kernels";
    cl_kernel *handles;
    HB_TRY(hb_opencl_status(clCreateKernelsInProgram(opencl->program, 0, NULL, &opencl->kernel_count), what));
    HB_TRY(hb_arena_alloc(&opencl->arena, opencl->kernel_count, sizeof(cl_kernel), &handles));
    HB_TRY(HB_NEW(&opencl->arena, opencl->kernels, opencl->kernel_count));
    HB_TRY(hb_opencl_status(clCreateKernelsInProgram(opencl->program, opencl->kernel_count, handles, NULL),
                            what));
    for (cl_uint i = 0; i < opencl->kernel_count; i++) {
        hb_opencl_kernel *kernel = &opencl->kernels[i];
        kernel->handle = handles[i];
        HB_TRY(hb_arena_own(&opencl->arena, kernel->handle, release_kernel));
        HB_TRY(hb_opencl_status(
            clGetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, sizeof kernel->name, kernel->name, NULL),
            what));
        HB_TRY(hb_opencl_status(clGetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS, sizeof kernel->arguments,
                                                &kernel->arguments, NULL),
                                what));
    }
    return HB_OK;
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

/* Only running it shows what a vendor's binary was compiled from. */
static hb_status read_limits(hb_opencl *opencl, uint32_t source_id) {
    static const char what[] = "reading the program's limits";
    HB_SCOPED_ARENA(scratch);
    _Alignas(HB_PAGE) cl_uint facts[3];
    cl_int error;
    cl_mem buffer = clCreateBuffer(opencl->context, CL_MEM_WRITE_ONLY, sizeof facts, NULL, &error);
    HB_TRY(hb_opencl_status(error, what));
    HB_TRY(hb_arena_own(&scratch, buffer, release_buffer));
    opencl->limits.group = 1;
    HB_TRY(
        hb_opencl_enqueue(opencl, &(hb_opencl_call){"describe", 1, .buffers = {(hb_opencl_buffer *)buffer}}));
    HB_TRY(hb_opencl_status(
        clEnqueueReadBuffer(opencl->queue, buffer, CL_TRUE, 0, sizeof facts, facts, 0, NULL, NULL), what));
    if (facts[0] != source_id) {
        return HB_FAIL(HB_BAD_INPUT, "it was compiled from other kernels than this hetbench's");
    }
    opencl->limits = (hb_opencl_limits){facts[1], facts[2]};
    return HB_OK;
}

static hb_status load(hb_opencl *opencl, const hb_opencl_options *options) {
    HB_SCOPED_ARENA(scratch);
    char *source;
    uint32_t id;
    HB_TRY(hb_opencl_source(&scratch, options, &source, &id));
    HB_TRY(create(opencl, options->binary, source));
    HB_TRY(build(opencl, options->binary ? NULL : HB_OPENCL_BUILD_OPTIONS));
    HB_TRY(create_kernels(opencl));
    return read_limits(opencl, id);
}

hb_status hb_opencl_load(hb_opencl *opencl, const hb_opencl_options *options) {
    const hb_status status = load(opencl, options);
    if (status == HB_OK || status == HB_NO_MEMORY || !options->binary) {
        return status;
    }
    return HB_FAIL(HB_BAD_INPUT, "%s is no binary of hetbench's kernels for %s: %s", options->binary,
                   opencl->device.name, hb_error());
}
