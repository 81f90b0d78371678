/* What an answer claims, and the measurements that both the check and the assessment take of it. */
#pragma once

#include "algos/kmeans/kmeans.h"
#include "algos/kmeans/replay.h"

typedef struct {
    const hb_problem *whole;
    int64_t k;
    const int32_t *labels, *test_labels;
    const double *centroids;
    double ties, inertia; /* the inertia is recomputed */
    hb_replay replay;
} hb_kmeans_claim;

/* Rejects an answer whose arrays are missing or impossible. Nothing more can then be measured. */
hb_status hb_read_claim(hb_arena *arena, const hb_problem *whole, const hb_answer *answer, int threads,
                        hb_kmeans_claim *claim, hb_verdict *verdict);

/* Rows whose label is not their nearest centroid, or one as near to within `ties`. */
typedef struct {
    int64_t count, checked, example;
} hb_mislabelled;

hb_status hb_find_mislabelled(hb_kmeans_claim *claim, const hb_matrix *rows, const int32_t *labels,
                              hb_mislabelled *found);

/* How far the centroids are from the means of their rows. */
typedef struct {
    double gain;       /* by how much moving them there would lower the inertia */
    int64_t unsettled; /* a cluster where rounding does not explain it, or -1 */
    int64_t empty_clusters;
} hb_settling;

hb_status hb_measure_settling(const hb_kmeans_claim *claim, hb_settling *settling);
