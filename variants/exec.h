/* An algorithm's side of the seam: memory, passes and phases, on whichever variant runs.
 * Every rank makes the same calls in the same order. All that a run allocates is freed when it ends. */
#pragma once

#include "variants/pass.h"
#include "variants/rows.h"
#include "variants/session.h"

HB_BEGIN_C

const hb_exec_options *hb_exec_options_of(const hb_exec *exec);

/* Whether passes run their CUDA kernels, which may want other scratch than the host's. */
bool hb_on_cuda(const hb_exec *exec);

/* Device memory for a model or an accumulator, not initialised. Only kernels may read or write it.
 * Stores the address in *pointer, which is any kind of pointer. */
hb_status hb_device_alloc(hb_exec *exec, int64_t count, size_t size, void *pointer);

/* Host memory, likewise. */
hb_status hb_host_alloc(hb_exec *exec, int64_t count, size_t size, void *pointer);

#define HB_DEVICE_NEW(exec, pointer, count) hb_device_alloc(exec, count, sizeof *(pointer), &(pointer))
#define HB_HOST_NEW(exec, pointer, count) hb_host_alloc(exec, count, sizeof *(pointer), &(pointer))

/* Gives either kind back before the run ends. */
void hb_free(hb_exec *exec, const void *memory);

/* The device bytes that every rank can still allocate. Passes need some of them for their tiles. */
int64_t hb_device_room(hb_exec *exec);

/* These take their turn after the work queued so far. Upload and download return when they are done with the
 * host's memory. For a small upload that is at once. */
hb_status hb_upload(hb_exec *exec, void *device, const void *host, int64_t bytes);
hb_status hb_download(hb_exec *exec, void *host, const void *device, int64_t bytes);
void hb_device_copy(hb_exec *exec, void *to, const void *from, int64_t bytes);
void hb_device_fill(hb_exec *exec, void *device, int byte, int64_t bytes);

/* Starts a download, so that the host can work meanwhile. hb_download finishes it, if nothing is queued
 * between. */
hb_status hb_prefetch(hb_exec *exec, const void *device, int64_t bytes);

/* Downloads, but calls `meanwhile` before it waits, so that the device has work while the host reads. That
 * function may queue anything but a download. */
hb_status hb_download_beside(hb_exec *exec, void *host, const void *device, int64_t bytes,
                             hb_status (*meanwhile)(hb_exec *exec, void *context), void *context);

/* Queues the kernel over every row of the operands, then merges the folds across ranks. */
hb_status hb_run(hb_exec *exec, const hb_pass *pass);

/* Queues a kernel with no operands or folds over the items 0 to count - 1 of a model, on each rank alike. */
hb_status hb_run_small(hb_exec *exec, const hb_pass *pass, int64_t count);

/* A run begins in the phase HB_UPLOAD, which is for hb_rows_input alone, and ends in HB_DOWNLOAD, which
 * is for bringing the finished answer to the host. compute_seconds is all the other phases. */
#define HB_UPLOAD "upload"
#define HB_DOWNLOAD "download"

/* Work queued from here on belongs to the named phase. Waits for nothing. `name` must outlive the run. */
void hb_phase(hb_exec *exec, const char *name);

/* Declares the least arithmetic and memory traffic that a step of this phase needs, over all ranks. */
void hb_work(hb_exec *exec, hb_arithmetic arithmetic, double operations, double bytes);

HB_END_C
