/* The product in vector registers. Private to product.c.
 *
 * A row in the frame is stretched to one length and rounded to int16, and keeps the *unit* that undoes the
 * stretch. Two such rows multiply exactly in 32 bits, at twice the rate of float32. A group of references
 * holds a word from each for every pair of columns, then their units, then their biases, -|y'|²/2. */
#pragma once

#include "algos/search/dense/host/lanes.h"
#include "algos/search/dense/host/product.h"

/* As many as leave registers for the operands. AVX-512 and NEON have 32. */
#if HB_LANES == 16 || defined(__aarch64__)
enum { GROUP = 6, STRIPS = 4 };
#else
enum { GROUP = 6, STRIPS = 2 };
#endif

#define LENGTH 32000.0f
#define ROUNDER 0x1.8p23f /* adding this to a float leaves the nearest integer in its low bits */
#define LEAST_NORM 1e-30f /* so that a row at the centre has a length to stretch */

LANEWISE int64_t pairs_of(int64_t cols) {
    return (cols + 1) / 2;
}

static int64_t packed_bytes(int64_t cols) {
    return (pairs_of(cols) + 2) * (int64_t)sizeof(int32_t);
}

/* The sums are exact, so only the few float32 operations after them round. */
static hb_errors errors(int64_t cols) {
    (void)cols;
    return (hb_errors){0x1p-21f, 0x1p-20f, LEAST_NORM, 1e-15f, HB_HOST_LIMIT};
}

static float usual_rounding(int64_t cols) {
    return sqrtf((float)cols / 12) / LENGTH;
}

static hb_traits pack_reference(float *values, int64_t cols, bool real, void *packed, int64_t position) {
    const int64_t pairs = pairs_of(cols), member = position % GROUP;
    float norm = 0, residual = 0;
#pragma omp simd reduction(+ : norm)
    for (int64_t c = 0; c < 2 * pairs; c++) {
        norm += values[c] * values[c];
    }
    const float unit = sqrtf(norm + LEAST_NORM) * (1 / LENGTH), stretch = 1 / unit;
    int32_t squares = 0;
#pragma omp simd reduction(+ : residual, squares)
    for (int64_t c = 0; c < 2 * pairs; c++) {
        const float rounded = values[c] * stretch + ROUNDER - ROUNDER;
        residual += (values[c] - rounded * unit) * (values[c] - rounded * unit);
        squares += (int32_t)rounded * (int32_t)rounded;
        values[c] = rounded;
    }
    uint32_t *word = (uint32_t *)packed + (position - member) * (pairs + 2) + member;
    for (int64_t c = 0; c < 2 * pairs; c += 2, word += GROUP) {
        *word = ((uint32_t)(int32_t)values[c] & 0xffff) | (uint32_t)(int32_t)values[c + 1] << 16;
    }
    const float length = sqrtf((float)squares) * unit, bias = real ? -0.5f * length * length : -INFINITY;
    memcpy(word, &unit, sizeof unit);
    memcpy(word + GROUP, &bias, sizeof bias);
    return hb_traits_from(length * length, residual, cols);
}

LANEWISE floats square_roots(floats values) {
#pragma omp simd
    for (int lane = 0; lane < HB_LANES; lane++) {
        values[lane] = sqrtf(values[lane]);
    }
    return values;
}

/* Rounds the strip that starts at the panel's query `first`, given its columns and their squared norms. */
LANEWISE void round_strip(const floats *columns, floats norms, int64_t pairs, hb_panel *panel,
                          int64_t first) {
    const floats units = square_roots(norms + LEAST_NORM) * (1 / LENGTH), stretch = 1 / units;
    words *packed = (words *)((int32_t *)panel->packed + first * pairs), squares = {0};
    floats residuals = {0};
    for (int64_t pair = 0; pair < pairs; pair++) {
        const floats low = columns[2 * pair] * stretch + ROUNDER,
                     high = columns[2 * pair + 1] * stretch + ROUNDER;
        const floats low_error = columns[2 * pair] - (low - ROUNDER) * units,
                     high_error = columns[2 * pair + 1] - (high - ROUNDER) * units;
        const words both = (words)(((bits)low & 0xffff) | (bits)high << 16);
        residuals += low_error * low_error + high_error * high_error;
        squares = add_products(squares, both, both);
        packed[pair] = both;
    }
    const floats lengths = square_roots(__builtin_convertvector(squares, floats)) * units;
    *(floats *)(panel->units + first) = units;
    *(floats *)(panel->norms + first) = lengths * lengths;
    *(floats *)(panel->residuals + first) = residuals;
}

LANEWISE void begin_products(void) {
}

LANEWISE void end_products(void) {
}

/* Multiplies the group at `position` by the strips from the panel's query `first` on. Returns its biases. */
LANEWISE const floating *multiply(hb_positions list, int64_t position, const hb_panel *panel, int64_t first,
                                  int strips, floats products[GROUP][STRIPS]) {
    const int64_t pairs = pairs_of(list.cols);
    const int32_t *group = (const int32_t *)list.packed + position * (pairs + 2);
    const words *queries = (const words *)((const int32_t *)panel->packed + first * pairs);
    const words *const end = queries + pairs;
    words sums[GROUP][STRIPS];
    UNROLLED for (int member = 0; member < GROUP; member++) {
        UNROLLED for (int strip = 0; strip < strips; strip++) {
            sums[member][strip] = (words){0};
        }
    }
    do {
        UNROLLED for (int member = 0; member < GROUP; member++) {
            const words reference = group[member] + (words){0};
            UNROLLED for (int strip = 0; strip < strips; strip++) {
                sums[member][strip] = add_products(sums[member][strip], queries[strip * pairs], reference);
            }
        }
        group += GROUP;
    } while (++queries < end);
    const floats *units = (const floats *)(panel->units + first);
    const floating *own_units = (const floating *)group;
    UNROLLED for (int member = 0; member < GROUP; member++) {
        UNROLLED for (int strip = 0; strip < strips; strip++) {
            products[member][strip] =
                __builtin_convertvector(sums[member][strip], floats) * units[strip] * own_units[member];
        }
    }
    return own_units + GROUP;
}
