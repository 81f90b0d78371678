/* This host's measured ceilings, as results record them. */
#pragma once

#include "results/model/run.h"

/* Takes a second or two for the CPU and for each GPU. The CPU's are those of this process's BLAS kernel: see
 * hb_blas_correct. */
hb_status hb_ceilings_measure(hb_arena *arena, hb_ceilings **ceilings);
