/* A kernel that packs chosen rows of an array. Private to variants/. */
#pragma once

#include "variants/pass.h"

HB_BEGIN_C

/* Row i of `to` becomes row indices[i] of `from`, or zeros if that is negative. Any of the three may be
 * page-locked host memory. */
typedef struct {
    char *to;
    const char *from;
    const int64_t *indices;
    int64_t row_bytes, from_pitch;
} hb_gather;

hb_status hb_gather_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
