/* This host's measured ceilings, as results record them. */
#pragma once

#include "core/status.h"

#include <jansson.h>

/* Takes a second or two for the CPU and for each GPU, and fills the object with:
 *   cpu    {threads, float64, float32, memory}
 *   gpus   [{index, float64, float32, tf32, float16, memory, upload_locked, download_locked, upload_pageable,
 *            download_pageable}]
 * in operations or bytes a second. The CPU's are this process's BLAS kernel's: see hb_blas_correct. */
hb_status hb_ceilings_measure(json_t *ceilings);
