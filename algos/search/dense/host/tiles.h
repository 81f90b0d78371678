/* AMX's instructions. GCC's own intrinsics do not tell it which memory they touch. Private to bfloat16.h. */
#pragma once

#include "core/base.h"

enum { TILE_ROWS = 16, TILE_ROW_BYTES = 64 };

/* Makes all eight tile registers full-sized. */
static inline void configure_tiles(void) {
    static const _Alignas(64) struct {
        uint8_t palette, reserved[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    __asm__ volatile("ldtilecfg %0" ::"m"(shapes));
}

static inline void release_tiles(void) {
    __asm__ volatile("tilerelease");
}

#define ZERO_TILE(tile) __asm__ volatile("tilezero %%tmm" #tile::)
#define LOAD_TILE(tile, from)                                                                                \
    __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #tile::"r"(from), "r"((int64_t)TILE_ROW_BYTES) : "memory")
#define STORE_TILE(tile, to, stride)                                                                         \
    __asm__ volatile("tilestored %%tmm" #tile ", (%0,%1,1)" ::"r"(to), "r"((int64_t)(stride)) : "memory")

/* sums[i][j] += left[i][2k] right[k][2j] + left[i][2k + 1] right[k][2j + 1], over all k */
#define MULTIPLY_TILES(sums, left, right)                                                                    \
    __asm__ volatile("tdpbf16ps %%tmm" #right ", %%tmm" #left ", %%tmm" #sums::)
