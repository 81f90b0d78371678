/* The start `init=ward`: draws a few candidates for each centre (candidates.h), gives each row to the
 * nearest, and merges those cells down to k by Ward's criterion, the least rise in inertia. */
#pragma once

#include "core/status.h"

/* What the start asks of the rows: a variant's, or the textbook's. Every rank gets the same results. */
typedef struct {
    int64_t rows, cols;
    void *state;
    hb_status (*fetch)(void *state, const int64_t *rows, int64_t count, float *values);

    /* Lets the rows move to the `count` candidates from number `first` on, and draws the batch `round`. */
    hb_status (*draw)(void *state, const float *candidates, int64_t first, int64_t count, uint32_t round,
                      uint64_t *entries);

    /* Each cell's size and mean. */
    hb_status (*measure)(void *state, int64_t count, double *sizes, float *means);

    /* For each of some points, its `width` nearest others and their squared distances. */
    hb_status (*find_neighbours)(void *state, const float *points, int64_t count, int64_t width,
                                 int64_t *lists, double *distances);
} hb_cell_source;

hb_status hb_ward_start(const hb_cell_source *source, int64_t k, uint64_t seed, float *centres);

/* Merges `count` cells until the first k are left. */
hb_status hb_ward_merge(const hb_cell_source *source, double *sizes, float *means, int64_t count, int64_t k);
