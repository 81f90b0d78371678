/* The chain's steps on the host, of which every rank takes the same. */
#pragma once

#include "algos/dirichlet/chain.h"

/* Sets `whole`, the priors and the first model. */
hb_status hb_chain_start(hb_chain *chain);

/* From the moments to a new model. */
void hb_chain_reduce(hb_chain *chain);

/* Burn-in's moves, which change the moments between a map and its reduce. */
void hb_chain_merge(hb_chain *chain);
void hb_chain_split(hb_chain *chain, int64_t most_slices);

/* Whether the rows are clearly fewer between two clusters than at either. */
bool hb_valley_between(const hb_chain *chain, int64_t a, int64_t b);
