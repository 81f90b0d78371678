/* Copies between ordinary host memory and the device. The driver moves pageable memory on one thread, at a
 * fraction of the bus's rate, so large copies go in pieces through page-locked buffers. One thread queues the
 * transfers while each of the others copies a piece of its own: no barrier lets a slow thread hold up all. */
#include "variants/exec/internal.h"

#include <string.h>

enum { DIRECT_BYTES = 4 << 20, PIECE_BYTES = 2 << 20 };

hb_status hb_synchronise(hb_exec *exec) {
    exec->device->record(exec->device, HB_QUEUE_COMPUTE, HB_EVENT_NOW);
    return exec->device->await(exec->device, HB_EVENT_NOW);
}

void hb_device_copy(hb_exec *exec, void *to, const void *from, int64_t bytes) {
    const hb_copy copy = hb_flat_copy(to, from, bytes);
    exec->device->copy(exec->device, HB_QUEUE_COMPUTE, &copy);
}

void hb_device_fill(hb_exec *exec, void *device, int byte, int64_t bytes) {
    exec->device->fill(exec->device, device, byte, bytes);
}

typedef struct {
    hb_exec *exec;
    bool upload;
    char *to;
    const char *from;
    int64_t bytes;
    char *locked;
    hb_status status;
} staging;

/* The copy that takes a piece into its buffer, or out of it. */
static hb_copy leg(const staging *plan, int64_t piece, bool into_buffer) {
    const int64_t offset = piece * PIECE_BYTES, bytes = hb_min(PIECE_BYTES, plan->bytes - offset);
    char *buffer = plan->locked + piece % HB_STAGING_BUFFERS * PIECE_BYTES;
    return into_buffer ? hb_flat_copy(buffer, plan->from + offset, bytes)
                       : hb_flat_copy(plan->to + offset, buffer, bytes);
}

static int event_of(int64_t piece) {
    return HB_EVENT_STAGED + (int)(piece % HB_STAGING_BUFFERS);
}

static void queue_piece(const staging *plan, int64_t piece) {
    hb_device *device = plan->exec->device;
    if (piece * PIECE_BYTES < plan->bytes) {
        const hb_copy copy = leg(plan, piece, !plan->upload);
        device->copy(device, HB_QUEUE_COMPUTE, &copy);
        device->record(device, HB_QUEUE_COMPUTE, event_of(piece));
    }
}

static void await_buffer(void *context, int64_t piece) {
    staging *plan = context;
    if (plan->status == HB_OK) {
        plan->status = plan->exec->device->await(plan->exec->device, event_of(piece));
    }
}

static void copy_piece(void *context, int64_t piece) {
    const staging *plan = context;
    const hb_copy copy = leg(plan, piece, plan->upload);
    hb_copy_on_host(1, &copy);
}

/* A buffer that was filled goes to the device; one that was emptied takes a later piece. */
static void hand_back(void *context, int64_t piece) {
    const staging *plan = context;
    queue_piece(plan, plan->upload ? piece : piece + HB_STAGING_BUFFERS);
}

/* The bytes that cross the bus are the work of the phases `upload` and `download`. */
static void count_bytes(const staging *plan) {
    hb_clock *clock = &plan->exec->clock;
    hb_phase_time *phase = &clock->timing.phases[clock->phase];
    if (!hb_on_host(plan->exec) && clock->phase < clock->timing.phase_count &&
        strcmp(phase->name, plan->upload ? HB_UPLOAD : HB_DOWNLOAD) == 0) {
        phase->bytes += (double)plan->bytes;
    }
}

static hb_status transfer(staging plan) {
    hb_exec *exec = plan.exec;
    count_bytes(&plan);
    const hb_locking locking = hb_locking_of(exec, plan.upload ? plan.from : plan.to, plan.bytes);
    if (hb_on_host(exec) || locking == HB_LOCKED || (locking == HB_UNLOCKED && plan.bytes <= DIRECT_BYTES)) {
        hb_device_copy(exec, plan.to, plan.from, plan.bytes);
        return hb_synchronise(exec);
    }
    const int64_t pieces = hb_divide_up(plan.bytes, PIECE_BYTES);
    HB_TRY(hb_reserve_locked(exec, hb_min(pieces, HB_STAGING_BUFFERS) * PIECE_BYTES, &plan.locked));
    for (int piece = 0; !plan.upload && piece < HB_STAGING_BUFFERS; piece++) {
        queue_piece(&plan, piece);
    }
    hb_relay(exec->options.threads, pieces, &(hb_relay_steps){await_buffer, copy_piece, hand_back, &plan});
    HB_TRY(plan.status);
    return hb_synchronise(exec);
}

hb_status hb_upload(hb_exec *exec, void *device, const void *host, int64_t bytes) {
    return transfer((staging){.exec = exec, .upload = true, .to = device, .from = host, .bytes = bytes});
}

hb_status hb_download(hb_exec *exec, void *host, const void *device, int64_t bytes) {
    return transfer((staging){.exec = exec, .to = host, .from = device, .bytes = bytes});
}
