/* One query's nearest references so far, on the host. What passes its threshold waits as a candidate, known
 * only by its estimate. Most are ruled out by later ones before they cost a direct measurement. */
#pragma once

#include "algos/search/dense/host/product.h"

typedef struct {
    float estimate;
    int32_t reference;
} hb_candidate;

typedef struct {
    double distance;
    int64_t index;
} hb_neighbour;

/* What a thread's shortlists share. */
typedef struct {
    const hb_references *set;
    int64_t k;
    hb_neighbour *sorted; /* room for hb_shortlist_room */
    int64_t measured;
} hb_measurer;

typedef struct {
    const float *values;
    int64_t self; /* the reference to leave out, if any */
    const hb_zone *zone;
    hb_filter filter;
    float threshold;
    float margin; /* what the threshold last had to add to the k-th least estimate; it only shrinks */
    float *least; /* a heap, greatest first, of the k least estimates; k + 1 places */
    hb_candidate *candidates;
    int64_t count;
    int64_t *indices; /* the k nearest that have been measured, nearest first */
    double *distances;
} hb_shortlist;

/* How many candidates can wait. */
static inline int64_t hb_shortlist_room(int64_t k) {
    return 3 * k + 32;
}

/* Call it once all but the threshold, the margin and the count are set. Nothing beyond the squared distance
 * `reach` is of use. */
void hb_shortlist_start(const hb_measurer *measurer, hb_shortlist *list, double reach);

/* May lower the threshold. */
void hb_shortlist_add(hb_measurer *measurer, hb_shortlist *list, hb_candidate candidate);

void hb_shortlist_finish(hb_measurer *measurer, hb_shortlist *list);

/* Merges sorted neighbours into a list of k. */
void hb_merge_neighbours(int64_t *indices, double *distances, int64_t k, const hb_neighbour *sorted,
                         int64_t count);
