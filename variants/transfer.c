/* Copies between ordinary host memory and the device. The driver moves pageable memory on one thread, at a
 * fraction of the bus's rate, so large copies go through two page-locked buffers that all threads fill. */
#include "variants/internal.h"

enum { DIRECT_BYTES = 4 << 20, STAGING_BYTES = 16 << 20 };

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
    int64_t bytes, piece_bytes, pieces;
    char *locked;
} staging;

static hb_status plan_staging(hb_exec *exec, int64_t bytes, staging *plan) {
    plan->bytes = bytes;
    plan->piece_bytes = hb_min(STAGING_BYTES, hb_round_up(bytes / 4, DIRECT_BYTES / 2));
    plan->pieces = hb_divide_up(bytes, plan->piece_bytes);
    return hb_reserve_locked(exec, HB_RING_SLOTS * plan->piece_bytes, &plan->locked);
}

static char *buffer_of(const staging *plan, int64_t piece) {
    return plan->locked + piece % HB_RING_SLOTS * plan->piece_bytes;
}

static int64_t bytes_of(const staging *plan, int64_t piece) {
    return hb_min(plan->piece_bytes, plan->bytes - piece * plan->piece_bytes);
}

static int event_of(int64_t piece) {
    return HB_EVENT_UPLOADED + (int)(piece % HB_RING_SLOTS);
}

static void copy_on_host(const hb_exec *exec, void *to, const void *from, int64_t bytes) {
    const hb_copy copy = hb_flat_copy(to, from, bytes);
    hb_copy_on_host(exec->options.threads, &copy);
}

hb_status hb_upload(hb_exec *exec, void *device, const void *host, int64_t bytes) {
    if (hb_on_host(exec) || bytes <= DIRECT_BYTES) {
        hb_device_copy(exec, device, host, bytes);
        return hb_synchronise(exec);
    }
    staging plan;
    HB_TRY(plan_staging(exec, bytes, &plan));
    for (int64_t piece = 0; piece < plan.pieces; piece++) {
        const int64_t offset = piece * plan.piece_bytes;
        HB_TRY(exec->device->await(exec->device, event_of(piece)));
        copy_on_host(exec, buffer_of(&plan, piece), (const char *)host + offset, bytes_of(&plan, piece));
        hb_device_copy(exec, (char *)device + offset, buffer_of(&plan, piece), bytes_of(&plan, piece));
        exec->device->record(exec->device, HB_QUEUE_COMPUTE, event_of(piece));
    }
    return hb_synchronise(exec);
}

hb_status hb_download(hb_exec *exec, void *host, const void *device, int64_t bytes) {
    if (hb_on_host(exec) || bytes <= DIRECT_BYTES) {
        hb_device_copy(exec, host, device, bytes);
        return hb_synchronise(exec);
    }
    staging plan;
    HB_TRY(plan_staging(exec, bytes, &plan));
    for (int64_t piece = 0; piece <= plan.pieces; piece++) {
        if (piece < plan.pieces) {
            hb_device_copy(exec, buffer_of(&plan, piece), (const char *)device + piece * plan.piece_bytes,
                           bytes_of(&plan, piece));
            exec->device->record(exec->device, HB_QUEUE_COMPUTE, event_of(piece));
        }
        if (piece > 0) {
            const int64_t arrived = piece - 1;
            HB_TRY(exec->device->await(exec->device, event_of(arrived)));
            copy_on_host(exec, (char *)host + arrived * plan.piece_bytes, buffer_of(&plan, arrived),
                         bytes_of(&plan, arrived));
        }
    }
    return HB_OK;
}
