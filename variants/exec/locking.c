/* Page-locks arrays where they lie, so that the device can copy them without a staging buffer. */
#include "variants/exec/internal.h"

hb_locking hb_locking_of(const hb_exec *exec, const void *host, int64_t bytes) {
    const uintptr_t begin = (uintptr_t)host, end = begin + (uintptr_t)bytes;
    for (int i = 0; i < exec->memory.lock_count; i++) {
        const hb_region *range = &exec->memory.locks[i];
        const uintptr_t first = (uintptr_t)range->data, last = first + (uintptr_t)range->bytes;
        if (begin < last && first < end) {
            return first <= begin && end <= last ? HB_LOCKED : HB_PARTLY_LOCKED;
        }
    }
    return HB_UNLOCKED;
}

int64_t hb_locked_run(const hb_exec *exec, const void *host) {
    for (int i = 0; i < exec->memory.lock_count; i++) {
        const hb_region *range = &exec->memory.locks[i];
        const uintptr_t offset = (uintptr_t)host - (uintptr_t)range->data;
        if (offset < (uintptr_t)range->bytes) {
            return range->bytes - (int64_t)offset;
        }
    }
    return 0;
}

/* A page at either end may be shared with other memory, so it is left alone. */
void hb_lock_in_place(hb_exec *exec, void *host, int64_t bytes) {
    const int64_t page = hb_host_page(), lead = (int64_t)(-(uintptr_t)host % page);
    const hb_region range = {(char *)host + lead, (bytes - lead) / page * page};
    hb_memory *memory = &exec->memory;
    if (range.bytes > 0 && memory->lock_count < HB_MOST_LOCKS &&
        hb_locking_of(exec, range.data, range.bytes) == HB_UNLOCKED &&
        exec->device->lock(exec->device, range.data, range.bytes) == HB_OK) {
        memory->locks[memory->lock_count++] = range;
    }
}

void hb_unlock_within(hb_exec *exec, const void *host, int64_t bytes) {
    hb_memory *memory = &exec->memory;
    for (int i = memory->lock_count - 1; i >= 0; i--) {
        if ((uintptr_t)memory->locks[i].data - (uintptr_t)host < (uintptr_t)bytes) {
            exec->device->unlock(exec->device, memory->locks[i].data);
            memory->locks[i] = memory->locks[--memory->lock_count];
        }
    }
}
