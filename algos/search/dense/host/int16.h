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

/* The strips stay in the nearest cache while they meet all the references. */
enum { TURN_POSITIONS = INT32_MAX };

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

/* Stretches and rounds values. The integers are in the low halves of the result's words. */
LANEWISE bits round_to_int16(floats values, floats stretch, floats *squared_errors) {
    const floats rounded = multiply_add(values, stretch, all(ROUNDER));
    const floats error = multiply_add(values, stretch, ROUNDER - rounded);
    *squared_errors = multiply_add(error, error, *squared_errors);
    return (bits)rounded;
}

static hb_traits pack_reference(float *values, int64_t cols, bool real, void *packed, int64_t position) {
    const int64_t pairs = pairs_of(cols), member = position % GROUP, vectors = hb_divide_up(cols, HB_LANES);
    floats norms = {0}, residuals = {0};
    for (int64_t i = 0; i < vectors; i++) {
        norms = multiply_add(((floats *)values)[i], ((floats *)values)[i], norms);
    }
    const float unit = sqrtf(sum_of(norms) + LEAST_NORM) * (1 / LENGTH), stretch = 1 / unit;
    words squares = {0};
    int32_t *word = (int32_t *)packed + (position - member) * (pairs + 2) + member;
    for (int64_t i = 0; i < vectors; i++) {
        const bits rounded = round_to_int16(((floats *)values)[i], all(stretch), &residuals) & 0xffff;
        const halves narrowed = __builtin_convertvector(rounded, halves);
        squares = add_products(squares, (words)rounded, (words)rounded);
        ((halves *)values)[i] = narrowed;
    }
    for (int64_t pair = 0; pair < pairs; pair++, word += GROUP) {
        memcpy(word, values + pair, sizeof *word);
    }
    int32_t total = 0;
    for (int lane = 0; lane < HB_LANES; lane++) {
        total += squares[lane];
    }
    const float norm = (float)total * unit * unit, bias = real ? -0.5f * norm : -INFINITY;
    memcpy(word, &unit, sizeof unit);
    memcpy(word + GROUP, &bias, sizeof bias);
    return hb_traits_from(norm, sum_of(residuals) * unit * unit, cols);
}

/* Rounds the strip that starts at the panel's query `first`, given its columns and their squared norms. */
LANEWISE void round_strip(const floats *columns, floats norms, int64_t pairs, hb_panel *panel,
                          int64_t first) {
    const floats units = square_roots(norms + LEAST_NORM) * (1 / LENGTH), stretch = 1 / units;
    words *packed = (words *)((int32_t *)panel->packed + first * pairs), squares = {0};
    floats residuals[2] = {{0}, {0}};
    for (int64_t pair = 0; pair < pairs; pair++) {
        const bits low = round_to_int16(columns[2 * pair], stretch, &residuals[0]),
                   high = round_to_int16(columns[2 * pair + 1], stretch, &residuals[1]);
        const words both = (words)((low & 0xffff) | high << 16);
        squares = add_products(squares, both, both);
        packed[pair] = both;
    }
    *(floats *)(panel->units + first) = units;
    *(floats *)(panel->norms + first) = __builtin_convertvector(squares, floats) * units * units;
    *(floats *)(panel->residuals + first) = (residuals[0] + residuals[1]) * units * units;
}

LANEWISE void begin_products(void) {
}

LANEWISE void end_products(void) {
}

/* Multiplies the first `members` of the group at `position` by the strips from the panel's query `first` on.
 * Returns the group's terms for score_of. */
LANEWISE const floating *multiply(hb_positions list, int64_t position, int members, const hb_panel *panel,
                                  int64_t first, int strips, floats products[GROUP][STRIPS]) {
    const int64_t pairs = pairs_of(list.cols);
    const int32_t *group = (const int32_t *)list.packed + position * (pairs + 2);
    const words *queries = (const words *)((const int32_t *)panel->packed + first * pairs);
    const words *const end = queries + pairs;
    words sums[GROUP][STRIPS];
    UNROLLED for (int member = 0; member < members; member++) {
        UNROLLED for (int strip = 0; strip < strips; strip++) {
            sums[member][strip] = (words){0};
        }
    }
    do {
        UNROLLED for (int member = 0; member < members; member++) {
            const words reference = group[member] + (words){0};
            UNROLLED for (int strip = 0; strip < strips; strip++) {
                sums[member][strip] = add_products(sums[member][strip], queries[strip * pairs], reference);
            }
        }
        group += GROUP;
    } while (++queries < end);
    const floats *units = (const floats *)(panel->units + first);
    UNROLLED for (int member = 0; member < members; member++) {
        UNROLLED for (int strip = 0; strip < strips; strip++) {
            products[member][strip] = __builtin_convertvector(sums[member][strip], floats) * units[strip];
        }
    }
    return (const floating *)group;
}

LANEWISE floats score_of(floats product, const floating *terms, int member) {
    return multiply_add(product, all(terms[member]), all(terms[GROUP + member]));
}
