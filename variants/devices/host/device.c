/* The host as a device: everything happens at once. */
#include "variants/devices/device.h"
#include "variants/threads.h"

#include <stdlib.h>
#include <string.h>

enum { FILL_GRAIN = 2 << 20 }; /* a huge page, so that no two threads wait for one fault */

typedef struct {
    hb_device device;
    int threads;
    double recorded[HB_EVENTS];
} host_device;

static void *host_allocate(hb_device *device, int64_t bytes) {
    (void)device;
    return hb_aligned_memory(bytes);
}

static void host_release(hb_device *device, void *memory) {
    (void)device;
    free(memory);
}

static void host_copy(hb_device *device, hb_queue queue, const hb_copy *copy) {
    (void)queue;
    hb_copy_on_host(((host_device *)device)->threads, copy);
}

typedef struct {
    char *memory;
    int byte;
} filling;

static void fill_range(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const filling *fill = context;
    memset(fill->memory + begin, fill->byte, (size_t)(end - begin));
}

static void host_fill(hb_device *device, void *memory, int byte, int64_t bytes) {
    hb_parallel_for(((host_device *)device)->threads, bytes, FILL_GRAIN, fill_range,
                    &(filling){memory, byte});
}

static hb_status host_launch(hb_device *device, const hb_launch *launch) {
    (void)device;
    hb_launch_on_host(launch);
    return HB_OK;
}

static void host_record(hb_device *device, hb_queue queue, int event) {
    (void)queue;
    ((host_device *)device)->recorded[event] = hb_now();
}

static hb_status host_await(hb_device *device, int event) {
    (void)device;
    (void)event;
    return HB_OK;
}

static double host_seconds(hb_device *device, int from_event, int to_event) {
    const double *recorded = ((host_device *)device)->recorded;
    return recorded[to_event] - recorded[from_event];
}

static void host_close(hb_device *device) {
    free(device);
}

hb_status hb_open_host_device(int threads, hb_device **device) {
    host_device *host = calloc(1, sizeof *host);
    if (!host) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    host->threads = threads;
    /* Nothing is streamed to the host, so it has no use for lock, unlock or wait. */
    host->device = (hb_device){
        .kind = HB_DEVICE_HOST,
        .free_bytes = INT64_MAX,
        .allocate = host_allocate,
        .release = host_release,
        .copy = host_copy,
        .fill = host_fill,
        .launch = host_launch,
        .record = host_record,
        .await = host_await,
        .seconds = host_seconds,
        .close = host_close,
    };
    *device = &host->device;
    return HB_OK;
}
