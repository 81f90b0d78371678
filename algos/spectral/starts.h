/* k-means' trial starts on a small embedding, all at once on one GPU. */
#pragma once

#include "variants/exec.h"

HB_BEGIN_C

bool hb_starts_suit_gpu(hb_exec *exec, const hb_rows *embedding);

/* Leaves the best start's centres in `centres`, which is device memory. */
hb_status hb_try_starts_on_gpu(hb_exec *exec, hb_rows *embedding, uint64_t seed, double *centres);

HB_END_C
