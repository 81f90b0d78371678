/* Finds OpenCL devices, and picks the one that the user means. */
#include "variants/devices/opencl/runtime.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAMED(code)                                                                                          \
    { code, #code }

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

hb_status hb_opencl_status(cl_int error, const char *what) {
    static const struct {
        cl_int code;
        const char *name;
    } errors[] = {
        NAMED(CL_DEVICE_NOT_AVAILABLE),    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        NAMED(CL_OUT_OF_RESOURCES),        NAMED(CL_OUT_OF_HOST_MEMORY),
        NAMED(CL_BUILD_PROGRAM_FAILURE),   NAMED(CL_INVALID_VALUE),
        NAMED(CL_INVALID_BINARY),          NAMED(CL_INVALID_BUILD_OPTIONS),
        NAMED(CL_INVALID_WORK_GROUP_SIZE), NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
    };
    if (error == CL_SUCCESS) {
        return HB_OK;
    }
    const bool memory = error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < HB_COUNT(errors); i++) {
        if (errors[i].code == error) {
            return HB_FAIL(memory ? HB_NO_MEMORY : HB_FAILED, "%s: %s", what, errors[i].name);
        }
    }
    return HB_FAIL(HB_FAILED, "%s: OpenCL error %d", what, error);
}

static void read_uuid(cl_device_id handle, char *text) {
    char extensions[16 << 10] = "";
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    clGetDeviceInfo(handle, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL);
    if (!strstr(extensions, "cl_khr_device_uuid") ||
        clGetDeviceInfo(handle, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL) != CL_SUCCESS) {
        return;
    }
    text += sprintf(text, "GPU");
    for (int i = 0; i < CL_UUID_SIZE_KHR; i++) {
        text += sprintf(text, "%s%02x", i <= 10 && i % 2 == 0 && i != 2 ? "-" : "", uuid[i]);
    }
}

static hb_status describe(cl_platform_id platform, cl_device_id handle, hb_opencl_device *device) {
    cl_device_type type = 0;
    cl_bool compiler = CL_FALSE;
    const struct {
        cl_device_info name;
        size_t size;
        void *value;
    } facts[] = {
        {CL_DEVICE_NAME, sizeof device->name, device->name},
        {CL_DRIVER_VERSION, sizeof device->driver, device->driver},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof device->memory, &device->memory},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof device->largest_buffer, &device->largest_buffer},
        {CL_DEVICE_TYPE, sizeof type, &type},
        {CL_DEVICE_COMPILER_AVAILABLE, sizeof compiler, &compiler},
    };
    for (size_t i = 0; i < HB_COUNT(facts); i++) {
        HB_TRY(hb_opencl_status(clGetDeviceInfo(handle, facts[i].name, facts[i].size, facts[i].value, NULL),
                                "describing an OpenCL device"));
    }
    device->kind = type & CL_DEVICE_TYPE_CPU           ? "cpu"
                   : type & CL_DEVICE_TYPE_GPU         ? "gpu"
                   : type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator"
                                                       : "custom";
    device->compiler = compiler;
    device->handle = handle;
    read_uuid(handle, device->uuid);
    return hb_opencl_status(
        clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof device->platform, device->platform, NULL),
        "describing an OpenCL platform");
}

/* The loader that comes with CUDA cuts its list of runtimes short in the environment itself, and workers
 * would then inherit only the first. */
static cl_uint find_platforms(cl_platform_id *platforms) {
    static const char variable[] = "OCL_ICD_FILENAMES";
    const char *given = getenv(variable);
    char *runtimes = given ? strdup(given) : NULL;
    cl_uint count = 0;
    const cl_int error = clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    if (runtimes) {
        setenv(variable, runtimes, 1);
        free(runtimes);
    }
    return error == CL_SUCCESS ? (cl_uint)hb_min(count, MOST_PLATFORMS) : 0;
}

hb_status hb_opencl_list(hb_arena *arena, hb_opencl_device **devices, int *count) {
    cl_platform_id platforms[MOST_PLATFORMS];
    const cl_uint platform_count = find_platforms(platforms);
    *count = 0;
    if (!platform_count) {
        return HB_FAIL(HB_UNAVAILABLE, "no OpenCL platform is installed");
    }
    HB_TRY(HB_NEW(arena, *devices, platform_count * MOST_DEVICES));
    for (int p = 0; p < (int)platform_count; p++) {
        cl_device_id handles[MOST_DEVICES];
        cl_uint found;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, handles, &found) != CL_SUCCESS) {
            continue; /* a runtime without its hardware */
        }
        for (int d = 0; d < hb_min(found, MOST_DEVICES); d++) {
            hb_opencl_device *device = &(*devices)[(*count)++];
            *device = (hb_opencl_device){.platform_index = p, .index = d};
            HB_TRY(describe(platforms[p], handles[d], device));
        }
    }
    return *count ? HB_OK : HB_FAIL(HB_UNAVAILABLE, "no OpenCL platform has a device");
}

/* A longer number is part of a name, as in 4090. */
static bool matches(const char *wanted, int index, const char *name) {
    if (!wanted) {
        return true;
    }
    const size_t digits = strspn(wanted, "0123456789");
    return !wanted[digits] && digits <= 2 ? strtol(wanted, NULL, 10) == index
                                          : strcasestr(name, wanted) != NULL;
}

static bool is_kind(const char *wanted) {
    return wanted &&
           (strcmp(wanted, "cpu") == 0 || strcmp(wanted, "gpu") == 0 || strcmp(wanted, "accelerator") == 0);
}

static int preference(const hb_opencl_device *device) {
    return strcmp(device->kind, "accelerator") == 0 ? 2 : strcmp(device->kind, "gpu") == 0;
}

hb_status hb_opencl_choose(const hb_opencl_options *options, hb_opencl_device *device) {
    HB_SCOPED_ARENA(scratch);
    hb_opencl_device *devices, *best = NULL;
    int count;
    HB_TRY(hb_opencl_list(&scratch, &devices, &count));
    for (hb_opencl_device *next = devices; next < devices + count; next++) {
        if (matches(options->platform, next->platform_index, next->platform) &&
            (is_kind(options->device) ? strcmp(options->device, next->kind) == 0
                                      : matches(options->device, next->index, next->name)) &&
            (!best || preference(next) > preference(best))) {
            best = next;
        }
    }
    if (best) {
        *device = *best;
        return HB_OK;
    }
    if (is_kind(options->device) && !options->platform) {
        return HB_FAIL(HB_UNAVAILABLE, "no OpenCL device is of the kind %s", options->device);
    }
    hb_set_error("no OpenCL device matches platform '%s' and device '%s'; this machine has",
                 options->platform ? options->platform : "any", options->device ? options->device : "any");
    for (int i = 0; i < count; i++) {
        hb_set_error("%s%s platform %d (%s) device %d (%s)", hb_error(), i ? "," : "",
                     devices[i].platform_index, devices[i].platform, devices[i].index, devices[i].name);
    }
    return HB_BAD_INPUT;
}
