/* Timing on a CUDA stream. The driver is loaded when a benchmark first names a stream, so that libhetbench
 * builds and runs without CUDA. */
#pragma once

#include "core/list.h"

typedef struct hb_cuda hb_cuda;

/* `arena` owns its events and its memory on the GPU. */
hb_status hb_cuda_open(hb_arena *arena, void *stream, hb_cuda **opened);

/* As nvidia-smi prints it. */
const char *hb_cuda_uuid(const hb_cuda *cuda);

/* These only queue work on the stream. Their first failure is kept for hb_cuda_wait. */
void hb_cuda_flush_cache(hb_cuda *cuda);
void hb_cuda_mark(hb_cuda *cuda);

/* Waits for the stream. Stores the time of each mark since the last wait, in seconds after the first.
 * The time that the events themselves take is left out. */
hb_status hb_cuda_wait(hb_cuda *cuda, double *times);

/* Copies from the memory of either the GPU or the host. */
hb_status hb_cuda_fetch(hb_cuda *cuda, void *to, const void *from, size_t bytes);
