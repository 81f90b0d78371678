/* The executor's state, and what its files ask of each other. Private to variants/. */
#pragma once

#include "variants/devices/device.h"
#include "variants/exec.h"

enum { HB_RING_SLOTS = 2, HB_MARKS = 256, HB_TRACED_TILES = 256, HB_STAGES = 5 };
enum { HB_STAGING_BUFFERS = HB_RELAY_ITEMS + 8 }; /* those with the threads, and those on the bus */
enum { HB_MOST_LOCKS = 64 };

/* How the device's events are shared out. */
enum {
    HB_EVENT_NOW,    /* recorded and waited for at once */
    HB_EVENT_ORIGIN, /* the start of the run */
    HB_EVENT_COPIED, /* the mirrors are in the inbox */
    HB_EVENT_UPLOADED,
    HB_EVENT_COMPUTED = HB_EVENT_UPLOADED + HB_RING_SLOTS,
    HB_EVENT_DOWNLOADED = HB_EVENT_COMPUTED + HB_RING_SLOTS,
    HB_EVENT_STAGED = HB_EVENT_DOWNLOADED + HB_RING_SLOTS,
    HB_EVENT_MARKS = HB_EVENT_STAGED + HB_STAGING_BUFFERS,
    HB_EVENT_TRACE = HB_EVENT_MARKS + HB_MARKS, /* the rest */
};

struct hb_rows {
    hb_shape shape;
    int64_t first, count;
    int64_t stride;         /* elements between rows, or between columns */
    void *device;           /* where resident */
    void *host;             /* where streamed, or adopted */
    const int64_t *offsets; /* of ragged rows, on the host */
    const int64_t *device_offsets;
    int64_t streamed_bytes; /* that the ring has carried of it */
    int64_t locked_pieces;  /* so far; see ring.c */
    int64_t *own_offsets;   /* a sparse shard's, counted from 0 */
    bool adopted, derived, filled;
    bool returns; /* the ring has carried it once, or has been told that it will carry it again */
    bool late;    /* `device` has yet to receive `host` */
};

/* Memory that is kept from one pass to the next, and grows on demand. */
typedef struct {
    void *data;
    int64_t bytes;
} hb_region;

typedef struct {
    struct hb_allocation *newest;
    int64_t device_bytes, host_bytes;
    int64_t peak_device_bytes, peak_host_bytes;
    hb_region workspace; /* on the device: scratch, and the ring's slots */
    hb_region locked;    /* page-locked, on the host */
    hb_region merging;   /* on the host: folds on their way between ranks */
    hb_region spare;     /* on the host: freed, and kept for the next allocation of about its size */
    hb_region locks[HB_MOST_LOCKS]; /* parts of arrays that are page-locked where they lie */
    int lock_count;
} hb_memory;

typedef struct {
    double began;
    hb_timing timing;
    int phase;
    int marks;                /* changes of phase whose times have not been read */
    int mark_phase[HB_MARKS]; /* the phase that begins at each */
    hb_status failure;        /* of the device, seen while the marks were read at a change of phase */
    int traced_tiles;
    int traced_in_phase[HB_MAX_PHASES];
    hb_span spans[HB_TRACED_TILES * HB_STAGES];
} hb_clock;

/* A copy of device memory in the inbox. */
typedef struct {
    const char *device;
    char *host;
    int64_t bytes;
} hb_mirror;

/* Page-locked buffers of bounded size, through which copies pass. They belong to the open device, as its
 * driver's own do, and so outlast a run. */
typedef struct {
    hb_region relay;  /* for the pieces of large copies */
    hb_region outbox; /* small uploads wait here for their turn */
    hb_region inbox;  /* small downloads, and folds on their way between ranks */
    int64_t outbox_used;
    hb_mirror mirrors[HB_MAX_FOLDS]; /* valid until more work is queued */
    int mirror_count;
    bool mirrors_pending;
} hb_staging;

typedef struct hb_opencl hb_opencl;

struct hb_exec {
    hb_exec_options options;
    hb_device *device;
    hb_opencl *opencl; /* of the `opencl` variant, whose `device` is the host */
    hb_memory memory;
    hb_staging staging;
    hb_clock clock;
    bool overlap;
    int64_t starts[]; /* scratch, with an entry for each rank and one more */
};

static inline bool hb_on_host(const hb_exec *exec) {
    return exec->device->kind == HB_DEVICE_HOST;
}

static inline bool hb_streams(const hb_exec *exec) {
    return exec->options.variant->feed == HB_FEED_RING;
}

/* On the compute queue. */
static inline void hb_queue_copy(hb_exec *exec, const hb_copy *copy) {
    exec->staging.mirror_count = 0;
    exec->device->copy(exec->device, HB_QUEUE_COMPUTE, copy);
}

/* memory.c */

/* What this rank can still allocate on the device, if it gives up its workspace. */
int64_t hb_own_room(const hb_exec *exec);
bool hb_begins_allocation(hb_exec *exec, const void *memory);
void hb_count_host_bytes(hb_exec *exec, int64_t bytes);
hb_status hb_reserve_workspace(hb_exec *exec, int64_t bytes, char **workspace);
hb_status hb_reserve_locked(hb_exec *exec, int64_t bytes, char **locked);
hb_status hb_reserve_staging(hb_exec *exec, hb_region *buffer, int64_t bytes);
void hb_release_staging(hb_exec *exec, hb_region *buffer);
hb_status hb_reserve_merging(hb_exec *exec, int64_t bytes, char **merging);
hb_status hb_alloc_on_opencl(hb_exec *exec, int64_t count, size_t size, void *pointer);

/* locking.c */

/* CUDA refuses a copy that is only partly page-locked. */
typedef enum { HB_UNLOCKED, HB_PARTLY_LOCKED, HB_LOCKED } hb_locking;

hb_locking hb_locking_of(const hb_exec *exec, const void *host, int64_t bytes);

/* The bytes from here to the end of the locked range that they lie in, or 0. */
int64_t hb_locked_run(const hb_exec *exec, const void *host);

/* Locks an array's whole pages, if the system allows. Otherwise it goes on being staged. */
void hb_lock_in_place(hb_exec *exec, void *host, int64_t bytes);
void hb_unlock_within(hb_exec *exec, const void *host, int64_t bytes);

/* opencl.c */

hb_status hb_opencl_open(const hb_opencl_options *options, hb_opencl **opencl);
void hb_opencl_close(hb_opencl *opencl);
void *hb_opencl_allocate(hb_exec *exec, int64_t bytes); /* NULL if there is no room */
void hb_opencl_release(hb_exec *exec, void *buffer);    /* waits for all queued work */

/* transfer.c */

/* Waits for the compute queue. */
hb_status hb_synchronise(hb_exec *exec);

enum { HB_SMALL_BYTES = 2 << 20, HB_INBOX_BYTES = 32 << 20 };

/* Copies a small array to the outbox, where the next work that is queued may read it. */
hb_status hb_post(hb_exec *exec, const void *host, int64_t bytes, void **posted);

/* Downloads these regions into the inbox, with one wait for all, and fills in their `host`. The caller may
 * change them there, and then queues their way back. They serve hb_download until more work is queued. */
hb_status hb_borrow(hb_exec *exec, hb_mirror *regions, int count);
void hb_give_back(hb_exec *exec);

/* Told, on the calling thread, that the compute queue now waits for so many of an upload's bytes. */
typedef struct {
    hb_status (*arrived)(void *context, int64_t bytes);
    void *context;
    int64_t step; /* it wants to hear of every multiple of this, and of the end */
} hb_listener;

/* Uploads on the upload queue, so that the listener's kernels run meanwhile. */
hb_status hb_upload_beside(hb_exec *exec, void *device, const void *host, int64_t bytes,
                           hb_listener listener);

/* clock.c */

typedef enum { HB_STAGE, HB_STAGE_UPLOAD, HB_STAGE_COMPUTE, HB_STAGE_DOWNLOAD, HB_STAGE_MERGE } hb_stage;

/* Starts a tile's entry in the timeline. Returns -1, which hb_trace ignores, once there are enough. */
int hb_trace_tile(hb_exec *exec);

/* Notes that a stage of the tile starts or ends here, in its queue or on the host. */
void hb_trace(hb_exec *exec, int tile, hb_stage stage, bool end);

/* rows.c */

static inline int64_t hb_operand_columns(const hb_operand *operand) {
    return operand->columns ? operand->columns : operand->rows->shape.width;
}

static inline int64_t hb_operand_row_bytes(const hb_operand *operand) {
    return hb_operand_columns(operand) * (int64_t)operand->rows->shape.size;
}

/* The size of this rank's array. */
int64_t hb_rows_bytes(const hb_rows *rows);

/* Uploads late rows, if they still are. */
hb_status hb_rows_arrive(hb_exec *exec, hb_rows *rows);

/* The copy that packs some of this rank's rows of an operand into `packed`. It reads from `array`: the
 * operand's `host` or `device`. */
hb_copy hb_packing_copy(const hb_operand *operand, const void *array, int64_t begin, int64_t count,
                        void *packed);

/* Packs some of this rank's rows into host memory. */
hb_status hb_read_rows(hb_exec *exec, const hb_operand *operand, int64_t begin, int64_t count, void *packed);

/* exchange.c */

/* Where each rank's rows start among `count` from the global row `first` on. The result is exec->starts. */
int64_t *hb_rank_starts(hb_exec *exec, const hb_rows *rows, int64_t first, int64_t count);

/* What the two feeds share. */

static inline int64_t hb_most_tile_rows(const hb_exec *exec, const hb_launch *launch) {
    int64_t most = launch->tile.rows;
    if (exec->device->kind == HB_DEVICE_CUDA && launch->pass.tile_rows) {
        most = hb_min(most, launch->pass.tile_rows);
    }
    return exec->options.tile_rows ? hb_min(most, exec->options.tile_rows) : most;
}

/* The device memory that kernels need as scratch on tiles of so many rows. Sets the launch's piece_rows. */
static inline int64_t hb_plan_scratch(const hb_exec *exec, hb_launch *launch, int64_t tile_rows) {
    const int64_t host_rows = launch->pass.tile_rows ? launch->pass.tile_rows : HB_HOST_TILE_ROWS;
    launch->piece_rows = exec->device->kind == HB_DEVICE_CUDA ? tile_rows : hb_min(tile_rows, host_rows);
    return launch->threads * hb_thread_scratch(launch);
}

/* ring.c */

hb_status hb_feed_ring(hb_exec *exec, hb_launch *launch);
