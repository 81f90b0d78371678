/* The chain's steps on the host, of which every rank takes the same. */
#pragma once

#include "algos/dirichlet/pairs.h"

/* Chooses the sample's rows. */
void hb_sample_draw(hb_chain *chain);

/* From their values and `whole` to the sample's columns, and to the priors but for their scales. */
void hb_sample_study(hb_chain *chain);

/* Labels the sample by the nearest of many k-means++ seeds. */
hb_status hb_sample_partition(const hb_chain *chain, int32_t *labels);

/* Sets `whole`, the sample, the priors and the first model. */
hb_status hb_chain_start(hb_chain *chain);

/* From the moments to a new model. */
void hb_chain_reduce(hb_chain *chain);

/* Burn-in's moves, which change the moments between a map and its reduce. */
hb_status hb_chain_merge(hb_chain *chain);
hb_status hb_chain_split(hb_chain *chain, int64_t most_slices);

/* Whether the rows between two clusters are clearly too few for one group. */
bool hb_valley_between(const hb_chain *chain, int64_t a, int64_t b);

/* Pools the moments of the first `used` clusters where they touch. `places` says where in the moments each
 * label of the last map step is, and is kept true. `arena` gets any larger sample. */
hb_status hb_chain_join(hb_arena *arena, hb_chain *chain, int64_t used, int64_t *places);
