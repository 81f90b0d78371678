/* What the map step and its kernels agree on.
 *
 * A value x becomes u = x·unit + shift, whose size does not depend on the column's scale and offset. A
 * cluster's score, the base-2 logarithm of its weight times its density, is then bias - Σ (u·slope +
 * offset)²: two multiply-adds a value. This is the direct form.
 *
 * Expanding the square makes the scores a matrix product, for tensor cores, but loses tight clusters to
 * cancellation. The expanded form takes z = (x - middle)·gain, where a column's gain is its narrowest
 * cluster's slope, and serves only the rows within hb_expansion_bound.
 *
 * Tight clusters, or many columns, leave most clusters no chance of a row. The screened form takes a rough
 * product to rule those out, and the direct form for the rest. Where that product is too rough to place a
 * row's highest score, it rules out what scores below a floor, and serves the row if its highest score is
 * HB_FLOOR_MARGIN above that. */
#pragma once

#include "algos/dirichlet/draws.h"
#include "algos/dirichlet/map.h"

HB_BEGIN_C

enum { HB_MAP_POINTS, HB_MAP_LABELS };

/* Scores stop falling here, so that a row far from every cluster still gets one. */
#define HB_FARTHEST 1e30f

enum { HB_FLOOR_MARGIN = 32 }; /* a row's random numbers have 23 bits */

/* What CUDA tries first. */
typedef enum { HB_FORM_DIRECT, HB_FORM_EXPANDED, HB_FORM_SCREENED } hb_score_form;

typedef struct {
    hb_map_mode mode;
    hb_score_form form;
    float floor;
    uint64_t seed;
    uint32_t sweep;
    int64_t clusters, cols;
    const float *terms;  /* for each group and column, HB_GROUP slopes and then as many offsets */
    const float *biases; /* for whole groups; minus infinity after the last cluster */
    const float *units, *shifts;
    const float *centres;         /* the model's means, about which the sums are taken */
    const float *middles, *gains; /* for whole chunks; not for the direct form */
} hb_map_arguments;

enum { HB_CHUNK = 16 }; /* columns that the expanded form takes at once */

/* The most that a row's Σ z² and the size of its highest score may add up to. For a cluster that has a chance
 * of the row, the expansion's terms then add up to at most four times this in size, and each is off by 2^-20
 * of itself. Running sums are at most about this, and lose 2^-23 in each of a chunk's six steps. That leaves
 * a score within 2^-7, and a probability within 0.6%, if all errors fall one way. */
HB_INLINE float hb_expansion_bound(int64_t cols) {
    return 0x1p16f / (float)(32 + 6 * hb_divide_up(cols, HB_CHUNK));
}

/* On CUDA the scratch holds the form's model: one or two values for each cluster, and two or three for each
 * of its columns. The screened form adds one for each column. */
HB_INLINE int64_t hb_form_bytes(hb_score_form form, int64_t clusters, int64_t cols) {
    const int64_t padded = hb_round_up(clusters, HB_GROUP), width = hb_round_up(cols, HB_CHUNK);
    const int64_t values = form == HB_FORM_EXPANDED   ? padded * (1 + 2 * width)
                           : form == HB_FORM_SCREENED ? padded * (2 + 3 * width) + width
                                                      : 0;
    return values * (int64_t)sizeof(float);
}

enum { HB_SPAN_GROUPS = 2 }; /* the most that are screened at once */

/* The screened form also keeps each row's bounds for each span, its candidates in each group, and a label. */
HB_INLINE int64_t hb_form_row_bytes(hb_score_form form, int64_t clusters) {
    const int64_t groups = hb_divide_up(clusters, HB_GROUP);
    return form == HB_FORM_SCREENED ? 16 * hb_divide_up(groups, HB_SPAN_GROUPS) + 8 * groups + 4 : 0;
}

/* Where a cluster's slope is among its group's. A CUDA lane takes eight consecutive clusters in two loads,
 * and this puts the eight lanes' parts of each load in one cache line. */
HB_INLINE int64_t hb_term_place(int64_t member) {
    return member % 8 / 4 * 32 + member / 8 * 4 + member % 4;
}

/* A cluster's slope in a column. Its offset is HB_GROUP further on. */
HB_INLINE const float *hb_term_of(const hb_map_arguments *map, int64_t k, int64_t column) {
    return map->terms + (k / HB_GROUP * map->cols + column) * 2 * HB_GROUP + hb_term_place(k % HB_GROUP);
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

/* libm is slow to underflow, and no draw can reach so small a share. */
HB_INLINE float hb_share_at(float gap) {
    return gap < -100 ? 0 : exp2f(gap);
}

HB_INLINE hb_choice hb_choose(hb_choice held, hb_choice group, hb_map_mode mode, float takeover) {
    const float top = fmaxf(held.top, group.top), share = group.mass * hb_share_at(group.top - top);
    const float mass = held.mass * hb_share_at(held.top - top) + share;
    const bool taken = mode == HB_MAP_BEST ? group.top > held.top : takeover * mass < share;
    const hb_choice choice = {top, mass, taken ? group.label : held.label};
    return choice;
}

enum { HB_MAP_STRIP = 32 }; /* rows that the host scores at once; its scratch holds their values */

void hb_dirichlet_map_on_host(const hb_tile *tile, const void *arguments);
hb_status hb_dirichlet_map_on_cuda(const hb_tile *tile, const void *arguments);

/* Whether this GPU and this build have the screened form, which takes Ampere's bfloat16 products. */
bool hb_dirichlet_has_screen(void);

HB_END_C
