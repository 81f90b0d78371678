/* The search's filter, and its kernels. Private to algos/search/.
 *
 * Take rows x and y in the frame. Each row v has a slack e(v), such that the computed
 * |x|²/2 + |y|²/2 - x·y is within e(x) + e(y) of half their squared distance. With
 * base(v) = |v|²/2 - e(v) and score = x·y - base(y),
 *
 *     base(x) - score  <=  distance² / 2  <=  base(x) - score + 2 e(x) + 2 e(y).
 *
 * The slack is a row's own, so one far row loosens no bound but those it takes part in. Values beyond
 * HB_CLAMP are clamped, which can only bring rows closer: the lower bound still holds, and the row's slack is
 * infinite in the upper. */
#pragma once

#include "algos/search/search.h"

#include <math.h>

HB_BEGIN_C

#define HB_CLAMP 32768.0f

typedef struct __attribute__((aligned(8))) {
    float base, slack;
} hb_bounds;

/* `slack` covers the rounding of the arithmetic; the constant added here covers underflow. */
HB_INLINE hb_bounds hb_bounds_of(float norm_squared, float slack, bool clamped) {
    slack += 1e-30f;
    const hb_bounds bounds = {0.5f * norm_squared - slack, clamped ? INFINITY : slack};
    return bounds;
}

/* Half a squared distance of the data, as it is in the frame. */
HB_INLINE double hb_in_frame(const hb_frame *frame, double distance_squared) {
    return 0.5 * distance_squared * frame->scale * frame->scale;
}

HB_INLINE int64_t hb_reference_at(const hb_references *references, int64_t position) {
    return position * references->step % references->count;
}

/* Whether the first neighbour comes before the second. */
HB_INLINE bool hb_nearer(double distance, int64_t index, double other_distance, int64_t other_index) {
    return distance < other_distance || (distance == other_distance && index < other_index);
}

typedef struct {
    hb_references references;
    int64_t k;
    bool others;
    bool first_block; /* the lists hold nothing yet */
} hb_neighbour_arguments;

enum { HB_SEARCH_INDICES = HB_SEARCH_OPERANDS, HB_SEARCH_DISTANCES };

/* How many candidates a query can hold before they are measured directly. */
HB_INLINE int64_t hb_candidate_room(int64_t k) {
    return hb_round_up(6 * k + 68, 32);
}

/* On CUDA, packed rows are float16 in whole chunks of columns, and references come in whole tiles. */
enum { HB_CHUNK_COLS = 32, HB_REFERENCE_TILE = 64, HB_CENTRE_CANDIDATES = 12 };

/* Scratch on CUDA, for each query: candidates, their count and a threshold; for centres also the result, and
 * a place in the list of queries in doubt. */
enum { HB_NEAREST_CUDA_SCRATCH = (HB_CENTRE_CANDIDATES + 4) * 4 };

HB_INLINE int64_t hb_neighbours_cuda_scratch(int64_t k) {
    return (hb_candidate_room(k) + 2) * 4;
}

/* frame.c */
hb_status hb_choose_frame(hb_exec *exec, hb_rows *typical, hb_frame *frame);

/* The host's kernels */
double hb_direct_distance(const hb_references *references, const float *query, int64_t reference);
void hb_pack_references_on_host(const hb_tile *tile, const void *references);
void hb_neighbours_on_host(const hb_tile *tile, const void *arguments);
void hb_plan_nearest_on_host(const hb_references *centres, hb_pass *pass);
void hb_plan_neighbours_on_host(const hb_neighbour_arguments *arguments, hb_pass *pass);

/* CUDA's */
hb_status hb_pack_references_on_cuda(const hb_tile *tile, const void *references);
void hb_pack_queries_on_cuda(const hb_tile *tile, const hb_frame *frame);
hb_status hb_neighbours_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
