/* The run's allocator. It counts every byte, and holds the device's to --device-memory. */
#include "variants/exec/internal.h"
#include "variants/threads.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TOUCHED_BYTES = 2 << 20 }; /* by one thread: a huge page */
enum { LEAST_STAGING = 256 << 10 };
enum { LEAST_SPARE = 4 << 20, MOST_SPARE = 32 << 20 };

typedef enum { ON_DEVICE, ON_OPENCL, ON_HOST, LOCKED } place;

typedef struct hb_allocation {
    struct hb_allocation *older;
    void *data;
    int64_t bytes;
    place place;
} allocation;

void hb_count_host_bytes(hb_exec *exec, int64_t bytes) {
    hb_memory *memory = &exec->memory;
    memory->host_bytes += bytes;
    memory->peak_host_bytes = hb_max(memory->peak_host_bytes, memory->host_bytes);
}

static void count(hb_exec *exec, place where, int64_t bytes) {
    hb_memory *memory = &exec->memory;
    if (where == ON_HOST || where == LOCKED) {
        hb_count_host_bytes(exec, bytes);
        return;
    }
    memory->device_bytes += bytes;
    memory->peak_device_bytes = hb_max(memory->peak_device_bytes, memory->device_bytes);
}

/* The cap, or what the GPU had free, less a tenth for the driver and shared among its ranks. */
static int64_t device_limit(const hb_exec *exec) {
    const int sharers = exec->options.gpu_sharers ? exec->options.gpu_sharers : exec->options.comm.host_ranks;
    const int64_t share = exec->device->free_bytes / 10 * 9 / hb_max(1, sharers);
    return exec->options.device_memory ? hb_min(exec->options.device_memory, share) : share;
}

int64_t hb_own_room(const hb_exec *exec) {
    return hb_max(0, device_limit(exec) - exec->memory.device_bytes + exec->memory.workspace.bytes);
}

int64_t hb_device_room(hb_exec *exec) {
    int64_t least = hb_own_room(exec);
    hb_comm_allgather(&exec->options.comm, &least, sizeof least, exec->starts);
    for (int rank = 0; rank < exec->options.comm.ranks; rank++) {
        least = hb_min(least, exec->starts[rank]);
    }
    return least;
}

static void drop(hb_exec *exec, hb_region *buffer) {
    void *data = buffer->data;
    *buffer = (hb_region){0};
    hb_free(exec, data);
}

static void *allocate_under_cap(hb_exec *exec, int64_t bytes) {
    const int64_t cap = exec->options.device_memory;
    return cap && bytes > cap - exec->memory.device_bytes ? NULL
                                                          : exec->device->allocate(exec->device, bytes);
}

static hb_status no_device_room(const hb_exec *exec, int64_t bytes) {
    const int64_t needed = exec->memory.device_bytes + bytes, cap = exec->options.device_memory;
    const char *advice = hb_streams(exec)             ? "the model and the smallest tile must fit"
                         : exec->options.variant->mpi ? "the mpi-streaming variant keeps the rows on the host"
                                                      : "the streaming variant keeps the rows on the host";
    if (cap && needed > cap) {
        return HB_FAIL(HB_NO_MEMORY,
                       "needs at least %" PRId64 " bytes on the device, over --device-memory of %" PRId64
                       "; %s",
                       needed, cap, advice);
    }
    return HB_FAIL(HB_NO_MEMORY, "out of device memory: needs at least %" PRId64 " bytes; %s", needed,
                   advice);
}

static void touch(void *memory, int64_t begin, int64_t end, int thread) {
    (void)thread;
    memset((char *)memory + begin, 0xff, (size_t)(end - begin));
}

/* Locking takes the faults of fresh pages one by one, so the threads take them first. */
static hb_status lock(hb_exec *exec, const allocation *made) {
    hb_parallel_for(exec->options.threads, made->bytes, TOUCHED_BYTES, touch, made->data);
    return exec->device->lock(exec->device, made->data, made->bytes);
}

/* A loop over blocks frees and allocates much the same size again and again. malloc would map fresh pages
 * each time, so the last such allocation is kept as a spare until the next large one. */
static void free_on_host(hb_memory *memory, void *data, int64_t bytes) {
    if (bytes < LEAST_SPARE || bytes > MOST_SPARE) {
        free(data);
        return;
    }
    free(memory->spare.data);
    memory->spare = (hb_region){data, bytes};
}

static void *allocate_on_host(hb_memory *memory, int64_t bytes) {
    const hb_region spare = memory->spare;
    if (bytes >= LEAST_SPARE) {
        memory->spare = (hb_region){0};
        if (bytes <= spare.bytes && bytes >= spare.bytes - spare.bytes / 8) {
            return spare.data;
        }
        free(spare.data);
    }
    return hb_aligned_memory(bytes);
}

static hb_status obtain(hb_exec *exec, allocation *made) {
    if (made->place == ON_DEVICE) {
        made->data = allocate_under_cap(exec, made->bytes);
        if (!made->data && exec->memory.workspace.data) {
            drop(exec, &exec->memory.workspace);
            made->data = allocate_under_cap(exec, made->bytes);
        }
        return made->data ? HB_OK : no_device_room(exec, made->bytes);
    }
    if (made->place == ON_OPENCL) {
        made->data = hb_opencl_allocate(exec, made->bytes);
        return made->data ? HB_OK : no_device_room(exec, made->bytes);
    }
    made->data = allocate_on_host(&exec->memory, made->bytes);
    if (!made->data) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory for %" PRId64 " bytes", made->bytes);
    }
    const hb_status status = made->place == LOCKED ? lock(exec, made) : HB_OK;
    if (status != HB_OK) {
        free(made->data);
    }
    return status;
}

static hb_status allocate(hb_exec *exec, place where, int64_t items, size_t size, void *pointer) {
    int64_t bytes;
    if (items < 0 || __builtin_mul_overflow(items, size, &bytes) || bytes > INT64_MAX / 2) {
        return HB_FAIL(HB_NO_MEMORY, "no memory can hold %" PRId64 " items of %zu bytes", items, size);
    }
    allocation *made = malloc(sizeof *made);
    if (!made) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    *made = (allocation){.bytes = hb_max(bytes, 1),
                         .place = hb_on_host(exec) && where != ON_OPENCL ? ON_HOST : where};
    const hb_status status = obtain(exec, made);
    if (status != HB_OK) {
        free(made);
        return status;
    }
    made->older = exec->memory.newest;
    exec->memory.newest = made;
    count(exec, made->place, made->bytes);
    memcpy(pointer, &made->data, sizeof made->data);
    return HB_OK;
}

hb_status hb_device_alloc(hb_exec *exec, int64_t count, size_t size, void *pointer) {
    return allocate(exec, ON_DEVICE, count, size, pointer);
}

hb_status hb_host_alloc(hb_exec *exec, int64_t count, size_t size, void *pointer) {
    return allocate(exec, ON_HOST, count, size, pointer);
}

hb_status hb_alloc_on_opencl(hb_exec *exec, int64_t count, size_t size, void *pointer) {
    return allocate(exec, ON_OPENCL, count, size, pointer);
}

/* The link to the allocation that begins here, or else the list's end. */
static allocation **link_to(hb_exec *exec, const void *memory) {
    allocation **link = &exec->memory.newest;
    while (*link && (*link)->data != memory) {
        link = &(*link)->older;
    }
    return link;
}

bool hb_begins_allocation(hb_exec *exec, const void *memory) {
    return *link_to(exec, memory) != NULL;
}

void hb_free(hb_exec *exec, const void *memory) {
    allocation **link = link_to(exec, memory);
    allocation *found = *link;
    if (!found) {
        return;
    }
    if (found->place == ON_DEVICE) {
        exec->device->release(exec->device, found->data);
        exec->staging.mirror_count = 0;
    } else if (found->place == ON_OPENCL) {
        hb_opencl_release(exec, found->data);
    } else {
        if (found->place == LOCKED) {
            exec->device->unlock(exec->device, found->data);
        }
        hb_unlock_within(exec, found->data, found->bytes);
        free_on_host(&exec->memory, found->data, found->bytes);
    }
    count(exec, found->place, -found->bytes);
    *link = found->older;
    free(found);
}

static hb_status reserve(hb_exec *exec, hb_region *buffer, place where, int64_t bytes, char **data) {
    if (!buffer->data || buffer->bytes < bytes) {
        drop(exec, buffer);
        void *grown;
        HB_TRY(allocate(exec, where, bytes, 1, &grown));
        *buffer = (hb_region){grown, hb_max(bytes, 1)};
    }
    *data = buffer->data;
    return HB_OK;
}

hb_status hb_reserve_workspace(hb_exec *exec, int64_t bytes, char **workspace) {
    /* To outgrow an allocation means to free it, which waits for the device. So no bytes take none. */
    static char nothing __attribute__((aligned(64)));
    if (bytes == 0 && !exec->memory.workspace.data) {
        *workspace = &nothing;
        return HB_OK;
    }
    return reserve(exec, &exec->memory.workspace, ON_DEVICE, bytes, workspace);
}

hb_status hb_reserve_locked(hb_exec *exec, int64_t bytes, char **locked) {
    /* Whole pages, shared with no other allocation: CUDA refuses a copy that is only partly page-locked. */
    return reserve(exec, &exec->memory.locked, LOCKED, hb_round_up(hb_max(bytes, 1), hb_host_page()), locked);
}

void hb_release_staging(hb_exec *exec, hb_region *buffer) {
    if (buffer->data) {
        exec->device->unlock(exec->device, buffer->data);
        free(buffer->data);
    }
    *buffer = (hb_region){0};
}

hb_status hb_reserve_staging(hb_exec *exec, hb_region *buffer, int64_t bytes) {
    if (buffer->data && bytes <= buffer->bytes) {
        return HB_OK;
    }
    allocation made = {.bytes = hb_round_up(hb_max(bytes, 1), LEAST_STAGING), .place = LOCKED};
    hb_release_staging(exec, buffer);
    HB_TRY(obtain(exec, &made));
    *buffer = (hb_region){made.data, made.bytes};
    return HB_OK;
}

hb_status hb_reserve_merging(hb_exec *exec, int64_t bytes, char **merging) {
    return reserve(exec, &exec->memory.merging, ON_HOST, bytes, merging);
}

void hb_exec_release(hb_exec *exec) {
    hb_unlock_within(exec, NULL, INT64_MAX);
    while (exec->memory.newest) {
        hb_free(exec, exec->memory.newest->data);
    }
    free(exec->memory.spare.data);
    exec->memory = (hb_memory){0};
}
