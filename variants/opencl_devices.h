/* The OpenCL devices of this host, and the program that they run. Asking creates no context on them. */
#pragma once

#include "core/arena.h"
#include "core/embedded.h"

HB_BEGIN_C

enum { HB_OPENCL_TEXT = 256 };

/* Compilers for CPUs warn of how they pass wide vectors, which is nothing to a user. */
#define HB_OPENCL_BUILD_OPTIONS "-cl-std=CL1.2 -w"

#define HB_OPENCL_NO_COMPILER "%s has no OpenCL compiler, so it needs --opencl-binary"

typedef struct {
    int platform_index, index; /* `index` counts within the platform */
    char platform[HB_OPENCL_TEXT], name[HB_OPENCL_TEXT], driver[HB_OPENCL_TEXT];
    const char *kind; /* "accelerator", "gpu", "cpu" or "custom" */
    char uuid[41];    /* in the form of hb_gpu's, or empty */
    int64_t memory, largest_buffer;
    bool compiler;
    void *handle; /* its cl_device_id */
} hb_opencl_device;

typedef struct {
    const char *platform, *device; /* each a number or part of a name; NULL for any */
    const char *binary;            /* a file to load, or NULL to compile the source */
    /* The source. Its kernel `describe` must write SOURCE_ID, then the fields of hb_opencl_limits. */
    const hb_embedded *files;
    int most_k; /* the source's MAX_K, or 0 for its default */
} hb_opencl_options;

/* HB_UNAVAILABLE, with the reason, where there is no device, no platform, or no OpenCL in this build. */
hb_status hb_opencl_list(hb_arena *arena, hb_opencl_device **devices, int *count);

/* Of the devices that match: the first accelerator, else the first GPU, else the first.
 * HB_BAD_INPUT, listing the devices, if none does. */
hb_status hb_opencl_choose(const hb_opencl_options *options, hb_opencl_device *device);

/* The files as one text that any OpenCL compiler takes. `id` tells it from every other version,
 * whatever its limits. */
hb_status hb_opencl_source(hb_arena *arena, const hb_opencl_options *options, char **text, uint32_t *id);

/* Compiles the source for the chosen device, and writes what hb_opencl_options's `binary` loads. */
hb_status hb_opencl_save(const hb_opencl_options *options, const char *path);

HB_END_C
