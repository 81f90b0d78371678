/* How well an answer's labels match the known classes. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

/* The share of rows with equal labels; NaN without rows. */
double hb_accuracy(const int32_t *labels, const int32_t *classes, int64_t rows);

/* Both are 1 for equal groupings, whatever the groups are called. */
typedef struct {
    double ari; /* Hubert and Arabie's adjusted Rand index */
    double nmi; /* mutual information over the arithmetic mean of the two entropies */
} hb_cluster_scores;

/* Labels can be any numbers. Memory is in proportion to the rows, however many groups there are. */
hb_status hb_score_clusters(const int32_t *labels, const int32_t *classes, int64_t rows,
                            hb_cluster_scores *scores);

HB_END_C
