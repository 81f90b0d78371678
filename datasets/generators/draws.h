/* Random values for the generators. They use series, since libm's rounding would change the data's hash. */
#pragma once

#include "core/random.h"
#include "core/series.h"

/* A draw's index is its row, and its step is a stream plus a purpose plus a count within the row. So a row
   depends on neither the threads nor the number of rows. */
enum { HB_DRAW_SHARED = 0, HB_DRAW_TRAIN = 1 << 28, HB_DRAW_TEST = 2 << 28 };
enum { HB_DRAW_SCALE = 1 << 26, HB_DRAW_CLASS = 2 << 26, HB_DRAW_PLACE = 3 << 26 };

/* From 0 to below 1. */
static inline float hb_word_uniform(uint32_t word) {
    return (float)(word >> 8) * 0x1p-24F;
}

/* Standard normal values. A step serves four of them, so a value does not depend on the count. */
void hb_draw_normals(uint64_t seed, uint32_t step, int64_t row, int64_t count, float *values);

/* The value that a standard normal one exceeds with this probability. */
double hb_normal_threshold(double share);
