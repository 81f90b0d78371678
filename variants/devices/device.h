/* A device: memory, three in-order queues, and events between them. Private to variants/. */
#pragma once

#include "variants/pass.h"
#include "variants/threads.h"
#include "variants/variant.h"

#include <unistd.h>

typedef enum { HB_QUEUE_COMPUTE, HB_QUEUE_UPLOAD, HB_QUEUE_DOWNLOAD, HB_QUEUES } hb_queue;

/* HB_PAGE is the unit of a device's transfers. The host's pages, which are what gets locked, may be larger.
 */
enum { HB_EVENTS = 2048, HB_ALIGNMENT = 256, HB_PAGE = 4096 };

static inline int64_t hb_host_page(void) {
    return sysconf(_SC_PAGESIZE);
}

/* `height` runs of `width` bytes, each a pitch after the one before. */
typedef struct {
    void *to;
    const void *from;
    int64_t width, height;
    int64_t to_pitch, from_pitch;
} hb_copy;

static inline hb_copy hb_flat_copy(void *to, const void *from, int64_t bytes) {
    return (hb_copy){to, from, bytes, 1, bytes, bytes};
}

/* One tile of a pass. Host kernels take it in pieces of at most piece_rows. */
typedef struct {
    hb_pass pass;
    hb_tile tile;
    int64_t row_bytes[HB_MAX_OPERANDS]; /* how far each view's data moves from one row to the next */
    int64_t piece_rows;
    int threads;
    bool tiny; /* too little work to wake the threads for: the caller does each one's share in turn */
} hb_launch;

typedef struct hb_device hb_device;

/* Functions without a status queue their work; the next `launch` or `await` reports a failure. */
struct hb_device {
    hb_device_kind kind;
    int64_t free_bytes; /* when it was opened */

    void *(*allocate)(hb_device *device, int64_t bytes); /* NULL if there is no room */
    void (*release)(hb_device *device, void *memory);    /* waits for all queued work */
    hb_status (*lock)(hb_device *device, void *host, int64_t bytes);
    void (*unlock)(hb_device *device, void *host); /* waits for all queued work */

    void (*copy)(hb_device *device, hb_queue queue, const hb_copy *copy);   /* in any direction */
    void (*fill)(hb_device *device, void *memory, int byte, int64_t bytes); /* on the compute queue */
    hb_status (*launch)(hb_device *device, const hb_launch *launch);        /* likewise */

    /* Events are numbers below HB_EVENTS. A wait is for the event's latest `record` before it. */
    void (*record)(hb_device *device, hb_queue queue, int event);
    void (*wait)(hb_device *device, hb_queue queue, int event); /* holds the queue */
    hb_status (*await)(hb_device *device, int event);           /* holds the host */
    double (*seconds)(hb_device *device, int from_event, int to_event);

    void (*close)(hb_device *device);
};

hb_status hb_open_host_device(int threads, hb_device **device);
hb_status hb_open_sim_device(uint64_t seed, hb_device **device);
hb_status hb_open_cuda_device(int index, hb_device **device);
struct hb_cuda_context *hb_cuda_context_of(hb_device *device);

/* threads.c: what the host device, `sim` and the staging buffers share. */

void *hb_aligned_memory(int64_t bytes); /* for free() */
void hb_copy_on_host(int threads, const hb_copy *copy);
void hb_reset_fold(const hb_fold *fold, void *host);

/* relay.c: `before` and `after` run on the calling thread, each in the items' order. Between them `work` runs
 * on any thread, for up to HB_RELAY_ITEMS at once. */
enum { HB_RELAY_ITEMS = 16 };

typedef struct {
    void (*before)(void *context, int64_t item);
    void (*work)(void *context, int64_t item);
    void (*after)(void *context, int64_t item);
    void *context;
} hb_relay_steps;

void hb_relay(int threads, int64_t count, const hb_relay_steps *steps);

/* The scratch that one thread needs for a launch: the kernel's, and its own copy of the folds. */
int64_t hb_thread_scratch(const hb_launch *launch);
void hb_launch_on_host(const hb_launch *launch);

/* The part of a launch's tile that starts at row `begin`. */
hb_tile hb_tile_piece(const hb_launch *launch, int64_t begin, int64_t rows);
