/* Copies between ordinary host memory and the device. All pass through page-locked buffers, since the driver
 * moves pageable memory on one thread, at a fraction of the bus's rate, and makes the host wait for it.
 *
 * A small upload waits in the outbox for its turn, and the host goes on. A large copy goes in pieces: one
 * thread queues the transfers while each of the others copies a piece of its own, so no barrier lets a slow
 * thread hold up all. */
#include "variants/exec/internal.h"

#include <string.h>

enum { PIECE_BYTES = 2 << 20, MOST_OUTBOX_BYTES = 2 * HB_SMALL_BYTES };
enum { LEAST_SHARED_BYTES = 384 << 10, SHARE_BYTES = 48 << 10 }; /* of a small copy that the threads share */

static void copy_share(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_copy *copy = context;
    memcpy((char *)copy->to + begin, (const char *)copy->from + begin, (size_t)(end - begin));
}

/* To the outbox, or from the inbox. */
static void copy_small(const hb_exec *exec, void *to, const void *from, int64_t bytes) {
    hb_copy copy = hb_flat_copy(to, from, bytes);
    hb_parallel_for(exec->options.threads, bytes, bytes < LEAST_SHARED_BYTES ? bytes : SHARE_BYTES,
                    copy_share, &copy);
}

static hb_status await_idle(hb_exec *exec, int event) {
    exec->clock.timing.round_trips++;
    exec->staging.outbox_used = 0;
    exec->staging.mirrors_pending = false;
    return exec->device->await(exec->device, event);
}

hb_status hb_synchronise(hb_exec *exec) {
    exec->device->record(exec->device, HB_QUEUE_COMPUTE, HB_EVENT_NOW);
    return await_idle(exec, HB_EVENT_NOW);
}

void hb_device_copy(hb_exec *exec, void *to, const void *from, int64_t bytes) {
    const hb_copy copy = hb_flat_copy(to, from, bytes);
    hb_queue_copy(exec, &copy);
}

void hb_device_fill(hb_exec *exec, void *device, int byte, int64_t bytes) {
    exec->staging.mirror_count = 0;
    exec->device->fill(exec->device, device, byte, bytes);
}

/* Regions that touch within one allocation share a mirror, so that one download can take both. Two
 * allocations can touch as well, but CUDA refuses a copy that spans them. */
static hb_status request(hb_exec *exec, hb_mirror *regions, int count) {
    hb_staging *staging = &exec->staging;
    int64_t bytes = 0;
    for (int i = 0; i < count; i++) {
        bytes += regions[i].bytes + HB_ALIGNMENT;
    }
    HB_TRY(hb_reserve_staging(exec, &staging->inbox, bytes));
    int mirrors = 0;
    for (int64_t i = 0, used = 0; i < count; used += regions[i++].bytes) {
        const bool touches = i > 0 && regions[i - 1].device + regions[i - 1].bytes == regions[i].device &&
                             !hb_begins_allocation(exec, regions[i].device);
        used = touches ? used : hb_round_up(used, HB_ALIGNMENT);
        regions[i].host = (char *)staging->inbox.data + used;
        if (touches) {
            staging->mirrors[mirrors - 1].bytes += regions[i].bytes;
        } else {
            staging->mirrors[mirrors++] = regions[i];
        }
    }
    for (const hb_mirror *mirror = staging->mirrors; mirror < staging->mirrors + mirrors; mirror++) {
        hb_device_copy(exec, mirror->host, mirror->device, mirror->bytes);
    }
    exec->device->record(exec->device, HB_QUEUE_COMPUTE, HB_EVENT_COPIED);
    staging->mirror_count = mirrors;
    staging->mirrors_pending = true;
    return HB_OK;
}

hb_status hb_prefetch(hb_exec *exec, const void *device, int64_t bytes) {
    return hb_on_host(exec) || bytes > HB_SMALL_BYTES ? HB_OK
                                                      : request(exec, &(hb_mirror){device, NULL, bytes}, 1);
}

hb_status hb_borrow(hb_exec *exec, hb_mirror *regions, int count) {
    HB_TRY(request(exec, regions, count));
    return await_idle(exec, HB_EVENT_COPIED);
}

void hb_give_back(hb_exec *exec) {
    const hb_staging *staging = &exec->staging;
    for (const hb_mirror *mirror = staging->mirrors; mirror < staging->mirrors + staging->mirror_count;
         mirror++) {
        const hb_copy copy = hb_flat_copy((char *)mirror->device, mirror->host, mirror->bytes);
        exec->device->copy(exec->device, HB_QUEUE_COMPUTE, &copy);
    }
}

static const char *find_mirrored(const hb_staging *staging, const char *device, int64_t bytes) {
    for (const hb_mirror *mirror = staging->mirrors; mirror < staging->mirrors + staging->mirror_count;
         mirror++) {
        const uintptr_t offset = (uintptr_t)device - (uintptr_t)mirror->device;
        if (bytes <= mirror->bytes && offset <= (uintptr_t)(mirror->bytes - bytes)) {
            return mirror->host + offset;
        }
    }
    return NULL;
}

/* A full outbox grows, up to its limit, and starts again from the front. */
hb_status hb_post(hb_exec *exec, const void *host, int64_t bytes, void **posted) {
    hb_staging *staging = &exec->staging;
    if (staging->outbox_used + bytes > staging->outbox.bytes) {
        const int64_t wanted = hb_min(staging->outbox_used + bytes, MOST_OUTBOX_BYTES);
        HB_TRY(staging->outbox_used ? hb_synchronise(exec) : HB_OK);
        HB_TRY(hb_reserve_staging(exec, &staging->outbox, wanted));
    }
    *posted = (char *)staging->outbox.data + staging->outbox_used;
    copy_small(exec, *posted, host, bytes);
    staging->outbox_used += hb_round_up(bytes, HB_ALIGNMENT);
    return HB_OK;
}

typedef struct {
    hb_exec *exec;
    bool upload;
    char *to;
    const char *from;
    int64_t bytes;
    hb_listener listener;
    hb_status status;
} transfer;

/* The copy that takes a piece into its buffer, or out of it. */
static hb_copy leg(const transfer *plan, int64_t piece, bool into_buffer) {
    const int64_t offset = piece * PIECE_BYTES, bytes = hb_min(PIECE_BYTES, plan->bytes - offset);
    char *buffer = (char *)plan->exec->staging.relay.data + piece % HB_STAGING_BUFFERS * PIECE_BYTES;
    return into_buffer ? hb_flat_copy(buffer, plan->from + offset, bytes)
                       : hb_flat_copy(plan->to + offset, buffer, bytes);
}

static int event_of(int64_t piece) {
    return HB_EVENT_STAGED + (int)(piece % HB_STAGING_BUFFERS);
}

static void queue_piece(const transfer *plan, int64_t piece) {
    hb_device *device = plan->exec->device;
    if (piece * PIECE_BYTES < plan->bytes) {
        const hb_copy copy = leg(plan, piece, !plan->upload);
        const hb_queue queue = plan->listener.arrived ? HB_QUEUE_UPLOAD : HB_QUEUE_COMPUTE;
        device->copy(device, queue, &copy);
        device->record(device, queue, event_of(piece));
    }
}

static void await_buffer(void *context, int64_t piece) {
    transfer *plan = context;
    if (plan->status == HB_OK) {
        plan->status = plan->exec->device->await(plan->exec->device, event_of(piece));
    }
}

static void copy_piece(void *context, int64_t piece) {
    const transfer *plan = context;
    const hb_copy copy = leg(plan, piece, plan->upload);
    hb_copy_on_host(1, &copy);
}

/* A buffer that was filled goes to the device; one that was emptied takes a later piece. */
static void hand_back(void *context, int64_t piece) {
    transfer *plan = context;
    const hb_listener *listener = &plan->listener;
    queue_piece(plan, plan->upload ? piece : piece + HB_STAGING_BUFFERS);
    const int64_t begin = piece * PIECE_BYTES, end = hb_min(begin + PIECE_BYTES, plan->bytes);
    if (listener->arrived && plan->status == HB_OK &&
        (end == plan->bytes || end / listener->step > begin / listener->step)) {
        plan->exec->device->wait(plan->exec->device, HB_QUEUE_COMPUTE, event_of(piece));
        plan->status = listener->arrived(listener->context, end);
    }
}

static hb_status relay(transfer plan) {
    hb_exec *exec = plan.exec;
    const int64_t pieces = hb_divide_up(plan.bytes, PIECE_BYTES);
    exec->staging.mirror_count = 0;
    HB_TRY(hb_reserve_staging(exec, &exec->staging.relay, hb_min(pieces, HB_STAGING_BUFFERS) * PIECE_BYTES));
    for (int piece = 0; !plan.upload && piece < HB_STAGING_BUFFERS; piece++) {
        queue_piece(&plan, piece);
    }
    hb_relay(exec->options.threads, pieces, &(hb_relay_steps){await_buffer, copy_piece, hand_back, &plan});
    return plan.status;
}

hb_status hb_upload_beside(hb_exec *exec, void *device, const void *host, int64_t bytes,
                           hb_listener listener) {
    return relay((transfer){exec, .upload = true, device, host, bytes, .listener = listener});
}

static bool needs_no_buffer(const hb_exec *exec, const void *host, int64_t bytes) {
    return hb_on_host(exec) || hb_locking_of(exec, host, bytes) == HB_LOCKED;
}

/* The bytes that cross the bus are the work of the phases `upload` and `download`. */
static void count_bytes(hb_exec *exec, const char *way, int64_t bytes) {
    hb_clock *clock = &exec->clock;
    hb_phase_time *phase = &clock->timing.phases[clock->phase];
    if (!hb_on_host(exec) && clock->phase < clock->timing.phase_count && strcmp(phase->name, way) == 0) {
        phase->bytes += (double)bytes;
    }
}

hb_status hb_upload(hb_exec *exec, void *device, const void *host, int64_t bytes) {
    if (bytes == 0) {
        return HB_OK;
    }
    count_bytes(exec, HB_UPLOAD, bytes);
    if (needs_no_buffer(exec, host, bytes)) {
        hb_device_copy(exec, device, host, bytes);
        return hb_synchronise(exec);
    }
    if (bytes > HB_SMALL_BYTES) {
        return hb_upload_beside(exec, device, host, bytes, (hb_listener){0});
    }
    void *posted;
    HB_TRY(hb_post(exec, host, bytes, &posted));
    hb_device_copy(exec, device, posted, bytes);
    return HB_OK;
}

hb_status hb_download(hb_exec *exec, void *host, const void *device, int64_t bytes) {
    if (bytes == 0) {
        return HB_OK;
    }
    count_bytes(exec, HB_DOWNLOAD, bytes);
    if (needs_no_buffer(exec, host, bytes)) {
        hb_device_copy(exec, host, device, bytes);
        return hb_synchronise(exec);
    }
    if (!find_mirrored(&exec->staging, device, bytes)) {
        HB_TRY(hb_prefetch(exec, device, bytes));
    }
    const char *mirrored = find_mirrored(&exec->staging, device, bytes);
    if (!mirrored) {
        exec->clock.timing.round_trips++;
        return relay((transfer){exec, .to = host, .from = device, .bytes = bytes});
    }
    HB_TRY(exec->staging.mirrors_pending ? await_idle(exec, HB_EVENT_COPIED) : HB_OK);
    copy_small(exec, host, mirrored, bytes);
    return HB_OK;
}

hb_status hb_download_beside(hb_exec *exec, void *host, const void *device, int64_t bytes,
                             hb_status (*meanwhile)(hb_exec *exec, void *context), void *context) {
    HB_TRY(hb_prefetch(exec, device, bytes));
    const char *mirrored = find_mirrored(&exec->staging, device, bytes);
    if (!mirrored) {
        HB_TRY(hb_download(exec, host, device, bytes));
        return meanwhile(exec, context);
    }
    count_bytes(exec, HB_DOWNLOAD, bytes);
    HB_TRY(meanwhile(exec, context));
    HB_TRY(exec->device->await(exec->device, HB_EVENT_COPIED));
    memcpy(host, mirrored, (size_t)bytes);
    return HB_OK;
}
