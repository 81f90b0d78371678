/* Keyed random numbers (Philox). A draw depends on its key alone, never on threads, tiles or ranks. */
#pragma once

#include "core/base.h"

#define R123_USE_SSE                                                                                         \
    0 /* Philox needs none of the intrinsics, whose header takes most of a second to compile */
#include <Random123/philox.h>
#include <math.h>

/* Keeps apart the draws that different parts of the program make from one seed. */
typedef enum {
    HB_RANDOM_DATA = 1,
    HB_RANDOM_SAMPLE,
    HB_RANDOM_CHECK,
    HB_RANDOM_SIM,
    HB_RANDOM_ALGORITHM,
} hb_random_purpose;

typedef struct {
    uint32_t words[4];
} hb_random;

/* 128 random bits. `step` is an iteration or any other counter; `index` is usually a global row. */
HB_INLINE hb_random hb_random_draw(uint64_t seed, hb_random_purpose purpose, uint32_t step, uint64_t index) {
    const philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    const philox4x32_ctr_t counter = {{(uint32_t)index, (uint32_t)(index >> 32), step, (uint32_t)purpose}};
    const philox4x32_ctr_t bits = philox4x32(counter, key);
    const hb_random random = {{bits.v[0], bits.v[1], bits.v[2], bits.v[3]}};
    return random;
}

/* A draw holds two independent values strictly between 0 and 1; `half` is 0 or 1. */
HB_INLINE double hb_random_uniform(hb_random random, int half) {
    const uint64_t bits = (uint64_t)random.words[2 * half] << 32 | random.words[2 * half + 1];
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

/* One standard normal value from a whole draw (Box and Muller). */
HB_INLINE double hb_random_normal(hb_random random) {
    return sqrt(-2 * log(hb_random_uniform(random, 0))) * cos(2 * M_PI * hb_random_uniform(random, 1));
}
