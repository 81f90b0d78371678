/* What the map step and its kernels agree on.
 *
 * A value x becomes u = x·unit + shift, whose size does not depend on the column's scale and offset. A
 * cluster's score, the base-2 logarithm of its weight times its density, is then bias - Σ (u·slope +
 * offset)²: two multiply-adds a value. Expanding the square would lose tight clusters to cancellation. */
#pragma once

#include "algos/dirichlet/draws.h"
#include "algos/dirichlet/map.h"

HB_BEGIN_C

enum { HB_MAP_POINTS, HB_MAP_LABELS };

/* Scores stop falling here, so that a row far from every cluster still gets one. */
#define HB_FARTHEST 1e30f

typedef struct {
    hb_map_mode mode;
    uint64_t seed;
    uint32_t sweep;
    int64_t clusters, cols;
    const float *terms;  /* for each group and column, HB_GROUP slopes and then as many offsets */
    const float *biases; /* for whole groups; minus infinity after the last cluster */
    const float *units, *shifts;
    const double *centres; /* the model's means, about which the sums are taken */
} hb_map_arguments;

/* Where a cluster's slope is among its group's. A CUDA lane takes eight consecutive clusters in two loads,
 * and this puts the eight lanes' parts of each load in one cache line. */
HB_INLINE int64_t hb_term_place(int64_t member) {
    return member % 8 / 4 * 32 + member / 8 * 4 + member % 4;
}

/* The fold holds a tally for each cluster: the sums of its rows' differences from its centre, the sums of
 * their squares, and the number of rows. HB_MAP_MEASURE folds only the base-2 log-likelihood. */
HB_INLINE int64_t hb_tally_width(int64_t cols) {
    return 2 * cols + 1;
}

/* A row's choice among the groups so far, whose summed probability is mass × 2^top. */
typedef struct {
    float top, mass;
    int32_t label;
} hb_choice;

HB_INLINE hb_choice hb_choose(hb_choice held, hb_choice group, hb_map_mode mode, float takeover) {
    const float top = fmaxf(held.top, group.top), share = group.mass * exp2f(group.top - top);
    const float mass = held.mass * exp2f(held.top - top) + share;
    const bool taken = mode == HB_MAP_BEST ? group.top > held.top : takeover * mass < share;
    const hb_choice choice = {top, mass, taken ? group.label : held.label};
    return choice;
}

enum { HB_MAP_STRIP = 32 }; /* rows that the host scores at once; its scratch holds their values */

void hb_dirichlet_map_on_host(const hb_tile *tile, const void *arguments);
hb_status hb_dirichlet_map_on_cuda(const hb_tile *tile, const void *arguments);
void hb_dirichlet_tally_on_cuda(const hb_tile *tile, const hb_map_arguments *map);

HB_END_C
