#include "variants/exec/internal.h"

#include <malloc.h>
#include <stdlib.h>

static hb_status open_device(const hb_exec_options *options, hb_device **device) {
    if (options->variant->device != HB_DEVICE_CUDA) {
        return hb_open_host_device(options->threads, device);
    }
    return options->sim ? hb_open_sim_device(options->sim_seed, device)
                        : hb_open_cuda_device(options->gpu, device);
}

/* Like the device's pool, the heap keeps what a run frees, since faulting pages in again can take longer than
 * the work that is done on them. These are the limits that glibc reaches by itself after a large block. */
static void keep_freed_memory(void) {
#ifdef M_TRIM_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

hb_status hb_exec_open(const hb_exec_options *options, hb_exec **exec) {
    keep_freed_memory();
    hb_exec *opened = calloc(1, sizeof *opened + (size_t)(options->comm.ranks + 1) * sizeof *opened->starts);
    if (!opened) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    opened->options = *options;
    if (options->variant->one_thread || options->threads < 1) {
        opened->options.threads = 1;
    }
    if (options->variant->device == HB_DEVICE_HOST) {
        opened->options.device_memory = 0;
    }
    hb_status status = options->variant->device == HB_DEVICE_OPENCL
                           ? hb_opencl_open(&options->opencl, &opened->opencl)
                           : HB_OK;
    if (status == HB_OK) {
        status = open_device(&opened->options, &opened->device);
    }
    if (status != HB_OK) {
        hb_opencl_close(opened->opencl);
        free(opened);
        return status;
    }
    *exec = opened;
    return HB_OK;
}

void hb_exec_close(hb_exec *exec) {
    if (exec) {
        hb_exec_release(exec);
        hb_release_staging(exec, &exec->staging.relay);
        hb_release_staging(exec, &exec->staging.outbox);
        hb_release_staging(exec, &exec->staging.inbox);
        exec->device->close(exec->device);
        hb_opencl_close(exec->opencl);
        free(exec);
    }
}

void hb_exec_overlap(hb_exec *exec, bool allowed) {
    exec->overlap = allowed;
}

const hb_exec_options *hb_exec_options_of(const hb_exec *exec) {
    return &exec->options;
}

bool hb_on_cuda(const hb_exec *exec) {
    return exec->device->kind == HB_DEVICE_CUDA;
}
