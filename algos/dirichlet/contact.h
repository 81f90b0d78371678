/* How plainly two clusters touch, by their rows in the sample. */
#pragma once

#include "algos/dirichlet/steps.h"

/* The sample by cluster, in blocks of a vector's rows. */
typedef struct {
    const hb_chain *chain;
    int32_t *counts;       /* of each cluster's rows */
    int32_t *first, *next; /* each cluster's blocks, as a list that -1 ends */
    int32_t *sizes;        /* of the blocks. The rest of one holds any row. */
    float *blocks;         /* each one's columns, by hb_sample_value */
    float *dithers;        /* likewise */
    float *scratch;        /* a block's room for each thread */
} hb_grouped_sample;

/* `used` and `places` are as for hb_chain_join. */
hb_status hb_group_sample(hb_arena *arena, const hb_chain *chain, int64_t used, const int64_t *places,
                          hb_grouped_sample *sample);

/* Gives b's rows to a. */
void hb_regroup(const hb_grouped_sample *sample, int64_t a, int64_t b);

/* 0 for two adjacent parts of an even density, and less the more the clusters stand apart. Minus infinity if
 * a valley forbids a join. */
double hb_contact(const hb_grouped_sample *sample, int64_t a, int64_t b, int thread);
