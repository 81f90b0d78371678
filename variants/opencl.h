/* An algorithm's side of the `opencl` variant. Its passes run on the host, and beside them it has one OpenCL
 * device with one in-order queue. Phases are timed on the host, so wait for the device before changing one.
 */
#pragma once

#include "variants/exec.h"

HB_BEGIN_C

typedef struct hb_opencl_buffer hb_opencl_buffer;

/* What the program was compiled with. */
typedef struct {
    int64_t group; /* work-items in every kernel's work-group */
    int64_t most_k;
} hb_opencl_limits;

hb_opencl_limits hb_opencl_limits_of(const hb_exec *exec);

/* Device memory, not initialised. It counts against --device-memory, and hb_free takes it. */
hb_status hb_opencl_alloc(hb_exec *exec, int64_t count, size_t size, hb_opencl_buffer **buffer);

/* The most bytes that a further buffer can have. */
int64_t hb_opencl_room(const hb_exec *exec);

/* As hb_host_alloc, but starting on a page. */
hb_status hb_opencl_host_alloc(hb_exec *exec, int64_t count, size_t size, void *pointer);

/* These take their turn in the queue, and return when they are done. `host` must start on a page: an FPGA's
 * runtime moves nothing else by DMA. */
hb_status hb_opencl_write(hb_exec *exec, hb_opencl_buffer *to, int64_t offset, const void *host,
                          int64_t bytes);
hb_status hb_opencl_read(hb_exec *exec, void *host, hb_opencl_buffer *from, int64_t offset, int64_t bytes);

enum { HB_OPENCL_ARGUMENTS = 6 };

/* A kernel's arguments are its buffers, then its ints. */
typedef struct {
    const char *kernel;
    int64_t items; /* rounded up to whole work-groups */
    hb_opencl_buffer *buffers[HB_OPENCL_ARGUMENTS];
    int64_t numbers[HB_OPENCL_ARGUMENTS];
} hb_opencl_call;

/* Starts the kernel, and waits for nothing. */
hb_status hb_opencl_run(hb_exec *exec, const hb_opencl_call *call);

hb_status hb_opencl_finish(hb_exec *exec);

HB_END_C
