/* The product on AMX, in bfloat16 with float32 sums. Private to product.c.
 *
 * A group of references holds two tiles for each run of 32 columns, then their biases, -|y'|²/2. */
#pragma once

#include "algos/search/dense/host/lanes.h"
#include "algos/search/dense/host/product.h"
#include "algos/search/dense/host/tiles.h"

enum { GROUP = 2 * TILE_ROWS, STRIPS = 2, TILE_COLS = 32, TILE_BYTES = TILE_ROWS * TILE_ROW_BYTES };

/* A panel meets a group faster than the outer caches deliver it. So all its strips take each group in turn,
 * and meanwhile fetch one that is further on. */
enum { TURN_POSITIONS = GROUP, BYTES_AHEAD = 32 << 10 };

LANEWISE int64_t pairs_of(int64_t cols) {
    return hb_round_up(cols, TILE_COLS) / 2;
}

static int64_t packed_bytes(int64_t cols) {
    return (pairs_of(cols) + 1) * (int64_t)sizeof(int32_t);
}

/* Each addition rounds to the nearest. A norm is summed in 16 parts for a reference, and in 2 for a query. */
static hb_errors errors(int64_t cols) {
    return (hb_errors){(float)(cols + 8) * 0x1.1p-24f, (float)(cols + 32) * 0x1.1p-25f, 1e-30f, 1e-15f,
                       HB_HOST_LIMIT};
}

static float usual_rounding(int64_t cols) {
    (void)cols;
    return 1.7e-3f;
}

LANEWISE floats round_to_bfloat16(floats values) {
    return (floats)(((bits)values + 0x8000) & 0xffff0000);
}

static hb_traits pack_reference(float *values, int64_t cols, bool real, void *packed, int64_t position) {
    const int64_t member = position % GROUP, vectors = 2 * pairs_of(cols) / HB_LANES;
    char *group = (char *)packed + (position - member) * packed_bytes(cols);
    floats norms = {0}, residuals = {0};
    for (int64_t i = 0; i < vectors; i++) {
        const floats exact = ((const floats *)values)[i], rounded = round_to_bfloat16(exact);
        norms += rounded * rounded;
        residuals += (exact - rounded) * (exact - rounded);
        ((halves *)(group + i / 2 * 2 * TILE_BYTES + member * TILE_ROW_BYTES))[i % 2] =
            __builtin_convertvector((bits)rounded >> 16, halves);
    }
    const float norm = sum_of(norms);
    ((floating *)(group + vectors * TILE_BYTES))[member] = real ? -0.5f * norm : -INFINITY;
    return hb_traits_from(norm, sum_of(residuals), cols);
}

/* Rounds the strip that starts at the panel's query `first`, given its columns. */
LANEWISE void round_strip(const floats *columns, floats unrounded_norms, int64_t pairs, hb_panel *panel,
                          int64_t first) {
    (void)unrounded_norms;
    words *packed = (words *)((int32_t *)panel->packed + first * pairs);
    floats norms[2] = {{0}, {0}}, residuals = {0};
    for (int64_t pair = 0; pair < pairs; pair++) {
        const floats low = round_to_bfloat16(columns[2 * pair]),
                     high = round_to_bfloat16(columns[2 * pair + 1]);
        const floats low_error = columns[2 * pair] - low, high_error = columns[2 * pair + 1] - high;
        norms[0] = multiply_add(low, low, norms[0]);
        norms[1] = multiply_add(high, high, norms[1]);
        residuals += multiply_add(low_error, low_error, high_error * high_error);
        packed[pair] = (words)((bits)low >> 16 | (bits)high);
    }
    *(floats *)(panel->norms + first) = norms[0] + norms[1];
    *(floats *)(panel->residuals + first) = residuals;
}

#define begin_products configure_tiles
#define end_products release_tiles

/* Multiplies the first `members` of the group at `position` by the strips from the panel's query `first` on.
 * Returns the group's terms for score_of. Tiles 0 to 3 hold the sums, 4 and 5 the references, and 6 and 7 the
 * strips. */
LANEWISE const floating *multiply(hb_positions list, int64_t position, int members, const hb_panel *panel,
                                  int64_t first, int strips, floats products[GROUP][STRIPS]) {
    const int64_t pairs = pairs_of(list.cols);
    const char *group = (const char *)list.packed + position * packed_bytes(list.cols);
    const words *queries = (const words *)((const int32_t *)panel->packed + first * pairs);
    ZERO_TILE(0);
    ZERO_TILE(1);
    ZERO_TILE(2);
    ZERO_TILE(3);
    for (int64_t pair = 0; pair < pairs; pair += TILE_ROWS, group += 2 * TILE_BYTES) {
        LOAD_TILE(4, group);
        LOAD_TILE(6, queries + pair);
        MULTIPLY_TILES(0, 4, 6);
        if (members > TILE_ROWS) {
            LOAD_TILE(5, group + TILE_BYTES);
            MULTIPLY_TILES(1, 5, 6);
        }
        if (strips > 1) {
            LOAD_TILE(7, queries + pairs + pair);
            MULTIPLY_TILES(2, 4, 7);
        }
        if (strips > 1 && members > TILE_ROWS) {
            MULTIPLY_TILES(3, 5, 7);
        }
        const char *ahead = group + BYTES_AHEAD + first / (STRIPS * HB_LANES) * TILE_BYTES;
        UNROLLED for (int row = 0; row < TILE_ROWS; row++) {
            __builtin_prefetch(ahead + row * TILE_ROW_BYTES, 0, 2);
        }
    }
    STORE_TILE(0, &products[0][0], sizeof products[0]);
    STORE_TILE(1, &products[TILE_ROWS][0], sizeof products[0]);
    if (strips > 1) {
        STORE_TILE(2, &products[0][1], sizeof products[0]);
        STORE_TILE(3, &products[TILE_ROWS][1], sizeof products[0]);
    }
    return (const floating *)group;
}

LANEWISE floats score_of(floats product, const floating *terms, int member) {
    return product + terms[member];
}
