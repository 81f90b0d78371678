/* The best rates that the vendors' libraries and plain loops reach here, as yardsticks for our kernels.
 * Arithmetic is in operations a second, a multiply-add being two; the rest is in bytes a second. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

typedef struct {
    double float64, float32;
    double memory; /* read */
} hb_host_ceilings;

typedef struct {
    double float64, float32, tf32, float16; /* tf32 is NaN before Ampere */
    double memory;                          /* read */
    double upload_locked, download_locked, upload_pageable, download_pageable;
} hb_gpu_ceilings;

/* Leaves the BLAS set to this many threads. */
hb_status hb_host_ceilings_measure(int threads, hb_host_ceilings *ceilings);

/* Leaves a context on the GPU. */
hb_status hb_gpu_ceilings_measure(int gpu, hb_gpu_ceilings *ceilings);

HB_END_C
